"""The questions, for Python programs. Each takes a program and a model, or what names them."""

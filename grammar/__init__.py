"""The Lark grammars of every input format."""

"""Operational engines, which decide questions about programs with loops.

Each takes a program that has been compiled for the model, and the model's name. It gives a `Task`: a
generator that yields every few milliseconds and returns the answer.

A search raises `UnsupportedError` for what it cannot model, `FaultError` for an error in the program, and
`LimitError` at the time or memory limit.
"""

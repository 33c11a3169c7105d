"""The cat language, compiled into a graph of relation operators.

Functions are applied at compile time, before any test is seen. So a recursion over a set of events must be a
map, `f(e) ++ recur(rest)`, or a union, `f(e) | recur(rest)`; a function named `cross` that computes a cross
product is recognised however it is written. The evaluator skips an operand when the other is empty, and
caches what lies within one thread.
"""

"""Searches over the candidate executions of an unrolled program.

table/ evaluates the model once for all candidates. sat/ takes over above 2^17 of them for a verdict. A large
listing tries the table as decision diagrams first, and goes to sat/ only above 2^27. enumeration/ needs no
unrolling: it answers for C programs, and takes turns with the others on the rest. One engine may prove what
another leaves `bounded`, but they never disagree.
"""

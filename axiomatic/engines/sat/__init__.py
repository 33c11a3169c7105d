"""The SAT engine.

1. bounds.py takes the sought condition's conjuncts as given, orders equal threads, and narrows sources and
   values.
2. A value has one gate for each possibility, or 64 gates when it has over 128. Such an index is compared with
   each offset of its array.
3. Axioms are added only when a solution breaks them. Acyclicity is by vertex elimination, with no closure.
4. Every solution is evaluated concretely before it is reported, and blocked if it fails.

In a large graph whose open choices of rf and co are few beside its pairs of events, no relation is encoded at
first (reasons.py). Elsewhere, as in a recorded history, the cost grows with the cube of a thread's length.
"""

"""Robustness by a search under SC, with a monitor that is derived from the model's axioms.

A smallest violation is an execution of SC and one more access, which nothing follows in program order. Every
cycle passes that access, so the monitor only has to carry forward what its edges reach.
"""

"""Operational Ex86 with persistency. docs/persistency.md has its assumptions.

Without a bound on alternations, the backward search raises its own. It counts only the switches that are
pending at once, so a loop with a fence in each trip is still decided. Its cost grows steeply with the bound
and the threads: it suits kernels of a dozen accesses.
"""

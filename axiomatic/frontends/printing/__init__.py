"""Writes straight litmus tests, in each language that the front ends read."""

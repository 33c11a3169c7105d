"""Runs threads from one action to the next, each state once."""

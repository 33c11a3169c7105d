"""Searches over the candidate executions of an unrolled program."""

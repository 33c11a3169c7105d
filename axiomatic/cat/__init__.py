"""The cat language, compiled into a graph of relation operators."""

"""Inserts instructions into a source file, and leaves the rest of it as it is."""

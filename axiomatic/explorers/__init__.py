"""Operational engines for programs with loops."""

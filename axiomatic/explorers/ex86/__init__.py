"""Operational Ex86 with persistency. docs/persistency.md describes the semantics and the searches."""

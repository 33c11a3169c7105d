"""Draws boxes in columns and arrows between them. It knows nothing of programs or models."""

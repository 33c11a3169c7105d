"""The truth-table engine."""

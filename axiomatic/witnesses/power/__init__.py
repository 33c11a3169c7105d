"""A Power execution as a run of a machine."""

"""Each model's memory, to be run forward or backward."""

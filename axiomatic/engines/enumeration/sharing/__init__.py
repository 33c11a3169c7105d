"""One search, split among processes."""

"""From the graph that is being built to findings."""

"""Questions whose unknown is the test: one that tells two models apart, or all that one forbids."""

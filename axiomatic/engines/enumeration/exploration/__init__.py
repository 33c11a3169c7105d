"""The order in which graphs are built, and the shortcuts that spare some of them."""

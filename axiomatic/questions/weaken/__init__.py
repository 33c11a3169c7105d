"""Which memory orders can be lowered? It shares its search from below with `fence`."""

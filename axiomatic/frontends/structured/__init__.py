"""What .ax and C have in common: expressions and control flow, and their lowering to operations."""

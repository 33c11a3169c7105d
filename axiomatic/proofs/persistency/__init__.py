"""What a crash leaves in persistent memory, and whether recovery copes."""

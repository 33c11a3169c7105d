"""Machine instructions: for each architecture, a table from mnemonics to operations."""

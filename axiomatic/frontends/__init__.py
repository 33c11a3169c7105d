"""From source text to programs. Only these modules know mnemonics."""

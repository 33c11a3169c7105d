"""What the tests share. They import these, and never each other."""

"""What an explorer can look for."""

"""Builds each consistent execution graph once, by running the threads on concrete values."""

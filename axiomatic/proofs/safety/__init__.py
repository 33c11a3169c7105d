"""The arguments by which `check` decides a program for every loop count."""

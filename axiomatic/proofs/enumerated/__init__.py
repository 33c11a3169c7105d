"""The questions about a C program, all of which an enumeration of its executions answers."""

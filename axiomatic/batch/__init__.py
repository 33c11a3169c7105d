"""One command over many files: jobs, the processes that run them, and their records."""

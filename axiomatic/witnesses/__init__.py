"""Single executions: how one is rebuilt from a trace, and why a model accepts or rejects it."""

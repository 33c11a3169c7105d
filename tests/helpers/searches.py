def finish(task):
    """Runs a search that can pause to its end."""
    while True:
        try:
            next(task)
        except StopIteration as stop:
            return stop.value

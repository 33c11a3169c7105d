from helpers.sampling import give_up


def finish(task):
    """Runs a search that can pause to its end."""
    while True:
        try:
            next(task)
        except StopIteration as stop:
            return stop.value


def finish_within(search, pauses: int = 200):
    """Gives up on the example after a number of pauses, which unlike a time limit is repeatable."""
    try:
        for _ in range(pauses):
            next(search)
    except StopIteration as stop:
        return stop.value
    return give_up()

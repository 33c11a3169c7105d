"""What a thread can do next: the values of `Action.what`."""

READ, WRITE, FENCE, CHOOSE, SPAWN = range(5)  # An update is a READ, some of whose outcomes write.
END, HALT = 5, 6  # The second ends the whole program.
BLOCKED, WRONG_GUESS, FAILED, CUT, DIVERGES = range(7, 12)
FUTILE = 12  # The harness says that the iteration which ends here has had no effect.

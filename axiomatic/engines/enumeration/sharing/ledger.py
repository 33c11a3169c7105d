"""The parts of a search that are still to be done. It is finished when each has been heard of.

A part is split at its highest node with children to spare, into two that share those and a *sequel*. That has
what follows them, and waits for both, since they find the culprits that it needs.
"""

from axiomatic.engines.enumeration.exploration.culprits import ANYONE
from axiomatic.engines.enumeration.sharing.parts import Level, Outcome, Part


class Entry:
    def __init__(self, part: Part, sequel: "Entry | None", told: int) -> None:
        self.part, self.sequel = part, sequel
        self.told = told  # The levels whose culprits it tells its sequel.
        self.awaited = self.losses = 0


class Ledger:
    def __init__(self) -> None:
        self.ready = [Entry(Part(), None, 0)]  # The last is next.
        self.finished = False

    def record(self, entry: Entry, outcome: Outcome) -> None:
        """Of an entry that has been taken from `ready`."""
        if not outcome.finished:
            entry.part = entry.part._replace(path=outcome.path)
            self.ready.append(entry)
        elif sequel := entry.sequel:
            path = list(sequel.part.path)
            for depth, level in enumerate(outcome.path[: entry.told]):
                path[depth] = path[depth]._replace(culprits=path[depth].culprits | level.culprits)
            sequel.part = sequel.part._replace(path=tuple(path))
            sequel.awaited -= 1
            if not sequel.awaited:
                self.ready.append(sequel)
        else:
            self.finished = True

    def split(self) -> bool:
        """Makes one more part ready, if it can."""
        spare = [(found, n) for n, entry in enumerate(self.ready) if (found := _spare(entry.part))]
        if not spare:
            return False
        (depth, end), n = min(spare)
        sequel = self.ready[n]
        above, level, below = sequel.part.path[:depth], sequel.part.path[depth], sequel.part.path[depth + 1 :]
        middle = (level.child + end + 1) // 2
        left = Part((*above, level, *below), depth, middle)
        right = Part((*above, _passed(level)._replace(child=middle)), depth, end)
        sequel.part = sequel.part._replace(path=(*above, level._replace(child=end, known=end)))
        sequel.awaited = 2
        self.ready[n] = Entry(left, sequel, depth + 1)
        self.ready.insert(0, Entry(right, sequel, depth))
        return True


def _spare(part: Part) -> tuple[int, int] | None:
    """The depth of the highest node with a child after that of the path, and where its children end."""
    for depth, level in enumerate(part.path[part.floor :], part.floor):
        end = int(min(level.known, part.stop)) if depth == part.floor else level.known
        if level.child + 1 < end:
            return depth, end
    return None


def _passed(level: Level) -> Level:
    """For the later children. While the first is being searched, any thread may yet prove to be a culprit."""
    return level._replace(culprits=ANYONE) if level.culprits and not level.child else level

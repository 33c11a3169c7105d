"""Whether a program could have load buffering on hardware, told from the states that a search under RC11 met.

A cycle in po | rf needs an atomic read that a later atomic write of its thread does not wait for, or else a
data race.

That is because it needs a race at a loose read in some execution without a cycle, and so in one of RC11. If
that has no data race, happens-before joins the ends of each rf edge at a plain access, and hardware keeps
that order from a read to a write. What remains is a relaxed read with a later relaxed write in its thread.
Such a pair is harmless in these cases:

- A fence is between them.
- The two are at one cell. ARMv7 does not order those, even in an exchange, so there no relaxed read of
  another thread may take the write. After one that acquires, its barrier closes a cycle with co.
- Two values of the read have led to different places in the code, so a branch follows it.
- No other thread writes the read's cell, or none reads the write's.

A compare-exchange that may expect what was read counts as such a write. With another value it fails, which
orders nothing, and a later read of its cell can then lead to writes that were never met. A branch after it is
no help, as that may test only the old value.
"""

from collections import defaultdict
from collections.abc import Iterable

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.graph import Action, Cell, Kind
from axiomatic.program.expressions import registers_of
from axiomatic.program.ops import Update
from axiomatic.program.orders import ACQUIRING, RELEASING
from axiomatic.support.clock import ticking
from axiomatic.support.digraphs import reached


def may_buffer(firsts: Iterable[Action], assumptions_order: bool) -> bool:
    """`firsts` start the threads. In C an assumption is a branch, and elsewhere it orders nothing."""
    met = reached(_onward, firsts)
    if not assumptions_order and any(action.what == actions.BLOCKED for action in met):
        return True  # The writes behind it were not met.
    exposed = _exposed(met)
    return any(
        exposed[following] - {read.cell}
        for read in met
        if _is_relaxed_read(read) and not _is_branched_on(read)
        for following in read.following.values()
    )


def may_overwrite_early(firsts: Iterable[Action]) -> bool:
    """Whether a relaxed read may take a write that has overtaken its own thread's read of that cell."""
    met = reached(_onward, firsts)
    exposed = _exposed(met)

    def is_overtaken(read: Action) -> bool:
        op = read.op
        if isinstance(op, Update) and op.target not in (*registers_of(op.value), *registers_of(op.condition)):
            return True
        return _is_relaxed_read(read) and any(read.cell in exposed[a] for a in read.following.values())

    return any(
        is_overtaken(read) and any("R" in k.tags and _is_relaxed(k, ACQUIRING) for k in _by_others(read))
        for read in met
        if read.kinds
    )


def _onward(action: Action) -> list[Action]:
    return [*action.following.values(), *([action.child] if action.what == actions.SPAWN else ())]


def _exposed(met: list[Action]) -> dict[Action, set[Cell]]:
    """For each action, the cells of the relaxed writes that it may lead to with no fence between.

    Two are enough to tell whether one is not a given cell.
    """
    earlier, exposed = defaultdict[Action, list[Action]](list), defaultdict[Action, set[Cell]](set)
    for action in ticking(met):
        if action.what != actions.FENCE or action.kind.tags.isdisjoint((*ACQUIRING, *RELEASING)):
            for following in action.following.values():
                earlier[following].append(action)
    pending = [(action, action.cell) for action in met if _is_relaxed_write(action) or _may_steer(action)]
    while pending:
        action, cell = pending.pop()
        if len(exposed[action]) < 2 and cell not in exposed[action]:
            exposed[action].add(cell)
            pending += [(before, cell) for before in earlier[action]]
    return exposed


def _is_relaxed_read(action: Action) -> bool:
    """Of a cell that another thread writes."""
    relaxed = any(_is_relaxed(kind, ACQUIRING) for kind in action.kinds)
    return relaxed and any(kind.writes for kind in _by_others(action))


def _is_relaxed_write(action: Action) -> bool:
    """To a cell that another thread reads."""
    kinds = (action.kind,) if action.what == actions.WRITE else action.kinds
    halves = (outcome.second for outcome in action.outcomes.values() if outcome.second)
    relaxed = any(kind.writes and _is_relaxed(kind, RELEASING) for kind in (*kinds, *halves))
    return relaxed and any("R" in kind.tags for kind in _by_others(action))


def _may_steer(action: Action) -> bool:
    op = action.op
    return isinstance(op, Update) and any(name != op.target for name in registers_of(op.condition))


def _is_relaxed(kind: Kind, orders: Iterable[str]) -> bool:
    return kind.tags.isdisjoint(("NA", *orders))


def _by_others(action: Action) -> Iterable[Kind]:
    return (kind for thread, use in action.cell.uses.items() if thread != action.thread for kind in use.kinds)


def _is_branched_on(read: Action) -> bool:
    """Two values have led to different places. So whatever it reads, a branch on that comes next."""
    stops = actions.WRONG_GUESS, actions.FAILED  # These take no branch.
    following = (action for action in read.following.values() if action.what not in stops)
    return len({(action.op, action.calls) for action in following if not _may_be_published(read, action)}) > 1


def _may_be_published(read: Action, action: Action) -> bool:
    """A plain read of a new object is an event only if the update before it has succeeded."""
    is_plain_read = any("NA" in kind.tags for kind in action.kinds)
    return len(read.kinds) > 1 and is_plain_read and action.cell.life is not None

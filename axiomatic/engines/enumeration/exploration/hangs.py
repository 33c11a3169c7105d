"""Whether the threads that wait can all do so for ever, though every write has reached them."""

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration.blocks import Block
from axiomatic.engines.enumeration.graph import Action, Event, event_of, extend, retract
from axiomatic.engines.enumeration.reporting.snapshots import Reporter
from axiomatic.engines.enumeration.ways import Position, Spin
from axiomatic.program.ops import MAY_SUCCEED, Choose
from axiomatic.support.clock import LimitError

_LONGEST_ROUND = 2_000  # Actions.


def find_hangs(
    block: Block, reporter: Reporter, waiting: list[int], spins: dict[int, Spin] | None = None
) -> None:
    """Reports the spins of these threads that the model allows together."""
    spins = spins or {}
    if not waiting:
        reporter.hang(spins)
        return
    thread, *others = waiting
    at = reporter.threads[thread]
    found = block.find(Position(at.action, at.last, at.choices, len(block.events)))
    rounds = [spin for way in found.futile if (spin := _round(block, at, *way))]
    for spin in [*found.spins, *rounds]:
        extend(block.events, spin.events, 0)
        find_hangs(block, reporter, others, spins | {thread: spin})
        retract(block.events, spin.events, 0)


def _round(
    block: Block, at: Position, lead: list[Event], mark: Action, choices: tuple[int, ...]
) -> Spin | None:
    """The harness says that the iteration which ends at `mark` was futile. Would the next one be too?"""
    events = block.events
    extend(events, lead, 0)
    base, action, last = len(events), mark.after(), lead[-1] if lead else at.last
    states, chose = [], False
    for _ in range(_LONGEST_ROUND):
        if action.what not in (actions.READ, actions.WRITE, actions.FENCE, actions.CHOOSE, actions.FUTILE):
            break
        if action.what == actions.FUTILE and action.op is mark.op:
            break
        if action.state is not None:
            states.append(action.state)
        option = action.value[-1] if action.what == actions.CHOOSE else None
        chose |= isinstance(action.op, Choose) and action.op.target != MAY_SUCCEED
        choices += () if option is None else (option,)
        action, last = step(events, action, last, option)
        if last.kind.writes and last.value != last.cell.writes[-2].value:
            states.clear()  # A state that comes again shows a cycle only if memory is as it was.
    else:
        if action.state not in states:  # Otherwise it waits in another loop, which has its own spins.
            raise LimitError(f"an iteration that ends in spin_end has more than {_LONGEST_ROUND:,} steps")
    block.cut |= action.what == actions.CUT and action.state not in states
    added = events[base:]
    after = {event.cell: event.value for event in added if event.kind.writes}
    retract(events, added, 0)
    unchanged = all(cell.writes[-1].value == value or cell.is_life for cell, value in after.items())
    retract(events, lead, 0)
    repeats = action.what == actions.FUTILE and unchanged
    if chose and not repeats:
        raise LimitError("an iteration that ends in spin_end makes choices, and only one was tried")
    return Spin(lead + added, len(added), action, choices) if repeats else None


def step(events: list[Event], action: Action, last: Event, option: int | None) -> tuple[Action, Event]:
    """Adds an action's events as under SC, which is always allowed. Gives the next action and last event."""
    value = option
    if action.what == actions.READ:
        source = action.cell.writes[-1]
        value = source.value
        kind, written, second = action.outcome(value)
        last = event_of(events, kind, action, last, source, None if second else written)
        extend(events, [last], 0)
        if second:
            last = event_of(events, second, action, last, None, written)
            extend(events, [last], 0)
    elif action.what in (actions.WRITE, actions.FENCE):
        last = event_of(events, action.kind, action, last, None, action.value)
        extend(events, [last], 0)
    return action.after(value), last

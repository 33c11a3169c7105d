"""Which marked places a thread passed between two events. Only a finding needs it, so the code runs again."""

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.graph import Action, Event


def passed_before(event: Event, log: dict[int, None]) -> tuple[int, ...]:
    """Threads note each place in `log`. Any choices that lead from the previous event to this one will do."""
    previous = event.previous
    if not previous.action.resume or _completes(event):
        return ()
    read = previous.previous if _completes(previous) else previous
    pending = [(previous.action, read.source.value if read.source else None, tuple[int, ...]())]
    seen: set[Action] = set()
    while pending:
        action, value, places = pending.pop()
        log.clear()
        assert action.resume
        following, places = action.resume(value), (*places, *log)
        if following.state is event.action.state:
            return places
        if following not in seen and following.what >= actions.CHOOSE and following.resume:
            seen.add(following)
            options = following.value if following.what == actions.CHOOSE else (None,)
            pending += [(following, option, places) for option in options]
    raise RuntimeError("a thread does not come to its next event when it runs again")


def _completes(event: Event) -> bool:
    return event.action.what == actions.READ and not event.source

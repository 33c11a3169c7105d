"""The steps of a C program's run. A call such as pthread_mutex_lock is one step, whatever its events."""

import re
from collections.abc import Collection, Iterator

from axiomatic.engines.enumeration.findings import Occurrence
from axiomatic.witnesses.runs.names import Names
from axiomatic.witnesses.runs.shrinking import Selection, is_lifetime, set_up_length
from axiomatic.witnesses.witness import ALLOCATE, END, FREE, START, Origin, Step, kind_and_tags

_ABOUT_A_THREAD = re.compile(r"(pthread|thrd|__VERIFIER)_(create|spawn|join)")
_GIVES_UP = re.compile(r"try|timed|clock")


def spinning(names: Names) -> set[int]:
    """The events that are repeated for ever."""
    found = set()
    for number, thread in enumerate(names.run.threads):
        if thread.state == "spins" and thread.cycle:
            found.update([n for n, e in enumerate(names.run.events) if e.thread == number][-thread.cycle :])
    return found


def waits_in_a_call(names: Names, thread: int) -> bool:
    """Whether all that a thread repeats is reading, within a library call that cannot give up."""
    cycle = [event for n in spinning(names) if (event := names.run.events[n]).thread == thread]
    at = names.run.threads[thread]
    routine = names.routine(at)
    if routine is None or _GIVES_UP.search(routine):
        return False
    return all(
        "W" not in e.tags and (names.routine(e), names.site(e)) == (routine, names.site(at)) for e in cycle
    )


def steps_of(names: Names, selection: Selection, apart: Collection[int], first_id: int) -> dict[int, Step]:
    """The step of each selected event, thread by thread. The events in `apart` are not folded."""
    events, kept, repeated = names.run.events, set(selection.events), spinning(names)
    start, steps, number = set_up_length(names), {}, first_id
    for thread in sorted({events[n].thread for n in kept}, key=lambda t: names.run.threads[t].name):
        waits = bool(repeated) and waits_in_a_call(names, thread)
        for call in _calls(names, thread):
            if kept.isdisjoint(call):
                continue
            folded, step = _folded(names, [events[n] for n in call]), None
            for n in filter(kept.__contains__, call):
                if folded is None or n in apart:
                    steps[n], step = _single(names, events[n], n in selection.only_writing), None
                    steps[n] = _placed(steps[n], number, n < start, n in repeated, n in apart)
                elif step is None:
                    repeats = not repeated.isdisjoint(call)
                    step = steps[n] = _placed(
                        folded, number, call[-1] < start, repeats, waits=repeats and waits
                    )
                else:
                    steps[n] = step
                    continue
                number += 1
    return steps


def _placed(
    step: Step, number: int, set_up: bool, repeats: bool, culprit: bool = False, waits: bool = False
) -> Step:
    assert step.origin
    return step._replace(
        id=number, origin=step.origin._replace(set_up=set_up, repeats=repeats, waits=waits, culprit=culprit)
    )


def _calls(names: Names, thread: int) -> Iterator[list[int]]:
    """A thread's events, with those of one call of the library together."""
    events, call = names.run.events, list[int]()
    latest, wrote = None, False
    for n, event in enumerate(events):
        if event.thread != thread:
            continue
        inside = len(names.library_sites(event))
        caller: object = (*event.calls, event.site)[:-inside] if inside else None
        if not caller and names.owner(event) == thread:
            caller = _own_kind(event)
        first = events[call[0]] if call else event
        # A loop may make the same call again, which then starts as the last one did.
        again = (event.calls, event.site, event.tags) == (first.calls, first.site, first.tags)
        if call and (not caller or caller != latest or (again and (wrote or event.address != first.address))):
            yield call
            call, wrote = [], False
        call.append(n)
        latest, wrote = caller, wrote or "W" in event.tags
    if call:
        yield call


def _own_kind(event: Occurrence) -> str:
    """Of a thread's access to its own control block, outside the user's code."""
    return END if "W" in event.tags else START


def _folded(names: Names, call: list[Occurrence]) -> Step | None:
    """None for accesses that the user would know as such, as those of memcpy or std::atomic."""
    first = call[0]
    stack, span = names.stack(first), names.image.sites[names.site(first)]
    step = Step(0, names.threads[first.thread], "", None, None, None, (), span, Origin(stack, folded=True))
    if not stack:
        is_own = names.owner(first) == first.thread
        return step._replace(kind=_own_kind(first)) if is_own else None
    inside = [(routine, event) for event in call if (routine := names.routine(event))]
    if not inside:
        return None
    routine = next((name for name, _ in inside if _ABOUT_A_THREAD.match(name)), inside[0][0])
    of_thread = bool(_ABOUT_A_THREAD.match(routine))
    subjects = (
        names.cell(event.address, event.size)
        for _, event in inside
        if isinstance(event.address, int)
        and (names.owner(event) not in (None, event.thread) if of_thread else names.owner(event) is None)
    )
    return step._replace(kind=names.called(first, routine), location=next(subjects, None))


def _single(names: Names, event: Occurrence, only_writes: bool) -> Step:
    kind, tags = kind_and_tags(tuple(sorted(event.tags - {"R"} if only_writes else event.tags)))
    site = names.site(event)
    origin = Origin(names.stack(event), names.image.expression(site))
    location = None if event.address is None else names.cell(event.address, event.size)
    step = Step(
        0, names.threads[event.thread], kind, location, None, None, (), names.image.sites[site], origin
    )
    if is_lifetime(event):
        return step._replace(kind=ALLOCATE if event.written else FREE, origin=Origin(origin.stack))
    read, written = (names.value(content, event.size) for content in (event.read, event.written))
    return step._replace(read=None if only_writes else read, written=written, tags=tags)

"""Copies the graph that is being built into a `Run`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.actions import Action
from axiomatic.engines.enumeration.findings import Occurrence, Run, ThreadRun
from axiomatic.engines.enumeration.graph import Event
from axiomatic.engines.enumeration.memory import Memory
from axiomatic.program.ops import site_of


class Position(NamedTuple):
    """Where a thread is."""

    action: Action  # Its next.
    last: Event
    since: int = 0  # If it waits: the first place on the stack that it has not been able to read.
    choices: tuple[int, ...] = ()


def snapshot(
    memory: Memory,
    events: list[Event],
    threads: Mapping[int, Position],
    names: Sequence[tuple[int, ...]],
    kept: int,
    failed: int | None,
    cycles: Mapping[int, int],
) -> tuple[Run, dict[Event, int]]:
    """The events in the set `kept`, and the index of each."""
    index = {event: n for n, event in enumerate(event for event in events[1:] if event.bit & kept)}
    numbers = {thread: n for n, thread in enumerate(threads)}
    cells = {event.cell: None for event in index if "M" in event.kind.tags}

    def occurrence(event: Event) -> Occurrence:
        cell, source = event.cell, event.source
        return Occurrence(
            numbers[event.action.thread],
            event.kind.tags,
            _site(event.action),
            event.action.calls,
            cell.address if cell in cells else None,
            cell.size,
            source and source.value,
            event.value,
            source and index.get(source),
            event.kind.is_update and not source,
        )

    def thread_run(thread: int, at: Position) -> ThreadRun:
        action, last = at.action, at.last
        while last.bit & ~kept:
            action, last = last.action, last.previous
        ended = action.what in (actions.END, actions.HALT)
        return ThreadRun(
            names[thread],
            at.choices,
            "failed"
            if thread == failed
            else "spins"
            if thread in cycles
            else "ended"
            if ended
            else "running",
            _site(action),
            action.calls,
            action.value or {} if ended else {},
            cycles.get(thread, 0),
        )

    run = Run(
        tuple(thread_run(*item) for item in threads.items()),
        tuple(map(occurrence, index)),
        {cell.address: tuple(index[w] for w in cell.writes if w in index) for cell in cells},
        {cell.address: cell.initial for cell in cells},
        {number: found.allocation for number, found in memory.objects.items()},
    )
    return run, index


def _site(action: Action) -> int:
    site = site_of(action.op) if action.op else None
    return -1 if site is None else site

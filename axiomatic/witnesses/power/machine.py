"""Power as a machine that fetches, loads, commits and propagates (Sarkar et al. 2011, simplified)."""

from itertools import pairwise
from typing import Literal, NamedTuple

from axiomatic.witnesses.witness import Step, Witness

STAGES = ("fetch", "load", "commit", "propagate")


class Move(NamedTuple):
    stage: Literal["fetch", "load", "commit", "propagate"]
    step: Step
    to: str | None = None  # The thread that a store or a barrier propagates to.


class Instructions:
    """An execution's accesses and barriers, with what the machine's rules ask about them."""

    def __init__(self, execution: Witness) -> None:
        self.execution = execution
        self.all = [step for step in execution.events if step.thread]
        self.threads = [thread.name for thread in execution.program.threads]
        self.earlier = self._into("po")
        self.address, self.data, self.control = map(self._into, ("addr", "data", "ctrl"))
        self.source = {read: write for write, read in execution.relation("rf")}
        self.co = set(execution.relation("co"))

    def _into(self, name: str) -> dict[Step, list[Step]]:
        into: dict[Step, list[Step]] = {step: [] for step in self.all}
        for x, y in self.execution.edges(self.execution.evaluator.base.primitive(name)):
            into[y].append(x)
        return into

    def commit_waits_for(self, step: Step) -> list[Step]:
        """Dependencies, those of earlier addresses, the same location, and barriers on either side."""
        earlier = self.earlier[step]
        unknown = [read for other in earlier for read in self.address[other]] if step.kind != "F" else []
        ordered = [
            x
            for x in earlier
            if orders(x, step) or orders(step, x) or (x.location and x.location == step.location)
        ]
        return [*self.address[step], *self.data[step], *self.control[step], *unknown, *ordered]

    def barriers_before(self, step: Step) -> list[Step]:
        """Those that hold back a load, or that a store follows to other threads."""
        return [x for x in self.earlier[step] if orders(x, step) or (step.kind == "R" and "ISYNC" in x.tags)]


def travels(step: Step) -> bool:
    return step.kind == "W" or not {"SYNC", "LWSYNC", "EIEIO"}.isdisjoint(step.tags)


def orders(barrier: Step, other: Step) -> bool:
    if "EIEIO" in barrier.tags:
        return other.kind == "W"
    return barrier.kind == "F" and travels(barrier)


class Machine:
    def __init__(self, instructions: Instructions) -> None:
        self.code = instructions
        self.done: dict[str, set[Step]] = {stage: set() for stage in STAGES}
        self.reached: dict[str | None, list[Step]] = {thread: [] for thread in instructions.threads}

    def accepts(self, moves: list[Move]) -> bool:
        """Whether the moves are enabled in turn, commit everything, and give the execution's rf and co."""
        for stage, step, to in moves:
            if not self._enabled(stage, step, to):
                return False
            self.done[stage].add(step)
            if stage in ("commit", "propagate") and travels(step):
                self.reached[to or step.thread].append(step)
        return self.done["commit"] == set(self.code.all)

    def _enabled(self, stage: str, step: Step, to: str | None) -> bool:
        if stage == "propagate":
            return step in self.done["commit"] and step not in self.reached[to] and self._can_reach(step, to)
        if step in self.done[stage]:
            return False
        if stage == "fetch":
            return self.done["fetch"].issuperset(self.code.earlier[step])
        if step not in self.done["fetch"]:
            return False
        if stage == "load":
            return self._can_load(step)
        has_value = step.kind != "R" or step in self.done["load"]
        in_order = step.kind != "W" or self._is_newest(step, step.thread)
        return has_value and in_order and self.done["commit"].issuperset(self.code.commit_waits_for(step))

    def _can_load(self, step: Step) -> bool:
        code, committed = self.code, self.done["commit"]
        for barrier in code.barriers_before(step):
            everywhere = all(barrier in reached for reached in self.reached.values())
            if barrier not in committed or ("SYNC" in barrier.tags and not everywhere):
                return False
        needed, source = code.address[step], code.source[step]
        own = [x for x in code.earlier[step] if x.kind == "W" and x.location == step.location]
        if own and source == own[-1] and source not in committed:
            needed = [*needed, *code.address[source], *code.data[source]]
        elif self._last(step.location, step.thread) != (source if source.thread else None):
            return False
        return self.done["load"].issuperset(needed)

    def _can_reach(self, step: Step, thread: str | None) -> bool:
        if step.kind == "W":
            return self._is_newest(step, thread) and set(self.code.barriers_before(step)) <= set(
                self.reached[thread]
            )
        own = self.reached[step.thread]
        stores = (x for x in own[: own.index(step)] if x.kind == "W")
        return all((last := self._last(x.location, thread)) == x or (x, last) in self.code.co for x in stores)

    def _last(self, location: str | None, thread: str | None) -> Step | None:
        return next((x for x in reversed(self.reached[thread]) if x.location == location), None)

    def _is_newest(self, store: Step, thread: str | None) -> bool:
        last = self._last(store.location, thread)
        return last is None or (last, store) in self.code.co


class Computation(NamedTuple):
    """In normal form (Derevenetc and Meyer 2014): only part 1 fetches; each is in fetch order."""

    execution: Witness
    parts: list[list[Move]]

    @property
    def degree(self) -> int:
        return len(self.parts)

    def is_normal(self) -> bool:
        fetched = [move.step for move in self.parts[0] if move.stage == "fetch"]
        rank = {step: n for n, step in enumerate(fetched)}
        return all(move.step in rank for part in self.parts for move in part) and all(
            rank[a.step] <= rank[b.step] for part in self.parts for a, b in pairwise(part)
        )

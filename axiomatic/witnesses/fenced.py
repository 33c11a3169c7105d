"""What more fences and orders would do to one execution. Many sets are judged at once, one in each bit."""

from collections.abc import Hashable, Mapping
from functools import cached_property
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import TRUE, Relation, Row, every, some
from axiomatic.graphs.candidates import Threads
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.values import Partition
from axiomatic.program.expressions import Value
from axiomatic.targets.schemes import FENCE_CELL, HIDDEN
from axiomatic.witnesses.witness import Witness


class Gap(NamedTuple):
    """The place before an event, for a fence with the given tag."""

    before: Event
    tag: str
    cell: Value | None = None  # Of a flush.
    slot: Hashable = None  # Tells apart the gaps before one event, where their order matters.
    on_event: bool = False  # There is no fence: the event itself gets the tag.


class Apart(NamedTuple):
    """Two events that are in error unless the relation leads from the first to the second."""

    order: nodes.Node
    first: Event
    second: Event


class Fenced(Threads):
    def __init__(self, execution: Witness, gaps: list[Gap]) -> None:
        self.execution = execution
        self.fences = {
            gap: Event(gap.before.thread, -1, 0, dict.fromkeys(("F", *gap.tag.split(",")), 1))
            for gap in gaps
            if not gap.on_event
        }
        self._tagged: dict[str, Row] = {}
        self.placed: dict[Event, list[Event]] = {}
        for gap, fence in self.fences.items():
            fence.address = gap.cell
            self.placed.setdefault(gap.before, []).append(fence)
        run = UnrolledThread()
        self._old_events = [
            e for e in execution.graph.events if e in execution.steps or e in execution.plumbing
        ]
        run.events = [e for event in self._old_events for e in (*self.placed.get(event, ()), event)]
        super().__init__([run])
        self._relations: dict[str, Relation] = {}

    def allowed(self, present: Mapping[Gap, int], racy: bool = False, apart: Apart | None = None) -> int:
        """The bits in which the model still allows the execution, given those that have each fence.

        With `racy`, only those in which it is still undefined; likewise with `apart`.
        """
        self.executed = {fence: present.get(gap, 0) for gap, fence in self.fences.items()}
        self._tagged = {}
        for gap in (gap for gap in present if gap.on_event):
            self._tagged.setdefault(gap.tag, {})[gap.before] = present[gap]
        evaluator = Evaluator(self, picks=self.execution.evaluator.picks)
        model = self.execution.model
        mask: int = every(map(evaluator.holds, model.axioms))
        if apart:
            mask &= ~evaluator.value(apart.order).get(apart.first, {}).get(apart.second, 0)
        return mask & some(map(evaluator.holds, model.undefined)) if racy else mask

    def places(self, event: Event) -> Partition:
        return self.execution.evaluator.base.places(event)

    def carried(self, event: Event) -> Partition:
        return self.execution.evaluator.base.carried(event)

    def primitive(self, name: str) -> Relation:
        if name not in self._relations:
            self._relations[name] = self._relation(name)
        if name in self._tagged:
            return algebra.union([self._relations[name], algebra.diagonal(self._tagged[name])])
        return self._relations[name]

    def _relation(self, name: str) -> Relation:
        if name in ("id", "ext"):
            return super().primitive(name)
        if name == "scl":
            return self.same_line(self.execution.program)
        if name == "int":
            return algebra.internal(dict.fromkeys(self.events, dict.fromkeys(self.events, TRUE)))
        if name == "po":
            return algebra.union([self._program_order(), self._hidden_order()])
        own = algebra.diagonal({fence: TRUE for fence in self.fences.values() if name in fence.tags})
        return algebra.union([self._happened(name), own])

    def _happened(self, name: str) -> Relation:
        return algebra.starting_in(
            self._old, algebra.ending_in(self.execution.evaluator.base.primitive(name), self._old)
        )

    @cached_property
    def _old(self) -> Relation:
        return algebra.diagonal(dict.fromkeys(self._old_events, TRUE))

    def _program_order(self) -> Relation:
        listed = algebra.internal(algebra.total_order(self.events))
        return algebra.union(
            [algebra.difference(listed, algebra.product(self._old, self._old)), self._happened("po")]
        )

    def _hidden_order(self) -> Relation:
        """The causal models order all fences. One order that keeps the execution allowed is enough."""
        if not any(gap.tag == HIDDEN for gap in self.fences):
            return {}
        chain: list[Event] = []
        for event in self._schedule():
            chain += self.placed.get(event, ())
            if event.address == FENCE_CELL:
                chain.append(event)
        return algebra.difference(algebra.total_order(chain), algebra.product(self._old, self._old))

    def _schedule(self) -> list[Event]:
        """The events in an order that respects po and rf, and co and fr as far as it can."""
        po, rf, co = (self._happened(node.detail) for node in (nodes.PO, nodes.RF, nodes.CO))
        causes = algebra.inverse(algebra.union([po, rf]))
        conflicts = algebra.inverse(algebra.union([co, algebra.compose(algebra.inverse(rf), co, {})]))
        pending, order = dict.fromkeys(self.execution.steps), []
        while pending:
            ready = [event for event in pending if pending.keys().isdisjoint(causes.get(event, ()))]
            order.append(
                min(ready or pending, key=lambda e: len(pending.keys() & conflicts.get(e, {}).keys() - {e}))
            )
            del pending[order[-1]]
        return order

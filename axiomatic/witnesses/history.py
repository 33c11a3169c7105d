"""A witness, crash by crash."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.engines.search import Evaluated
from axiomatic.graphs import algebra
from axiomatic.graphs.events import INITIAL, Event
from axiomatic.program.expressions import Value
from axiomatic.program.program import Property
from axiomatic.support.errors import Span
from axiomatic.witnesses.witness import Step, Witness

CRASH = "CRASH"  # The set of the reads that stand for a crash.
PERSISTED, LOST = "persisted", "lost"


class Interrupted(Witness):
    """An execution up to a crash. Each write to a cell of `memory` is tagged `persisted` or `lost`."""

    def __init__(self, evaluator: Evaluated, model: Model, memory: Mapping[str, Value]) -> None:
        super().__init__(evaluator, model)
        self.memory = memory
        self.reads = self.graph.runs[-1].events
        self.program = self.program._replace(threads=self.program.threads[:-1])

    @cached_property
    def steps(self) -> dict[Event, Step]:
        """Each thread stops after the last of its events that the crash needs: the model's set Cut."""
        cut = self.evaluator.value(self.model.definitions.get("Cut", nodes.IDENTITY))
        last = {
            event.thread: event.index
            for event in self.graph.events
            if event in cut and self.holds(event.guard)
        }
        later, sources = self.evaluator.value(nodes.CO), self.evaluator.base.decisions.sources
        overwriting = algebra.compose(sources, later, {})
        lost = {write for read in self.reads for write in overwriting.get(read, ())}
        kept: dict[Event, Step] = {}
        for event, step in super().steps.items():
            if event.thread == INITIAL:
                kept[event] = step._replace(id=len(kept))
            elif CRASH not in event.tags and event.index <= last.get(event.thread, -1):
                if step.kind == "W" and step.location in self.memory:
                    step = step._replace(tags=(*step.tags, LOST if event in lost else PERSISTED))
                kept[event] = step._replace(id=len(kept))
        return kept

    @property
    def state(self) -> dict[str, int | str]:
        """Persistent memory after the crash."""
        spell = self.program.spell
        return {
            name: value if isinstance(value, int) else spell(value) for name, value in self.memory.items()
        }

    @property
    def failed_assertions(self) -> list[Span]:
        return []

    def with_reads(self) -> Witness:
        """The same events and the crash's own, for the model to judge."""
        whole = Witness(self.evaluator, self.model)
        whole.steps = {
            event: step for event, step in whole.steps.items() if event in self.steps or event in self.reads
        }
        return whole

    def writes(self, fate: str) -> list[Step]:
        return [step for step in self.events if fate in step.tags]


class History(NamedTuple):
    """The crashes that lead to a failure: a broken `claim`, or else the recovery that is the witness."""

    crashes: Sequence[Interrupted]
    claim: Property | None

    def eras(self, witness: Witness) -> list[Witness]:
        return [*self.crashes] if self.claim else [*self.crashes, witness]

"""A witness, crash by crash."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from typing import Any, NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.engines.search import Evaluated
from axiomatic.graphs import algebra
from axiomatic.graphs.events import INITIAL, Event
from axiomatic.program.expressions import Value
from axiomatic.program.program import Property
from axiomatic.reports.captions import place, step_record
from axiomatic.support.errors import Span
from axiomatic.witnesses.witness import Link, Step, Witness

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
        lost = {
            w for row in algebra.compose(sources, later, {}).items() if row[0] in self.reads for w in row[1]
        }
        kept: dict[Event, Step] = {}
        for event, step in super().steps.items():
            if event.thread == INITIAL:
                kept[event] = step._replace(id=len(kept))
            elif CRASH not in event.tags and event.index <= last.get(event.thread, -1):
                fate = [LOST if event in lost else PERSISTED] * (
                    step.kind == "W" and step.location in self.memory
                )
                kept[event] = step._replace(id=len(kept), tags=(*step.tags, *fate))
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

    @property
    def cycle(self) -> Sequence[Link]:
        return ()

    def eras(self, witness: Witness) -> list[Witness]:
        return [*self.crashes] if self.claim else [*self.crashes, witness]

    def heading(self, index: int) -> str:
        """For the era before the crash with this index."""
        return f"Recovery from crash {index}" if index else "The first run"

    def crash_lines(self, index: int) -> list[str]:
        crash = self.crashes[index]
        memory = " ".join(f"{name}={value};" for name, value in crash.state.items())
        lines = [f"Crash {index + 1} leaves {memory}"]
        for fate in (PERSISTED, LOST):
            writes = ", ".join(f"{w.location} = {w.written} ({place(w)})" for w in crash.writes(fate))
            lines.append(f"  {fate}: {writes or 'nothing'}")
        return lines

    def conclusion(self) -> list[str]:
        return [f"This breaks never crashed ({self.claim.text})."] if self.claim else []

    def lines(self) -> list[str]:
        return [line for n in range(len(self.crashes)) for line in self.crash_lines(n)] + self.conclusion()

    def record(self) -> dict[str, Any]:
        crashes = [
            {
                "during": "recovery" if index else "program",
                "events": [step_record(step) for step in crash.events],
                **{fate: [step.id for step in crash.writes(fate)] for fate in (PERSISTED, LOST)},
                "memory": crash.state,
            }
            for index, crash in enumerate(self.crashes)
        ]
        return {"crashes": crashes} | ({"claim": self.claim.text} if self.claim else {})

    def __str__(self) -> str:
        return "\n".join(self.lines())


class Survival(NamedTuple):
    """How far the search for a failure went."""

    memories: int | None  # That recovery was run from; None if there is no recovery.
    crashes: int  # The most that any of them takes.
    closed: bool  # More crashes leave no other memory.

    @property
    def cycle(self) -> Sequence[Link]:
        return ()

    def lines(self) -> list[str]:
        if not self.memories:
            return ["No crash leaves a memory that the program rules out."] * self.closed
        within = f"{self.crashes} crash{'es' * (self.crashes != 1)}"
        memories = f"{self.memories} memor{'y' if self.memories == 1 else 'ies'}"
        found = f"Recovery copes with {memories}, left by at most {within}."
        return [f"{found} More crashes leave no other." if self.closed else found]

    def record(self) -> dict[str, Any]:
        return {
            key: value
            for key, value in self._asdict().items()
            if self.memories is not None or key == "closed"
        }

    def __str__(self) -> str:
        return "\n".join(self.lines())

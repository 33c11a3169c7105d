"""One concrete execution graph: a witness of a verdict, or of the breach of an axiom."""

from functools import cache, cached_property
from typing import NamedTuple, TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import Relation
from axiomatic.graphs.events import INITIAL, Event
from axiomatic.graphs.terms import Symbol, Term
from axiomatic.program.expressions import Value
from axiomatic.support.errors import Span

ALLOCATE, FREE, START, END = "allocate", "free", "start", "end"  # Kinds of step in a C program.


class Frame(NamedTuple):
    """A place in one of the user's functions."""

    function: str
    span: Span


class Origin(NamedTuple):
    """How a C program came to take a step."""

    stack: tuple[Frame, ...]  # The calls that led there, then the step itself. Empty outside the user's code.
    expression: str | None = None  # What the source accesses, such as `node->next`.
    folded: bool = False  # The step stands for all the events of a library call, whose name is its kind.
    set_up: bool = False  # It came before the first thread was started.
    repeats: bool = False  # It is part of a spin that goes on for ever.
    waits: bool = False  # That spin is all within this call of the library.
    culprit: bool = False  # The verdict is about it, as about the two accesses of a race.

    @property
    def told(self) -> bool:
        """Reports leave out the set-up, and what the library does around a thread's function."""
        return self.culprit or (bool(self.stack) and not self.set_up)


class Step(NamedTuple):
    """An event that happened."""

    id: int  # Its index in `Witness.events`.
    thread: str | None  # None for an initial write.
    kind: str  # R, W, RMW for one event that is both, F, or the set that another event is in, such as LKR.
    location: str | None
    read: int | str | None  # A pointer is given as the name of its location.
    written: int | str | None
    tags: tuple[str, ...]  # Its other sets, such as ACQ or LWSYNC.
    span: Span | None
    origin: Origin | None = None  # Only in a C program.
    calls: tuple[Span, ...] = ()  # Of the inlined functions that it is in, innermost first.


Link: TypeAlias = tuple[Step, str, Step]  # An edge, with the name of its relation.


@cache
def kind_and_tags(sets: tuple[str, ...]) -> tuple[str, tuple[str, ...]]:
    tags = [tag.lstrip("'") for tag in sets if tag[0] != "$"]
    kind = "RMW" if "R" in tags and "W" in tags else next((k for k in "RWF" if k in tags), min(tags))
    return kind, tuple(tag for tag in tags if tag not in ("M", "R", "W", "IW", "RMW", kind))


class Omission(NamedTuple):
    """What the witness of a long run leaves out."""

    events: int
    within: bool  # Some of them come after the cycle has begun, where more fences could matter.


class Witness:
    def __init__(self, evaluator: Evaluated, model: Model, omission: Omission | None = None) -> None:
        self.evaluator, self.model, self.omission = evaluator, model, omission
        self.graph = evaluator.base.graph
        self.program = self.graph.program

    @cached_property
    def steps(self) -> dict[Event, Step]:
        """The engine's events that happened. Initial writes are left out where nothing else is accessed."""
        happened = [event for event in self.graph.events if self.holds(event.guard) and not event.is_plumbing]
        used = {self._cell(event) for event in happened if event.thread != INITIAL} | set(self.graph.finals)
        kept = (event for event in happened if event.thread != INITIAL or event.address in used)
        return {event: self._step(n, event) for n, event in enumerate(kept)}

    @cached_property
    def plumbing(self) -> dict[Event, Step]:
        """The register and branch events that happened. Reports leave them out, so their ids are negative."""
        found = (event for event in self.graph.events if event.is_plumbing and self.holds(event.guard))
        return {event: self._step(~n, event) for n, event in enumerate(found)}

    @property
    def events(self) -> list[Step]:
        """Initial writes, then each thread's events in program order."""
        return list(self.steps.values())

    @property
    def state(self) -> dict[str, int | str]:
        """The values that the program's conditions mention, where this execution ends."""
        values = {name: self._shown(term) for name, term in self.graph.observed.items()}
        return {name: value for name, value in values.items() if value is not None}

    @property
    def flags(self) -> list[str]:
        return sorted({name for name, check in self.model.flags if self.evaluator.holds(check)})

    @property
    def failed_assertions(self) -> list[Span]:
        threads = zip(self.program.threads, self.graph.runs, strict=True)
        return [
            t.sites[f.site] for t, run in threads for f in run.failures if not f.fault and self.holds(f.guard)
        ]

    def relation(self, name: str) -> list[tuple[Step, Step]]:
        """The edges of po, rf, co or any relation that the model defines."""
        return self.edges(self.evaluator.value(self.model.relation_named(name)))

    def primitive(self, name: str) -> list[tuple[Step, Step]]:
        """The edges of addr, data or ctrl as the program has them, even if the model redefines the name."""
        return self.edges(self.evaluator.value(nodes.primitive(name)))

    def edges(self, r: Relation) -> list[tuple[Step, Step]]:
        steps = self.steps
        return sorted((steps[x], steps[y]) for x, row in r.items() if x in steps for y in row if y in steps)

    def holds(self, term: Term) -> bool:
        return bool(self.evaluator.base.truth(term)) if isinstance(term, Symbol) else term != 0

    def value(self, term: Term | None) -> Value | None:
        return next(iter(self.evaluator.base.values.value(term)), None) if isinstance(term, Symbol) else term

    def _cell(self, event: Event) -> Value | None:
        return next(iter(self.evaluator.base.places(event)), None)

    def _shown(self, term: Term | None) -> int | str | None:
        value = self.value(term)
        return value if value is None or isinstance(value, int) else self.program.spell_pointer(value)

    def _step(self, number: int, event: Event) -> Step:
        kind, tags = kind_and_tags(tuple([tag for tag, when in event.tags.items() if self.holds(when)]))
        address, initial = self.value(event.address), event.thread == INITIAL
        return Step(
            number,
            None if initial else self.graph.program.threads[event.thread].name,
            kind,
            None if address is None else self.graph.memory.spell(address),
            self._shown(event.read),
            None if kind == "R" else self._shown(event.value),
            tags,
            None if initial else self.graph.span(event),
            calls=() if initial else self.graph.program.threads[event.thread].calls_to(event.site),
        )

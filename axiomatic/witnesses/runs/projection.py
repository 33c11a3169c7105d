"""A C program's run as an execution of a straight program, which is all that models and pictures need."""

from collections.abc import Collection, Mapping
from functools import cached_property
from typing import NamedTuple

from axiomatic.cat.grace_periods import waiting_of
from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.findings import Content, Partial, Section
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import Relation
from axiomatic.graphs.events import Event, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.kernel import WORD_LOCK_FLAGS
from axiomatic.graphs.terms import Symbol
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program.expressions import Address, Value
from axiomatic.program.ops import Code, Fault
from axiomatic.program.program import Program, Thread, Variable
from axiomatic.support.clock import ticking
from axiomatic.support.digraphs import members
from axiomatic.support.errors import Span
from axiomatic.witnesses.concrete import allowed, refuse_length
from axiomatic.witnesses.runs.folding import steps_of
from axiomatic.witnesses.runs.names import Names
from axiomatic.witnesses.runs.pieces import join_pieces
from axiomatic.witnesses.runs.sections import complete_sections
from axiomatic.witnesses.runs.shrinking import Selection
from axiomatic.witnesses.witness import Frame, Step, Witness


class Mishap(NamedTuple):
    """Where a thread fails an assertion or, with a `fault`, errs."""

    thread: str
    stack: tuple[Frame, ...]
    span: Span
    fault: Fault | None


class Projection(Witness):
    """Several events may share a step, so a relation joins two steps if it joins any of their events."""

    def __init__(
        self,
        evaluator: Evaluated,
        model: Model,
        names: Names,
        selection: Selection,
        made: Mapping[int, Event],
    ) -> None:
        super().__init__(evaluator, model)
        self.names, self.selection, self._made = names, selection, made
        self.mishap: Mishap | None = None
        self.culprits: Collection[int] = ()  # The events that the verdict is about. Each is a step by itself.
        self.overtakes = False  # As in the finding.
        self.known_flags: list[str] | None = None  # Those of the whole run, if the selection cannot tell.

    @cached_property
    def steps(self) -> dict[Event, Step]:
        names, steps = self.names, dict[Event, Step]()
        for n, event in self._made.items():
            told = names.run.events[n]
            if event.read and told.source is None and told.address is not None:
                first = self.graph.cells[_cell(told.address)][0]
                cell, value = names.cell(told.address, told.size), names.value(told.read, told.size)
                steps.setdefault(first, Step(len(steps), None, "W", cell, None, value, (), None))
        folded = steps_of(names, self.selection, self.culprits, len(steps))
        return steps | {self._made[n]: step for n, step in folded.items()}

    def step(self, index: int) -> Step:
        """The step of one of the run's events."""
        return self.steps[self._made[index]]

    def event(self, index: int) -> Event | None:
        """None if the selection has left it out."""
        return self._made.get(index)

    def indices(self, r: Relation) -> list[tuple[int, int]]:
        """The edges between the run's own events."""
        index = {event: n for n, event in self._made.items()}
        return sorted((index[x], index[y]) for x, row in r.items() if x in index for y in row if y in index)

    @property
    def events(self) -> list[Step]:
        return list(dict.fromkeys(self.steps.values()))

    @property
    def flags(self) -> list[str]:
        flags = super().flags if self.known_flags is None else self.known_flags
        return [flag for flag in flags if flag not in WORD_LOCK_FLAGS]

    @property
    def failed_assertions(self) -> list[Span]:
        return [self.mishap.span] if self.mishap and not self.mishap.fault else []

    def edges(self, r: Relation) -> list[tuple[Step, Step]]:
        steps = self.steps
        pairs = ((x, y) for x, row in r.items() if x in steps for y in row if y in steps)
        by_id = {
            (steps[x].id, steps[y].id): (steps[x], steps[y])
            for x, y in pairs
            if x is y or steps[x] is not steps[y]
        }
        return [by_id[key] for key in sorted(by_id)]


def projected(
    program: Program,
    model: Model,
    names: Names,
    selection: Selection,
    surely: bool = False,
    stopped: Collection[int] = (),
) -> Projection | None:
    """None if the model rejects it, with every dependency that it may have or, if `surely`, that it must.

    The threads that are `stopped` never leave the sections of RCU that they are in. The others leave at once.
    """
    run, made = names.run, dict[int, Event]()
    numbers = sorted(
        {run.events[n].thread for n in selection.events} or {0}, key=lambda t: run.threads[t].name
    )
    own = [[n for n in selection.events if run.events[n].thread == thread] for thread in numbers]
    refuse_length(list(map(len, own)))
    threads = [UnrolledThread() for _ in numbers]
    for number, thread in enumerate(threads):
        for n in ticking(own[number]):
            made[n] = _added(thread, number, names, n, selection)
            for name, (sure, possible) in (run.events[n].dependencies or {}).items():
                origins = (made[m] for m in members(sure if surely else possible) if m in made)
                made[n].incoming[name] = dict.fromkeys(origins, 1)
        complete_sections(thread, numbers[number] in stopped)
    if model.unsplit:
        join_pieces(run, made)
    cells = {address for n in made if (address := run.events[n].address) is not None}
    variables = {_cell(cell).name: Variable((_plain(run.initial.get(cell)) or 0,)) for cell in cells}
    variables |= {_domain(section).name: Variable() for n in made if (section := run.events[n].section)}
    straight = program._replace(
        threads=tuple(Thread(names.threads[t], Code(()), (), names.image.sites) for t in numbers),
        variables=variables,
    )
    graph = Graph(straight, Unrolling(), threads)
    sources = {
        event: graph.cells[_cell(told.address)][0] if told.source is None else made[told.source]
        for n, event in made.items()
        if event.read and (told := run.events[n]).address is not None
    }
    chains: dict[Value, list[Event]] = {
        _cell(cell): [
            graph.cells[_cell(cell)][0],
            *(made[n] for n in run.coherence.get(cell, ()) if n in made),
        ]
        for cell in cells
    }
    evaluator = allowed(graph, model, sources, chains)
    if not evaluator or (stopped and (waiting := waiting_of(model)) and not evaluator.holds(waiting)):
        return None
    return Projection(evaluator, model, names, selection, made)


def _added(thread: UnrolledThread, number: int, names: Names, n: int, selection: Selection) -> Event:
    told, index = names.run.events[n], len(thread.events)
    tags = told.tags - {"R", "RMW"} if n in selection.only_writing else told.tags
    event = Event(number, index, names.site(told), dict.fromkeys(sorted(tags), 1))
    event.address = None if told.address is None else _cell(told.address)
    event.value, event.before = _plain(told.written), (1 << index) - 1
    event.read = Symbol("read", event) if "R" in tags and told.address is not None else None
    if told.section:
        event.address, event.value = _domain(told.section), told.section.number
    previous = thread.events[-1] if index and told.completes and n not in selection.only_writing else None
    if previous and previous.read and previous.address == event.address:
        event.incoming |= {
            name: {previous: 1} for name in ("half", "rmw", "amo")[: 3 if told.dependencies is None else 2]
        }
    thread.events.append(event)
    return event


def _cell(address: Value) -> Address:
    """Two cells may have one name, as in a union, so only steps have the user's names."""
    return address if isinstance(address, Address) else Address(hex(address))


def _domain(section: Section) -> Address:
    return Address(f"srcu {section.domain:x}")


def _plain(content: Content | None) -> Value | None:
    return content.bits if isinstance(content, Partial) else content

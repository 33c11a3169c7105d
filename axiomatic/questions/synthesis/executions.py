"""An execution of an unknown test, as the evaluator needs it, and whether a model allows it."""

from collections.abc import Callable, Hashable, Iterator
from functools import cache
from itertools import combinations, permutations, product
from typing import Any

from axiomatic.cat.evaluator import Evaluator, Scope, within
from axiomatic.cat.model import Model
from axiomatic.engines.sat.circuit import Circuit
from axiomatic.engines.sat.gates import Formula
from axiomatic.frontends.printing.tests import Form
from axiomatic.graphs import algebra
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Relation, Row, every, some
from axiomatic.graphs.candidates import Threads
from axiomatic.graphs.events import INITIAL, Event, UnrolledThread
from axiomatic.graphs.logic import Logic, Recurrence
from axiomatic.graphs.values import Partition
from axiomatic.questions.synthesis.unknown import Unknown
from axiomatic.questions.synthesis.vocabulary import Compilation, Key, Template, acquires
from axiomatic.targets.schemes import FENCE_CELL


class Unobserved:
    """What an outcome leaves open: the order of the writes that are not final, and a model's own choices.

    They are new variables or, with `known`, constants.
    """

    def __init__(self, formula: Formula, known: dict[Hashable, Bit] | None = None) -> None:
        self.formula, self.is_open, self.bits = formula, known is None, dict(known or {})

    def order(self, items: list[Any]) -> Callable[[Any, Any], Bit]:
        """A total order, which is the same whenever it is asked of the same items."""
        new = [pair for pair in combinations(items, 2) if pair not in self.bits]
        self.bits |= {pair: self.formula.input() if self.is_open else TRUE for pair in new}

        def before(a: Any, b: Any) -> Bit:
            return self.bits[a, b] if (a, b) in self.bits else ~self.bits[b, a]

        for a, b, c in combinations(items, 3) if new else ():
            for x, y in ((b, c), (c, b)):
                self.formula.require(~(before(a, x) & before(x, y) & before(y, a)))
        return before

    def pick(self, key: Hashable, options: list[Any]) -> dict[Any, Bit]:
        names = [(key, _named(option)) for option in options]
        if self.is_open and names:
            self.bits |= {n: bit for n, bit in self.formula.one_of(names).items() if n not in self.bits}
        return {option: self.bits.get(name, FALSE) for option, name in zip(options, names, strict=True)}

    def solution(self) -> dict[Hashable, Bit]:
        return {key: -self.formula.holds(bit) for key, bit in self.bits.items()}


def _named(what: Any) -> Any:
    """The same for the events of two executions of one test."""
    if isinstance(what, Event):
        return what.thread, what.index
    return tuple(map(_named, what)) if type(what) is tuple else what


class Execution(Threads):
    """The events of all the forms that an access may have are laid over each other."""

    def __init__(self, test: Unknown, compilation: Compilation, unobserved: Unobserved) -> None:
        self.test, self.compilation, self.unobserved = test, compilation, unobserved
        self._places: dict[Event, Partition] = {}
        self._guards: Row = {}
        self._accesses: list[list[Event]] = []  # Of each slot: one, or the two halves of an update.
        self._origins: list[Row] = []  # Of what each slot reads.
        self._initial = UnrolledThread()
        super().__init__([self._initial, *(UnrolledThread() for _ in set(test.threads))])
        for cell in test.places[-1]:
            self._add_initial(cell)
        for thread, run in enumerate(self.runs[1:]):
            self._fill(run, thread)
        self._hidden = [event for event, cells in self._places.items() if FENCE_CELL in cells]
        if self._hidden:
            self._add_initial(FENCE_CELL)
        self.executed = {event: bit for event, bit in self._guards.items() if bit != TRUE}
        self.primitive = cache(self._primitive)  # type: ignore[method-assign]

    def _add_initial(self, cell: Any) -> None:
        event = Event(INITIAL, len(self._initial.events), 0, dict.fromkeys(self.compilation.initial, TRUE))
        self._initial.events.append(event)
        self._places[event] = {cell: TRUE}

    def _fill(self, run: UnrolledThread, thread: int) -> None:
        test, acquired, onward = self.test, FALSE, dict[str, Row]()
        for n in (n for n, own in enumerate(test.threads) if own == thread):
            _add_edges(onward, "ctrl", self._sources("ctrl", n))
            for choice in (test.fences[n], test.forms[n]):
                events, origins = self._instruction(
                    run, thread, list(self._templates(choice, acquired)), onward
                )
                acquired |= some(bit for form, bit in choice.items() if acquires(form))
            self._accesses.append([events[key] for key in ((0, False), (1, False)) if key in events])
            self._origins.append(origins)
            for event in self._accesses[n]:
                self._places[event] = test.places[n]  # type: ignore[assignment]
                _add_edges(event.incoming, "addr", self._sources("addr", n))
                writes = event.tags.get("W", FALSE)
                _add_edges(
                    event.incoming, "data", {x: bit & writes for x, bit in self._sources("data", n).items()}
                )

    def _templates(self, choice: dict[Form, Bit], acquired: Bit) -> Iterator[tuple[Template, Bit]]:
        for form, bit in choice.items():
            alone, later = self.compilation.templates[form]
            yield from (
                [(alone, bit)] if alone == later else [(alone, bit & ~acquired), (later, bit & acquired)]
            )

    def _instruction(
        self, run: UnrolledThread, thread: int, templates: list[tuple[Template, Bit]], onward: dict[str, Row]
    ) -> tuple[dict[Key, Event], Row]:
        """Adds its events, and its edges to all later ones. Gives them, and the origins of what it reads."""
        events, origins = {}, Row()
        for key in sorted({key for template, _ in templates for key, _ in template.events}):
            event = events[key] = Event(thread, len(run.events), 0, {})
            event.before, event.incoming = (
                (1 << event.index) - 1,
                {name: dict(r) for name, r in onward.items()},
            )
            run.events.append(event)
            self._places[event] = {FENCE_CELL: TRUE} if key[1] else {}
        for template, bit in templates:
            for key, tags in template.events:
                _add(self._guards, events[key], bit)
                for tag in tags:
                    _add(events[key].tags, tag, bit)
            for name, source, target in template.edges:
                _add_edges(events[target].incoming, name, {events[source]: bit})
            for name, source in template.onward:
                _add_edges(onward, name, {events[source]: bit})
            for key in template.origins:
                _add(origins, events[key], bit)
        return events, origins

    def _sources(self, dependency: str, n: int) -> Row:
        edges = (
            (i, bit) for (name, i, j), bit in self.test.dependencies.items() if (name, j) == (dependency, n)
        )
        return {x: bit & origin for i, bit in edges for x, origin in self._origins[i].items()}

    def truth(self, term: Bit) -> Bit:
        return term

    def places(self, event: Event) -> Partition:
        return self._places[event]

    def carried(self, event: Event) -> Partition:
        """No two writes to a location have one value."""
        n = next((n for n, events in enumerate(self._accesses) if event in events), None)
        if n is None:
            return {0: TRUE}
        writes: Bit = event.tags.get("W", FALSE)
        values: Partition = {
            0 if m is None else m + 1: bit & ~writes for m, bit in self.test.sources[n].items()
        }
        return values | {n + 1: writes | values.get(n + 1, FALSE)}

    def is_candidate(self) -> Bit:
        """As in the engines, an update never reads its own write, though an exclusive pair may."""
        return ~some(
            bit & (TRUE if write is read else write.incoming.get("half", {}).get(read, FALSE))
            for write, readers in self.primitive("rf").items()
            for read, bit in readers.items()
        )

    def _primitive(self, name: str) -> Relation:
        if name == "FW":
            return algebra.diagonal({x: bit & self.test.finals[n] for n, x, bit in self._writes()})
        if name == "scl":  # Each location has a cache line to itself,
            return self.primitive("loc")
        if name == "same-low-order-bits":  # and is the first of its variable.
            located = algebra.diagonal({x: TRUE for row in self.by_cell.values() for x in row})
            return algebra.product(located, located)
        if name not in ("rf", "co"):
            return Threads.primitive(self, name)
        edges: Relation = {}
        for x, y, bit in (
            (*self._reads_from(), *self._hidden_order(True)) if name == "rf" else self._coherence()
        ):
            if bit:
                edges.setdefault(x, {})[y] = bit
        return edges

    def _writes(self) -> list[tuple[int, Event, Bit]]:
        return [
            (n, x, x.tags["W"]) for n, events in enumerate(self._accesses) for x in events if "W" in x.tags
        ]

    def _reads_from(self) -> Iterator[tuple[Event, Event, Bit]]:
        for n, (read, *_) in enumerate(self._accesses):
            sources = self.test.sources[n]
            yield from ((x, read, bit & sources[m]) for m, x, bit in self._writes())
            for cell, bit in self.test.places[n].items():
                yield self._initial.events[cell], read, bit & sources[None]

    def _coherence(self) -> Iterator[tuple[Event, Event, Bit]]:
        test, writes = self.test, self._writes()
        before, shares = self.unobserved.order(list(range(len(test.threads)))), cache(test.shares)
        for (n, x, first), (m, y, second) in permutations(writes, 2):
            if n != m:
                yield (
                    x,
                    y,
                    first & second & shares(n, m) & (test.finals[m] | (~test.finals[n] & before(n, m))),
                )
        for n, x, writing in writes:
            yield from (
                (self._initial.events[cell], x, bit & writing) for cell, bit in test.places[n].items()
            )
        yield from self._hidden_order(False)

    def _hidden_order(self, adjacent: bool) -> Iterator[tuple[Event, Event, Bit]]:
        """Each hidden update reads the one before it."""
        first, hidden = self._initial.events[-1], self._hidden
        order = self.unobserved.order(list(map(_named, hidden)))

        def before(x: Event, y: Event) -> Bit:
            return TRUE if x is first else order(_named(x), _named(y))

        for x, y in (pair for pair in product([first, *hidden], hidden) if pair[0] is not pair[1]):
            between = (self._guards[z] & before(x, z) & before(z, y) for z in hidden if z not in (x, y))
            yield x, y, before(x, y) & ~some(between) if adjacent else before(x, y)


def _add(bits: dict[Any, Bit], key: Any, bit: Bit) -> None:
    bits[key] = bits.get(key, FALSE) | bit


def _add_edges(incoming: dict[str, Row], name: str, sources: Row) -> None:
    for source, bit in sources.items():
        _add(incoming.setdefault(name, {}), source, bit)


class _Exact(Circuit):
    """Nothing here checks a solution afterwards, so no definition may be circular."""

    closure = Logic.closure

    def least_fixpoint(self, step: Recurrence, count: int) -> list[Relation]:
        """Unrolled until the solver shows that one more round changes nothing."""
        values: list[Relation] = [{}] * count
        while True:
            previous = list(values)
            for index in range(count):
                values[index] = step(index, values)
            gained = map(algebra.difference, values, previous)
            if not self.possible(some(algebra.nonempty(r, {}) for r in gained)):
                return previous


class Judgement(Evaluator[Execution]):
    def __init__(self, execution: Execution) -> None:
        super().__init__(execution, _Exact(execution.unobserved.formula))

    def allows(self, model: Model) -> Bit:
        holds = every(map(self.holds, model.axioms))
        return holds & self.well_chosen(model, {}) & self.base.is_candidate()

    def _pick(self, what: Hashable, scope: Scope | None, options: dict[Any, Bit], when: Bit = TRUE) -> Any:
        elements, needed = within(scope)
        picked = self.base.unobserved.pick(_named((what, elements)), list(options))
        self._well_chosen &= ~(needed & when) | some(picked[option] & bit for option, bit in options.items())
        return {option: bit & when for option, bit in picked.items()}

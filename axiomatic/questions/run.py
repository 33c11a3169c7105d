"""Which final states are there, and in how many executions?"""

from collections.abc import Collection, Iterator
from functools import cache, partial
from typing import TYPE_CHECKING, NamedTuple

from axiomatic.cat.model import Model
from axiomatic.engines.choose import search_for, search_to_list
from axiomatic.engines.search import Batch, Engine, State
from axiomatic.graphs.algebra import every, some
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program.expressions import Address, Value, unsigned
from axiomatic.program.program import Program, Property, Variable
from axiomatic.proofs.answers import (
    Options,
    complete,
    program_error,
    refuse_faults,
    witness_for,
)
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.errors import SourceError
from axiomatic.targets.compile import compile_for
from axiomatic.targets.lock import with_lock
from axiomatic.witnesses.witness import Witness

if TYPE_CHECKING:
    from axiomatic.proofs.enumerated.listing import Listing

_NO_CONDITION = Property("forall", 1, "true")
_ANYTHING_GOES = Model("no axioms")
_DEFAULT_UNROLL = 2  # As in herd7.
ASSERTION_FLAG = "assertion-fails"


class Outcomes(NamedTuple):
    program: Program
    model: Model
    condition: Property
    values: list[tuple[Value, ...]]  # For each final state, the value of each name in `program.shown`.
    observation: str  # Never, Sometimes or Always.
    positive: int | None  # The executions that satisfy the condition; None if they were not counted.
    negative: int | None
    flags: list[str]
    loop: bool  # A loop was cut at the bound, so states may be missing.
    complete: bool = True  # No state is missing. Under load buffering one can be, though `loop` is false.

    @property
    def states(self) -> list[str]:
        """The final states, as herd7 prints them."""
        return self.state_lines()

    def state_lines(self, hexadecimal: bool = False) -> list[str]:
        shown, rows = self.program.shown, self.values
        line = "".join([self._pattern(name) for name in shown])[:-1]
        # Most values are printed as they are, and there may be millions.
        if hexadecimal or not all(type(value) is int and value >= 0 for value in set().union(*rows)):
            spell = cache(partial(self._spelt, hexadecimal))
            return [line % tuple(map(spell, shown, state)) for state in rows]
        return [line % state for state in rows]

    def _pattern(self, name: str) -> str:
        """Its part of a state's line, with %s for the value."""
        observable = self.program.observables[name]
        if not (observable.whole and isinstance(cell := observable.of, Address)):
            return f"{name.replace('%', '%%')}=%s; "
        array = self.program.variables[cell.name]
        is_last = cell.offset // array.stride == len(array.initial) - 1
        return ("%s" if cell.offset else f"{cell.name}={{%s") + ("}; " if is_last else ",")

    def _spelt(self, hexadecimal: bool, name: str, value: Value) -> int | str:
        program, observable = self.program, self.program.observables[name]
        if isinstance(value, int) and hexadecimal:
            return hex(unsigned(value, observable.bits))
        if isinstance(value, int):
            return value if observable.signed else unsigned(value, max(64, observable.bits))
        if program.language == "ax" or program.variables.get(value.name, Variable()).members:
            return program.spell_pointer(value)
        return f"{value.name}{value.offset:+}" if value.offset else value.name


def listing_bound(program: Program, unroll: int | None) -> int:
    """As in herd7, a test's own bound comes first."""
    return next(bound for bound in (program.unroll, unroll, _DEFAULT_UNROLL) if bound is not None)


def _unrolls(_: Program, options: Options) -> bool:
    return options.engine != "enumerate"


def _unrolled_for_listing(program: Program, model: Model, options: Options) -> Graph:
    return Graph(compile_for(program, model), Unrolling(listing_bound(program, options.unroll)))


@of_any_sizes(_unrolls)
def executions(program: Program, model: Model, options: Options) -> Iterator[Witness]:
    """The executions that `run` counts."""
    if program.image:
        from axiomatic.proofs.enumerated.counting import complete_executions

        return complete_executions(program, model, options)
    if options.engine == "enumerate":
        return _listing(program, model, options).executions()
    graph, model = _unrolled_for_listing(program, model, options), with_lock(program, model)
    found = search_for(graph, model, options.engine).executions(complete(graph))
    return (Witness(evaluator, model) for evaluator in found)


@of_any_sizes(_unrolls)
def run(
    program: Program, model: Model, options: Options, count: bool = True, every_state: bool = True
) -> Outcomes:
    """Without `count` and `every_state`, it stops once the observation and the flags are certain."""
    if program.image:
        return _enumerated(program, model, options, count)
    if program.recovery and program.recovery.properties:
        raise SourceError(program.source.span(0), "this test's condition is about its recovery; use check")
    condition = next((p for p in program.properties if p.quantifier != "never"), _NO_CONDITION)
    if options.engine == "enumerate":
        return _listed(program, model, options, condition, count)
    graph, model = _unrolled_for_listing(program, model, options), with_lock(program, model)
    search = (search_to_list if count or every_state else search_for)(graph, model, options.engine)
    refuse_faults(search)
    for claim in program.property_faults:
        erring = graph.terms.apply("&&", complete(graph), graph.condition(claim.condition))
        if claim.fault and claim.quantifier != "never" and (found := search.find(erring)):
            raise program_error(*claim.fault, Witness(found, model))
    tally = _Tally(
        search, [graph.observed[name] for name in program.shown], graph.condition(condition.condition)
    )
    ended = complete(graph)
    distinguished = tally.terms if every_state else [graph.terms.apply("!", tally.condition)]
    for batch in search.batches(ended) if count else search.samples(ended, distinguished):
        tally.add(batch)
    if witness_for(search, graph.assertion_fails):
        tally.flags.add(ASSERTION_FLAG)
    positive, negative, loop = tally.positive, tally.negative, _cuts_a_loop(search)
    return Outcomes(
        program,
        model,
        condition,
        in_order(tally.states),
        _observation(positive, negative),
        positive if count else None,
        negative if count else None,
        sorted(tally.flags),
        loop,
        not (loop or _may_miss_states(search)),
    )


def _observation(positive: int, negative: int) -> str:
    return "Never" if not positive else "Sometimes" if negative else "Always"


def _listing(program: Program, model: Model, options: Options) -> "Listing":
    from axiomatic.proofs.enumerated.listing import Listing

    return Listing(compile_for(program, model), model, listing_bound(program, options.unroll))


def _listed(program: Program, model: Model, options: Options, condition: Property, counts: bool) -> Outcomes:
    listing = _listing(program, model, options)
    listing.count()
    states, columns = listing.states, [list(program.observables).index(name) for name in program.shown]
    positive = sum(n for state, n in states.items() if listing.holds(condition.condition, state))
    negative = states.total() - positive
    loop = listing.search.progress.cut or (
        program.has_loops and _may_cut(_unrolled_for_listing(program, model, options))
    )
    return Outcomes(
        program,
        model,
        condition,
        in_order({tuple(state[n] for n in columns) for state in states}),
        _observation(positive, negative),
        positive if counts else None,
        negative if counts else None,
        sorted(listing.flags | {ASSERTION_FLAG} if listing.assertion_fails else listing.flags),
        loop,
        not loop,
    )


def _enumerated(program: Program, model: Model, options: Options, counts: bool) -> Outcomes:
    """A C program has no condition, so all its executions end in the one empty state."""
    from axiomatic.proofs.enumerated.counting import count

    total, flags, fails, cut, exhaustive = count(program, model, options)
    return Outcomes(
        program,
        model,
        _NO_CONDITION,
        [()] if total else [],
        "Always" if total else "Never",
        total if counts else None,
        0 if counts else None,
        sorted(flags | {ASSERTION_FLAG} if fails else flags),
        cut,
        exhaustive and not cut,
    )


class _Tally:
    def __init__(self, search: Engine, terms: list[Term], condition: Term) -> None:
        self.search, self.terms, self.condition = search, terms, condition
        self.states: dict[State, None] = {}
        self.flags: set[str] = set()
        self.positive = self.negative = 0

    def add(self, batch: Batch) -> None:
        evaluator, mask = batch
        values = evaluator.base.values
        # A register computed from a value out of thin air has none, and nor has its state.
        if values.unsettled:
            mask &= every(some(values.value(term).values()) for term in self.terms)
        self.states |= dict.fromkeys(self.search.states(batch, self.terms) if mask else ())
        satisfying = mask & values.truth(self.condition)
        self.positive += self.search.count(satisfying)
        self.negative += self.search.count(mask & ~satisfying)
        for name, check in self.search.model.flags:
            if name not in self.flags and mask & evaluator.holds(check):
                self.flags.add(name)


def in_order(states: Collection[State]) -> list[State]:
    try:
        return sorted(states)
    except TypeError:  # Numbers go before pointers.
        return sorted(states, key=lambda state: [(isinstance(value, Address), value) for value in state])


def _cuts_a_loop(search: Engine) -> bool:
    return bool(search.find(search.graph.cut)) or _may_cut(search.graph)


def _may_miss_states(search: Engine) -> bool:
    if search.graph.cut == 0:
        return False
    from axiomatic.proofs.truncation import may_pass_bound

    return may_pass_bound(search)


def _may_cut(graph: Graph) -> bool:
    """As in herd7, a cut counts even if the model rejects the candidate that reaches it."""
    return graph.cut != 0 and bool(search_for(graph, _ANYTHING_GOES, "auto").find(graph.cut))

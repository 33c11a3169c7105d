"""The values of terms across many candidate executions at once.

A term's value is a partition: for each value that it can take, the candidates in which it does.
"""

from collections.abc import Iterable, Mapping
from typing import Any, TypeAlias

from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Relation, some
from axiomatic.graphs.events import Event
from axiomatic.graphs.terms import NARROWING, THIN_AIR, Symbol, Term
from axiomatic.program.expressions import OPERATORS, Value
from axiomatic.support.clock import LimitError, tick, ticking
from axiomatic.support.digraphs import components

Partition: TypeAlias = dict[Value, Bit]
MAX_VALUES = 4096  # Of one term.


class TooManyValuesError(LimitError):
    def __init__(self) -> None:
        super().__init__(f"an address or a listed value can take more than {MAX_VALUES} values")


def mixture(parts: Iterable[tuple[Bit, Partition]]) -> Partition:
    """Each partition where its condition holds."""
    result: Partition = {}
    for condition, partition in parts:
        if len(partition) > 16:
            tick()
        for value, bit in partition.items():
            if both := bit & condition:
                result[value] = result[value] | both if value in result else both
    return result


def applied(operator: str, a: Partition, b: Partition | None) -> Partition:
    function = OPERATORS[operator]
    result: Partition = {}
    # No arithmetic is possible on a value out of thin air, so the result is left without one.
    opaque = None if operator in NARROWING else THIN_AIR
    for x, first in a.items():
        for y, second in ({0: TRUE} if b is None else b).items():
            if (both := first & second) and opaque not in (x, y):
                value = function(x) if b is None else function(x, y)
                result[value] = result[value] | both if value in result else both
        if len(a) > 16:
            tick()
            if len(result) > 16 * MAX_VALUES:
                raise TooManyValuesError
    return result


def dataflow(sources: Mapping[Event, Iterable[Event]]) -> list[tuple[list[Event], bool]]:
    """Groups of reads, each after those that feed it, and whether it can feed itself."""
    feeds = {read: [i for write in writes for i in write.inputs] for read, writes in sources.items()}
    return [(group, len(group) > 1 or group[0] in feeds[group[0]]) for group in components(feeds)]


class Values:
    """Evaluates terms, given where each read reads from and what each choice picked."""

    def __init__(self, sources: Relation, picks: Mapping[Any, Partition], last: Mapping[Any, Any]) -> None:
        self.sources, self.picks, self.last = sources, picks, last
        self.reads: dict[Event, Partition] = {}
        self.unsettled: list[Event] = []  # Reads that are left without a value in some candidate.
        self._values: dict[Symbol, Partition] = {}
        self._truths: dict[Symbol, Bit] = {}

    def value(self, term: Term | None) -> Partition:
        if not isinstance(term, Symbol):
            return {} if term is None else {term: TRUE}
        partition = self._values.get(term)
        if partition is None:
            partition = self._values[term] = self.picks.get(term) or self._compute(term.operator, term)
        return partition

    def together(self, terms: Iterable[Term], mask: int) -> list[tuple[Value, ...]]:
        """The values that `terms` take together in the candidates of `mask`."""
        rows: list[tuple[tuple[Value, ...], int]] = [((), mask)]
        for term in terms:
            parts = self.value(term).items()
            rows = [
                ((*state, value), both)
                for state, bits in (ticking(rows) if len(rows) > 256 else rows)
                for value, bit in parts
                if (both := bits & bit)
            ]
        return [state for state, _ in rows]

    def _compute(self, operator: str, term: Symbol) -> Partition:
        first = term.operands[0]
        if operator == "read":
            return self.reads[first] if first in self.reads else self.incoming(first)
        if operator == "final":  # Taking a kernel lock writes no value, and herd7 shows such a lock as 0.
            return mixture((bit, self.value(write.value or 0)) for write, bit in self.last[first].items())
        if operator == "choice":
            return dict.fromkeys(options_of(term), TRUE)  # Nothing picked it, so it may be anything.
        if operator == "?:":
            yes, no = self.branches(first)
            return mixture(((yes, self.value(term.operands[1])), (no, self.value(term.operands[2]))))
        if operator in ("&&", "||"):  # One side may decide, while the other reads what never executed.
            a, b, decisive = self.value(first), self.value(term.operands[1]), int(operator == "||")
            decided = some(bit for side in (a, b) for v, bit in side.items() if (v != 0) == decisive)
            return mixture(((TRUE, applied(operator, a, b)), (decided, {decisive: TRUE})))
        return applied(operator, self.value(first), None if operator == "!" else self.value(term.operands[1]))

    def incoming(self, read: Event) -> Partition:
        return mixture((bit, self.value(write.value)) for write, bit in self.sources.get(read, {}).items())

    def branches(self, test: Symbol) -> tuple[Bit, Bit]:
        """A test that may depend on its own outcome is guessed, and the guess is checked afterwards."""
        yes = self.picks[test].get(1, FALSE) if test in self.picks else self.truth(test)
        return yes, ~yes

    def truth(self, term: Term) -> Bit:
        if not isinstance(term, Symbol):
            return FALSE if term == 0 else TRUE
        bit = self._truths.get(term)
        if bit is None:
            bit = self._truths[term] = self.decide(term)
        return bit

    def decide(self, term: Symbol) -> Bit:
        operator, operands = term.operator, term.operands
        if operator == "&&":
            return self.truth(operands[0]) & self.truth(operands[1])
        if operator == "||":
            return self.truth(operands[0]) | self.truth(operands[1])
        if operator == "!":
            return ~self.truth(operands[0])
        if operator == "==":
            a, b = self.value(operands[0]), self.value(operands[1])
            return some(bit & a[value] for value, bit in b.items() if value in a)
        partition = self.value(term) if operator == "choice" else self._compute(operator, term)  # No guess.
        return some(bit for value, bit in partition.items() if value != 0)

    def forget(self) -> None:
        self._values, self._truths = {}, {}

    def settle(self, thin_air: bool) -> None:
        """Finds the value of every read. Without `thin_air`, the model is known to reject value cycles."""
        for group, cyclic in dataflow(self.sources):
            if not cyclic:
                self.reads[group[0]] = self.incoming(group[0])
                continue
            self.propagate(group, {read: {} for read in group}, len(group))
            stuck = {r: some(self.sources[r].values()) & ~some(self.reads[r].values()) for r in group}
            if any(stuck.values()):
                self.unsettled += group
                if thin_air:
                    self._solve_cycles(group, stuck)

    def propagate(
        self, group: list[Event], start: dict[Event, Partition], rounds: int
    ) -> dict[Event, Partition]:
        """Passes values along rf, for at most `rounds` steps."""
        for _ in range(rounds):
            tick()
            self.reads |= start
            self.forget()
            previous, start = start, {read: self.incoming(read) for read in group}
            if start == previous:
                break
        self.reads |= start
        self.forget()
        return start

    def _solve_cycles(self, group: list[Event], stuck: dict[Event, Bit]) -> None:
        """A cycle of copies keeps a symbol. Any other is kept if unlike seeds all lead to one solution."""
        known = {read: self.reads[read] for read in group}

        def attempt(seed: Value, rounds: int) -> dict[Event, Partition]:
            start = {read: mixture(((TRUE, known[read]), (stuck[read], {seed: TRUE}))) for read in group}
            result = self.propagate(group, start, rounds)
            return _agreeing(result, self.propagate(group, result, 1))

        copies = attempt(THIN_AIR, len(group))
        solved = attempt(0, len(group))
        for seed in (-1, 0x5A5A5A5A5A5A5A5A):
            if any(stuck[read] & some(solved[read].values()) for read in group):
                # A cycle that forgets its seed does so at one bit a lap, or faster.
                solved = _agreeing(solved, attempt(seed, 66 * len(group)))
        for read in group:
            symbolic = copies[read].get(THIN_AIR, FALSE) & stuck[read]
            self.reads[read] = mixture(
                [(TRUE, known[read]), (stuck[read] & ~symbolic, solved[read]), (symbolic, {THIN_AIR: TRUE})]
            )
        self.forget()


def _agreeing(a: dict[Event, Partition], b: dict[Event, Partition]) -> dict[Event, Partition]:
    return {r: {v: both for v, bit in a[r].items() if (both := bit & b[r].get(v, FALSE))} for r in a}


def options_of(choice: Symbol) -> range:
    low, high = choice.operands
    return range(low, high + 1)

"""Values over gates: one Bit for each possible value or, where those are too many, a word of 64 Bits."""

from collections.abc import Iterable, Sequence
from functools import partial

from axiomatic.engines.sat import words
from axiomatic.engines.sat.bounds import Bounds
from axiomatic.engines.sat.gates import CUSTOM, DEFINED, Formula, Gate
from axiomatic.engines.sat.words import Word
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, every, some
from axiomatic.graphs.candidates import Decisions
from axiomatic.graphs.events import Event
from axiomatic.graphs.terms import Symbol, Term
from axiomatic.graphs.values import Partition, TooManyValuesError, Values, mixture
from axiomatic.program.expressions import Value


class GateValues(Values):
    """The given terms count as true from the start, which turns most guards into constants."""

    def __init__(
        self, formula: Formula, decisions: Decisions, bounds: Bounds, given: Sequence[Symbol]
    ) -> None:
        super().__init__(decisions.sources, decisions.picks, decisions.last)
        self.formula, self.possible = formula, bounds.possible
        self._arriving: dict[Event, Partition] = {}
        self._words: dict[Term, tuple[Word, Bit]] = {}
        for term in given:
            self._truths[term] = TRUE
            if term.operator == "!":
                self._truths[term.operands[0]] = FALSE
        settled = []
        for read, values in self.possible.reads.items():
            if self.possible.is_wide(read.read):
                continue
            if len(values) == 1 and bounds.executes(read):
                self.reads[read] = values
                settled.append(read)
            else:
                self.reads[read] = {v: Gate(DEFINED, partial(self._arrives, read, v)) for v in values}
        # What was taken for granted, and so has to be required.
        self.promises: list[Bit] = [
            some(self._arrives(read, value) for value in self.reads[read])
            for read in dict.fromkeys([*settled, *bounds.limits])
        ]
        self.promises += [~self.decide(t.operands[0]) if t.operator == "!" else self.decide(t) for t in given]

    def _arrives(self, read: Event, value: Value) -> Bit:
        if read not in self._arriving:
            sources = self.sources.get(read, {}).items()
            self._arriving[read] = mixture((bit, self._offered(write, read)) for write, bit in sources)
        return self._arriving[read].get(value, FALSE)

    def _offered(self, write: Event, read: Event) -> Partition:
        """A source can be wide though its read is not: its set counts values that the read itself led to."""
        if self.possible.is_wide(write.value):
            return {value: self.has(write.value or 0, value) for value in self.reads[read]}
        return self.value(write.value)

    def has(self, term: Term, value: Value) -> Bit:
        if self.possible.is_wide(term):
            return _holding(self._word(term), value)
        return self.value(term).get(value, FALSE)

    def decide(self, term: Symbol) -> Bit:
        return _holding(self._calculate(term), 1) if self.possible.needs_bits(term) else super().decide(term)

    def _compute(self, operator: str, term: Symbol) -> Partition:
        if self.possible.is_wide(term):
            raise TooManyValuesError
        if not self.possible.needs_bits(term):
            return super()._compute(operator, term)
        if term.boolean:
            return {1: (holds := self.decide(term)), 0: ~holds}
        word = self._calculate(term)
        return {value: bit for value in self.possible.value(term) if (bit := _holding(word, value))}

    def _word(self, term: Term) -> tuple[Word, Bit]:
        """A term's Bits, and whether it has a value at all: a read that does not execute has none."""
        if term not in self._words:
            wide = isinstance(term, Symbol) and self.possible.is_wide(term)
            self._words[term] = self._calculate(term) if wide else _from_partition(self.value(term))  # type: ignore[arg-type]
        return self._words[term]

    def _calculate(self, term: Symbol) -> tuple[Word, Bit]:
        operator, first = term.operator, term.operands[0]
        if operator == "choice":
            return _from_partition(self.picks[term])
        if operator == "read":  # Reads may depend on each other, so their Bits are defined late.
            sources = self.sources.get(first, {})
            bits = [Gate(CUSTOM, partial(self._copy_bit, sources, n)) for n in range(words.WIDTH)]
            return bits, some(sources.values())
        if operator == "final":
            return _mixed((bit, self._word(write.value or 0)) for write, bit in self.last[first].items())
        if operator == "?:":
            return _mixed(zip(self.branches(first), map(self._word, term.operands[1:]), strict=True))
        (a, b), defined = zip(*map(self._word, term.operands), strict=True)
        return words.OPERATIONS[operator](a, b), every(defined)

    def _copy_bit(self, sources: dict[Event, Bit], n: int, unless: list[int], value: bool) -> None:
        """A read has one source at most, so each source needs one clause and no variable of its own."""
        for write, chosen in sources.items():
            bit = self._word(write.value or 0)[0][n]
            self.formula.one_holds((~chosen, bit if value else ~bit), unless)


def _holding(number: tuple[Word, Bit], value: Value) -> Bit:
    word, defined = number
    return defined & words.equal(word, words.constant(value)) if isinstance(value, int) else FALSE


def _mixed(options: Iterable[tuple[Bit, tuple[Word, Bit]]]) -> tuple[Word, Bit]:
    rows = [[when & bit for bit in (*word, defined)] for when, (word, defined) in options]
    *word, defined = map(some, zip([FALSE] * (words.WIDTH + 1), *rows, strict=True))
    return word, defined


def _from_partition(partition: Partition) -> tuple[Word, Bit]:
    return _mixed((bit, (words.constant(v), TRUE)) for v, bit in partition.items() if isinstance(v, int))

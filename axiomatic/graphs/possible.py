"""Value sets: an upper bound on the values of each term."""

from collections.abc import Iterable, Mapping

from axiomatic.graphs.algebra import TRUE, Bit
from axiomatic.graphs.events import Event
from axiomatic.graphs.terms import THIN_AIR, Symbol, Term
from axiomatic.graphs.values import MAX_VALUES, Partition, TooManyValuesError, Values, dataflow
from axiomatic.program.expressions import Address, Value
from axiomatic.support.clock import tick

WIDE = Address("(any integer)")  # The one member of a set that is too large to list.
FEW_VALUES = 128  # Beyond this, a word is a smaller encoding than a Bit for each value.


class PossibleValues(Values):
    """Each read may read from any of its `sources`. A set of more than `most` values becomes WIDE."""

    def __init__(
        self,
        sources: Mapping[Event, Iterable[Event]],
        thin_air: bool,
        most: int = MAX_VALUES,
        limits: Mapping[Event, Partition] | None = None,
        writers: Mapping[Value, Iterable[Event]] | None = None,
    ) -> None:
        last = {cell: dict.fromkeys(writes, TRUE) for cell, writes in (writers or {}).items()}
        super().__init__({read: dict.fromkeys(writes, TRUE) for read, writes in sources.items()}, {}, last)
        self.thin_air, self.most, self.limits = thin_air, most, limits or {}
        self._seeds: Partition = {}
        for group, cyclic in dataflow(self.sources):
            self._seeds = {0: TRUE, THIN_AIR: TRUE} if cyclic and thin_air else {}
            if cyclic:  # A value passes through each read at most once, which bounds the rounds.
                self.propagate(group, dict.fromkeys(group, self._seeds), len(group))
            else:
                self.reads[group[0]] = self.incoming(group[0])

    def incoming(self, read: Event) -> Partition:
        tick()
        values = dict(self._seeds)
        for write in self.sources[read]:
            values |= self.value(write.value)
        if read in self.limits:
            return {v: TRUE for v in self.limits[read] if v in values or WIDE in values}
        return self._capped(values)

    def branches(self, test: Symbol) -> tuple[Bit, Bit]:
        return TRUE, TRUE

    def is_wide(self, term: Term | None) -> bool:
        return WIDE in self.value(term)

    def needs_bits(self, term: Symbol) -> bool:
        """Whether an operator's operands have too many values to try each pair."""
        if term.operator in ("read", "choice", "final", "?:", "!", "&&", "||"):
            return False
        a, b = map(self.value, term.operands)
        many = (
            term.operator != "==" and len(a) * len(b) > 16 * self.most and not (_pointers(a) or _pointers(b))
        )
        return many or WIDE in a or WIDE in b

    def _compute(self, operator: str, term: Symbol) -> Partition:
        in_bits = self.needs_bits(term)
        if in_bits and operator != "==" and any(_pointers(self.value(operand)) for operand in term.operands):
            raise TooManyValuesError
        if in_bits and operator.startswith("wide "):
            raise TooManyValuesError
        if term.boolean and (self.thin_air or in_bits):
            return {0: TRUE, 1: TRUE}
        if not in_bits:
            return self._capped(super()._compute(operator, term))
        bound = term.operands[1]
        if operator in ("%", "u%", "&") and isinstance(bound, int) and 0 < bound < self.most // 2:
            return dict.fromkeys(range(-bound if operator == "%" else 0, bound + 1), TRUE)
        return {WIDE: TRUE}

    def _capped(self, values: Partition) -> Partition:
        if len(values) <= self.most and WIDE not in values:
            return values
        if _pointers(values):
            raise TooManyValuesError
        return {WIDE: TRUE}


def _pointers(values: Partition) -> bool:
    return any(isinstance(value, Address) and value not in (WIDE, THIN_AIR) for value in values)

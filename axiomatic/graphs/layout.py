"""How the variables of a mixed-size program are cut into cells, so that each access covers whole ones.

Each variable starts aligned, and gets the fewest cells that serve. One of a narrower type has 64 bits if it
is accessed so at its start.
"""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from axiomatic.graphs.events import Access
from axiomatic.graphs.pieces import WORD, Shape, Splitting, is_atomic, part, whole
from axiomatic.graphs.terms import Symbol, Term, Terms
from axiomatic.program.expressions import OPERATORS, Address, Value
from axiomatic.program.program import Program


class Footprint(NamedTuple):
    """The bytes that an access may cover."""

    thread: int
    site: int
    size: int
    address: Address


class Layout:
    """The coarsest cells that serve the footprints. An access is cut in one way for all its addresses."""

    def __init__(self, program: Program, footprints: Iterable[Footprint]) -> None:
        assert program.bytewise
        self.program, self.bytewise, self._terms = program, program.bytewise, Terms()
        footprints = list(footprints)
        # Tests often leave a variable an int, and access it with 64 bits.
        self.widths = {name: variable.stride for name, variable in program.variables.items()}
        for _, _, size, (name, offset) in footprints:
            if not (offset or program.variables[name].array):
                self.widths[name] = max(self.widths[name], min(size, WORD))
        self._borders: dict[str, set[int]] = {}
        self._cuts: dict[tuple[int, int, int], set[int]] = defaultdict(set)  # By thread, site and size.
        self._torn: set[tuple[int, int, int]] = set()
        self._cut([footprint for footprint in footprints if self.holds(footprint.address, footprint.size)])

    def holds(self, address: Address, size: int) -> bool:
        """Whether so many bytes from the address are all inside its variable."""
        elements = len(self.program.variables[address.name].initial)
        return 0 <= address.offset <= elements * self.widths[address.name] - size

    def objection(self, access: Access, address: Address) -> str | None:
        """What is wrong with the address for this access, if anything."""
        spelled, size = self.program.spell(address), access.size
        if not self.holds(address, size):
            return f"{spelled}, whose {8 * size} bits are not all inside {address.name}"
        if address.offset % size and not access.plain and (self.bytewise.aligns or size > WORD):
            return f"{spelled}, which is not aligned to {8 * size} bits"
        return None

    def splitting(self, thread: int) -> Splitting:
        shapes = (
            (key[1:], Shape(tuple(sorted(cuts)), key in self._torn))
            for key, cuts in self._cuts.items()
            if key[0] == thread and cuts
        )
        return Splitting(tuple(sorted(shapes)), self.bytewise.big_endian, self.bytewise.atomic_within)

    def cells(self, name: str) -> list[Address]:
        return [Address(name, offset) for offset in sorted(self._borders_of(name))[:-1]]

    def initial(self, address: Value) -> Value | None:
        """The first value of the cell at `address`, or None if there is no such cell."""
        if not (isinstance(address, Address) and address.name in self.widths and self.holds(address, 1)):
            return None
        if address.offset not in self._borders_of(address.name):
            return None
        index, start = divmod(address.offset, width := self.widths[address.name])
        value, end = self.program.variables[address.name].initial[index], start + self._size(address)
        found = part(self._terms, value, width, start, end, self.bytewise.big_endian)
        assert not isinstance(found, Symbol)
        return OPERATORS["unsigned"](found, 8 * (end - start))

    def final(self, terms: Terms, element: Address, finals: dict[Value, Symbol]) -> Term:
        """The last value of a variable or an element. `finals` gets those of its cells."""
        name, first = element
        width, borders = self.widths[name], self._borders_of(name)
        words = []
        for word in range(first, first + width, WORD):
            size, parts = min(width, WORD), []
            for start, end in pairwise(offset for offset in range(size + 1) if word + offset in borders):
                cell = Address(name, word + start)
                parts.append((start, end, finals.setdefault(cell, Symbol("final", cell))))
            words.append(whole(terms, parts, size, self.bytewise.big_endian))
        if len(words) == 1:
            return words[0]
        low, high = reversed(words) if self.bytewise.big_endian else words
        return terms.apply("wide or", terms.apply("wide zext", low, 64), terms.apply("wide shl", high, 64))

    def spell(self, cell: Value) -> str:
        """A part of a variable is given with its bytes, as in x<4..7>."""
        if self.initial(cell) is None:
            return self.program.spell(cell)
        assert isinstance(cell, Address)
        start, size = cell.offset % self.widths[cell.name], self._size(cell)
        element = self.program.spell(Address(cell.name, cell.offset - start))
        if size == self.widths[cell.name]:
            return element
        return f"{element}<{start}..{start + size - 1}>" if size > 1 else f"{element}<{start}>"

    def _size(self, cell: Address) -> int:
        return next(size for size in range(1, WORD + 1) if cell.offset + size in self._borders[cell.name])

    def _borders_of(self, name: str) -> set[int]:
        if name not in self._borders:
            width, elements = self.widths[name], len(self.program.variables[name].initial)
            self._borders[name] = set(range(0, width * elements + 1, min(width, WORD)))
        return self._borders[name]

    def _cut(self, footprints: list[Footprint]) -> None:
        for thread, site, size, address in footprints:
            self._borders_of(address.name).update((address.offset, address.offset + size))
            if not is_atomic(self._terms, address.offset, size, self.bytewise.atomic_within):
                self._torn.add((thread, site, size))
                self._cuts[thread, site, size].update(range(1, size))
        settled = False
        while not settled:
            settled = True
            for thread, site, size, (name, offset) in footprints:
                cuts, borders = self._cuts[thread, site, size], self._borders[name]
                found = {cut for cut in range(1, size) if offset + cut in borders}
                if found != cuts:
                    cuts |= found
                    borders.update(offset + cut for cut in cuts)
                    settled = False

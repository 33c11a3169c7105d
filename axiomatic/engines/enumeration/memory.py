"""The program's objects, and their division into cells.

Cells are made as they are first accessed. A read may take a part of a cell, but a write covers whole ones:
one that would not cuts the cell, in every object of the same origin. What is accessed atomically
stays one cell, unless the object is `split`.

So under SC an atomic word is one cell, and a store to a part is an update of it. A plain access to any other
word takes a step for each part that is written on its own, as memcpy does under every model. An aligned
atomic of 16 bytes is one location. One thread's plain reads of two parts of a word stay in order, which
matters only to a program with a data race. Under RC11 and the kernel's model, so do its atomic reads.
"""

from collections.abc import Callable, Hashable
from itertools import count, pairwise
from typing import NoReturn

from axiomatic.engines.enumeration.actions import END
from axiomatic.engines.enumeration.assumptions import Origin, RestartError
from axiomatic.engines.enumeration.findings import STAND_IN, Content, Partial
from axiomatic.engines.enumeration.graph import INITIAL, Action, Cell, Event
from axiomatic.engines.enumeration.rules import Rules
from axiomatic.program.expressions import Address, Value
from axiomatic.program.image import FIRST_DYNAMIC, Allocation, address_of_object, object_number
from axiomatic.program.ops import Fault
from axiomatic.program.program import Program

WORD = 8  # The most bytes in a cell, other than a double word.


class FaultError(Exception):
    """Carries the Fault at which a thread stops."""


def memory_fault(message: str) -> FaultError:
    return FaultError(Fault("memory", message))


def ones(size: int) -> int:
    return (1 << 8 * size) - 1


def content(bits: int, known: int, size: int) -> Content:
    """The lowest bytes of these bits, of which only the `known` ones are initialised."""
    mask = ones(size)
    return bits & mask if known & mask == mask else Partial(bits & known & mask, known & mask)


def spliced(old: Content, start: int, size: int, bits: int, known: int, whole: int) -> Content:
    """The content of a cell of `whole` bytes, with some of them replaced."""
    mask = ones(size) << 8 * start
    pairs = zip(bits_of(old), (bits, known), strict=True)
    bits, known = (kept & ~mask | new << 8 * start & mask for kept, new in pairs)
    return content(bits, known, whole)


def bits_of(value: Content) -> tuple[int, int]:
    """With the mask of those that are initialised."""
    assert isinstance(value, int | Partial)
    return (value, -1) if isinstance(value, int) else value


class Object:
    def __init__(self, allocation: Allocation, life: Cell | None) -> None:
        self.allocation, self.life = allocation, life
        self.base = address_of_object(allocation.number)
        self.cells: dict[int, Cell] = {}  # For each byte that has been accessed.
        made = allocation.storage in ("stack", "heap")
        self.origin: Origin = (
            (allocation.site, *allocation.calls[-2:])
            if made
            else (-1, max(allocation.template, 0) or self.base)
        )


class Memory:
    def __init__(self, program: Program, rules: Rules) -> None:
        self.program, self.rules, self.assumptions = program, rules, rules.assumptions
        # It stands before each thread's first event, and its cell is that of every action without one.
        self.has_places, self.passed = False, dict[int, None]()  # For passing.py.
        self.nothing = nothing = Event.__new__(Event)
        nowhere = Action(END, -1, None, (), Cell(0, 0, None))
        Event.__init__(nothing, 0, rules.zeros, rules.initial, nowhere, nothing, None, 0, 0)
        self._initial_views = rules.initial.views(INITIAL, nothing, None, nothing.cell, [nothing])
        rules.events.append(self._initial_write(nothing.cell, 0))
        self.objects: dict[int, Object] = {}
        # A cell has been cut. The search goes on to the end of an execution, to learn of other cuts.
        self.stale = False
        self.has_pieces = False  # Some access takes a step for each of its cells.
        self._made: dict[Hashable, Object] = {}
        numbers = count(FIRST_DYNAMIC)
        self.numbering: Callable[[Hashable, Allocation], int] = lambda *_: next(numbers)
        self._written: set[Cell] = set()  # Since there have been several threads.
        self._parts: dict[tuple[int, Cell], tuple[int, int]] = {}  # What a thread's reads of parts all cover.
        self._apart: dict[Cell, int] = {}  # A border between two that have nothing in common.
        self._variables: dict[Value, Cell] = {}

    def variable(self, address: Value) -> Cell | None:
        """The cell that the program declares at an address."""
        if address not in self._variables:
            if (initial := self.program.initial(address)) is None:
                return None
            self._variables[address] = self._cell(address, 0, None, initial)
        return self._variables[address]

    def stand_in(self, thread: int, address: int) -> Cell:
        """A cell of no object, for the events of a thread's updates to a private address."""
        name = Address(f"{STAND_IN} {thread} {address:x}")
        return self._variables.get(name) or self._variables.setdefault(name, self._cell(name, 0, None, 0))

    def made(self, name: Hashable, allocation: Allocation) -> Object:
        """The object that has this name in every execution."""
        key = name, allocation
        if key not in self._made:
            self._made[key] = self._add(allocation._replace(number=self.numbering(name, allocation)))
        return self._made[key]

    def object_at(self, address: int) -> Object | None:
        number = object_number(address)
        if number not in self.objects and 0 <= number < FIRST_DYNAMIC:
            assert self.program.image
            if allocation := self.program.image.allocation(number):
                self._add(allocation)
        return self.objects.get(number)

    def accessed(self, address: int, size: int) -> Object:
        found = self.object_at(address)
        if found is None:
            raise memory_fault(f"access through {'a null' if 0 <= address < 4096 else 'an invalid'} pointer")
        offset, whole = address - found.base, found.allocation.size
        if offset < 0 or offset + size > whole:
            raise memory_fault(
                f"access out of bounds: {size} bytes at offset {offset} of an object of {whole}"
            )
        return found

    def cell_at(self, inside: Object, address: int, size: int, writes: bool) -> Cell:
        """The first cell of an access."""
        start = address - inside.base
        cell = inside.cells.get(start)
        if cell is None:
            first, end = self._extent(inside, start, size)
            initial = inside.allocation.initial
            bits, known = (0, 0) if initial is None else (initial >> 8 * first, -1)
            cell = self._part(inside, first, end, bits, known)
        is_whole = cell.address - inside.base in self.assumptions.wholes.get(inside.origin, ())  # type: ignore[operator]
        if writes and not is_whole and (cell.address != address or cell.size > size):
            self._cut(inside, cell, {start, start + size})
            return inside.cells[start]
        return cell

    def _extent(self, inside: Object, start: int, size: int) -> tuple[int, int]:
        """Of a new cell."""
        assumptions, origin = self.assumptions, inside.origin
        for first, length in assumptions.wholes.get(origin, {}).items():
            if first <= start < first + length:
                return first, first + length
        cuts, seams, end = assumptions.cuts.get(origin, ()), assumptions.seams.get(origin, ()), start + 1
        limit, word = start + size if size <= WORD else start - start % WORD + WORD, start - start % WORD
        while start > word and start in seams and start not in cuts and start - 1 not in inside.cells:
            start -= 1
        while (end < limit or (end in seams and end % WORD)) and end not in cuts and end not in inside.cells:
            end += 1
        return start, end

    def mend(self, inside: Object, cell: Cell, address: int, size: int) -> None:
        """A load or store goes on beyond this cell. It must not be torn only for an earlier, smaller read."""
        assert isinstance(cell.address, int)
        start, border = address - inside.base, cell.address + cell.size - inside.base
        seams = self.assumptions.seams.setdefault(inside.origin, set())
        if (
            border % WORD
            and border not in seams
            and border not in self.assumptions.cuts.get(inside.origin, ())
        ):
            seams.update(range(start + 1, start + size))
            self.stale = True

    def make_double(self, inside: Object, address: int) -> None:
        if (address - inside.base) % (2 * WORD):
            raise memory_fault("a 16-byte atomic access is not aligned")
        if inside.origin not in self.assumptions.split:
            self.make_whole(inside, address, 2 * WORD)

    def make_whole(self, inside: Object, address: int, size: int) -> None:
        """Starts again with these bytes as one cell, unless they are in one that is never cut or cross it."""
        start, wholes = address - inside.base, self.assumptions.wholes.setdefault(inside.origin, {})
        met = [first for first, length in wholes.items() if first < start + size and start < first + length]
        if wholes.get(start) == size or not all(start <= f <= start + size - wholes[f] for f in met):
            return
        for first in met:
            del wholes[first]
        wholes[start] = size
        self.assumptions.cuts.setdefault(inside.origin, set()).update((start, start + size))
        raise RestartError

    def split(self, inside: Object) -> NoReturn:
        self.assumptions.split.add(inside.origin)
        self.assumptions.wholes.pop(inside.origin, None)
        raise RestartError

    def border_within(self, cell: Cell, part: tuple[int, int, int] | None) -> int | None:
        """Notes a write or, with a thread, a start and a size, a read of a part.

        Once the cell is written, and one thread reads two separate parts, it gives an offset between them.
        """
        if part is None:
            self._written.add(cell)
        else:
            thread, start, size = part
            low, high = self._parts.get((thread, cell), (start, start + size))
            low, high = self._parts[thread, cell] = max(low, start), min(high, start + size)
            if low >= high:
                self._apart.setdefault(cell, low)
        return self._apart.get(cell) if cell in self._written else None

    def _cut(self, inside: Object, cell: Cell, offsets: set[int]) -> None:
        assert isinstance(cell.address, int)
        first = cell.address - inside.base
        within = {offset for offset in offsets if first < offset < first + cell.size}
        self.assumptions.cuts.setdefault(inside.origin, set()).update(within)
        self.stale = True
        bits, known = bits_of(cell.writes[-1].value)
        bounds = sorted({first, first + cell.size, *within})
        for start, end in pairwise(bounds):
            self._part(inside, start, end, bits >> 8 * (start - first), known >> 8 * (start - first))

    def _part(self, inside: Object, start: int, end: int, bits: int, known: int) -> Cell:
        cell = self._cell(
            inside.base + start, end - start, inside.allocation, content(bits, known, end - start)
        )
        inside.cells |= dict.fromkeys(range(start, end), cell)
        if inside.life:
            cell.life = inside.life
            inside.life.parts.append(cell)
        return cell

    def _add(self, allocation: Allocation) -> Object:
        mortal = allocation.storage in ("stack", "heap")
        life = self._cell(address_of_object(allocation.number) - 1, 0, allocation, 0) if mortal else None
        self.objects[allocation.number] = added = Object(allocation, life)
        return added

    def _cell(self, address: Value, size: int, allocation: Allocation | None, initial: Content) -> Cell:
        cell = Cell(address, size, allocation)
        cell.writes.append(self._initial_write(cell, initial))
        return cell

    def _initial_write(self, cell: Cell, initial: Content) -> Event:
        nothing = self.nothing
        write = Event(INITIAL, self._initial_views, nothing.kind, nothing.action, nothing, None, initial, 0)
        write.cell = cell
        return write

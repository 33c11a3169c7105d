"""Small numbers for memory cells and their values."""

from axiomatic.program.analysis import cells_at
from axiomatic.program.expressions import Value
from axiomatic.program.known import Known
from axiomatic.program.program import Program
from axiomatic.support.clock import LimitError

ANYWHERE = -1  # The mask of all cells.
WIDTH = 20  # Bits for each cell of a packed memory.
_FIELD = (1 << WIDTH) - 1
_MAX_CELLS = 1 << 13


class Cells:
    """Numbers the cells, and the values of each. A cell's initial value is always number 0."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.addresses: list[Value] = []
        self.values: list[list[Value]] = []
        self._cells: dict[Value, int] = {}
        self._numbers: list[dict[Value, int]] = []

    def __len__(self) -> int:
        return len(self.addresses)

    def at(self, address: Value) -> int | None:
        """The cell at `address`, or None if the address is invalid."""
        if address not in self._cells:
            initial = self.program.initial(address)
            if initial is None:
                return None
            if len(self) == _MAX_CELLS:
                raise LimitError(f"the program uses more than {_MAX_CELLS:,} memory cells")
            self._cells[address] = len(self)
            self.addresses.append(address)
            self.values.append([initial])
            self._numbers.append({initial: 0})
        return self._cells[address]

    def mask(self, address: Known) -> int:
        """The cells that an address may name."""
        if address is None or len(named := cells_at(self.program, address)) > _MAX_CELLS // 2:
            return ANYWHERE  # Few cells of a large array may ever be used.
        return sum(1 << cell for cell in map(self.at, named) if cell is not None)

    def number_all(self) -> None:
        """Otherwise a cell gets its number when it is first met."""
        for address in self.program.cells():
            self.at(address)

    def number(self, cell: int, value: Value) -> int:
        numbers = self._numbers[cell]
        if value not in numbers:
            if len(numbers) > _FIELD:
                raise LimitError(f"{self.name(cell)} takes more than {_FIELD:,} values")
            numbers[value] = len(numbers)
            self.values[cell].append(value)
        return numbers[value]

    def name(self, cell: int) -> str:
        address = self.addresses[cell]
        return f"address {address}" if isinstance(address, int) else self.program.spell(address)


def load(memory: int, cell: int) -> int:
    """Reads a packed memory: one integer, which is 0 at the start however many cells come to be used."""
    return memory >> cell * WIDTH & _FIELD


def store(memory: int, cell: int, value: int) -> int:
    shift = cell * WIDTH
    return memory & ~(_FIELD << shift) | value << shift

"""Updates of bytes: of one cell or a part of it, of several cells in turn, or of private memory."""

from functools import partial

from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.findings import Content, Piece
from axiomatic.engines.enumeration.graph import Action, Cell
from axiomatic.engines.enumeration.memory import WORD, Object, bits_of, memory_fault, ones, spliced
from axiomatic.engines.enumeration.threads.accesses import UNINITIALISED, Accessing, bytes_in
from axiomatic.engines.enumeration.threads.state import Transfer
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, Register, evaluate, registers_of, signed
from axiomatic.program.stepper import updated

# The low bytes of their results depend only on the low bytes of their operands.
_UPWARD = frozenset(
    {
        "+",
        "-",
        "&",
        "|",
        "^",
        "signed",
        "unsigned",
        *(f"wide {n}" for n in ("add", "sub", "and", "or", "xor")),
    }
)


class Updating(Accessing):
    def _update(self, op: ops.Update) -> Action | None:
        address, size = evaluate(op.address, self.registers), bytes_in(op.bits)
        if not isinstance(address, int):  # The hidden cell of a fence.
            return super().execute(op)
        inside = self.memory.accessed(address, size)
        if inside in self.private and inside.allocation.site in self.memory.assumptions.mixed:
            return self._update_privately(op, address, size)
        self._share(inside, writes=True)  # Even a private update is a fence under some models.
        if size > WORD:
            self.memory.make_double(inside, address)
        cell = self._cell(inside, address, size, writes=True)
        self._note_write(inside, address, size)
        if cell.size < size:
            self._allow_pieces(inside, address, size)
            return self._update_in_pieces(op, inside, address, size)
        if cell.size > size:
            self._allow_part(inside)
        self._note_use(inside, cell)
        skipped = address - cell.address  # type: ignore[operator]
        return self.update(
            op,
            cell,
            lambda old: signed(_known(old, skipped, size), 8 * size),
            lambda new, old: spliced(old, skipped, size, new, -1, cell.size),  # type: ignore[arg-type]
        )

    def _update_privately(self, op: ops.Update, address: int, size: int) -> Action:
        """The bytes change at once. An update of another cell then orders what this one would."""
        self._gather(address, size, op.tags)
        old = self._gathered_value(size)
        if (written := updated(op, self.registers, old)) is not None:
            self._scatter(address, size, self._number(written), -1, op.tags)
        idle = op._replace(value=0, condition=int(written is not None))
        cell = self.memory.stand_in(self.thread, address)
        return self.update(idle, cell, int, lambda *_: 0, lambda state, _: state._done(op.target, old))

    def _gathered_value(self, size: int) -> int:
        if self.transfer.known != ones(size):
            raise memory_fault(UNINITIALISED)
        return signed(self.transfer.bits, 8 * size)

    def _update_in_pieces(self, op: ops.Update, inside: Object, address: int, size: int) -> Action | None:
        """One update for each cell, from the lowest. Unless that can compute it, the result is read first."""
        covers = range(address, address + size)
        if op.condition == 1 and _grows_upward(op.value, op.target):
            if (done := self.transfer.scattered) == size:
                return self._done(op.target, signed(self.transfer.bits, 8 * size))
            cell = self._cell(inside, address + done, size - done, writes=True)
            return self._update_piece(op, cell, done, Piece(not done, done + cell.size == size, covers))
        self.transfer = self.transfer._replace(updates=True)
        if action := self._gather(address, size, op.failure_tags):
            return action
        old = self._gathered_value(size)
        new = updated(op, self.registers, old)
        done = self.transfer.scattered
        if new is None or done == size:
            return self._done(op.target, old)
        if self.transfer.mistaken:  # After a write, the way cannot just be dropped.
            return self.stop(actions.BLOCKED if done else actions.WRONG_GUESS)
        cells, start = {}, 0
        while start < size:
            cells[start] = self._cell(inside, address + start, size - start, writes=True)
            start += cells[start].size
        # Those that change go last, so that a wrong guess seldom leaves a trace.
        changes = self._number(new) ^ old
        for start in sorted(cells, key=lambda start: bool(changes >> 8 * start & ones(cells[start].size))):
            if not done:
                break
            done -= cells[start].size
        first, last = not self.transfer.scattered, self.transfer.scattered + cells[start].size == size
        guessed = op._replace(condition=Apply("==", (op.target, old)))
        return self._update_piece(guessed, cells[start], start, Piece(first, last, covers))

    def _update_piece(self, op: ops.Update, cell: Cell, start: int, piece: Piece) -> Action:
        size, others = bytes_in(op.bits), self.transfer.bits & ~(ones(cell.size) << 8 * start)

        def decode(value: Content) -> int:
            return signed(others | _known(value, 0, cell.size) << 8 * start, 8 * size)

        self.transfer = self.transfer._replace(updates=True)
        then = partial(Updating._piece_updated, cell=cell, start=start, guessed=op.condition != 1)
        action = self.update(op, cell, decode, lambda new, _: new >> 8 * start & ones(cell.size), then)  # type: ignore[operator]
        action.piece, self.memory.has_pieces = piece, True
        return action

    def _piece_updated(self, value: Content, cell: Cell, start: int, guessed: bool) -> None:
        transfer: Transfer = self.transfer
        read = _known(value, 0, cell.size)
        if guessed and read != transfer.bits >> 8 * start & ones(cell.size):
            self.transfer = transfer._replace(mistaken=True)
        else:
            bits = transfer.bits | read << 8 * start
            self.transfer = transfer._replace(bits=bits, scattered=transfer.scattered + cell.size)


def _known(value: Content, start: int, size: int) -> int:
    bits, known = (part >> 8 * start & ones(size) for part in bits_of(value))
    if known != ones(size):
        raise memory_fault(UNINITIALISED)
    return bits


def _grows_upward(value: Expr, old: Register) -> bool:
    if not isinstance(value, Apply) or old not in registers_of(value):
        return True
    return value.operator in _UPWARD and all(_grows_upward(operand, old) for operand in value.operands)

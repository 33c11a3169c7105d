"""The operations of a function as they are made, and the expression that each local stands for.

A pure value that is used once is not assigned, but written where it is used. That is sound for registers
that are assigned in one place, which dominates their uses. A value over others is saved before they change.
"""

from collections.abc import Mapping

from axiomatic.frontends.llvm.arithmetic import truth, wrap
from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.locals import Locals
from axiomatic.frontends.llvm.reader import Operand
from axiomatic.frontends.llvm.sites import SiteTable
from axiomatic.frontends.llvm.types import Type, leaves
from axiomatic.program.expressions import Apply, Expr, Register, registers_of, signed
from axiomatic.program.ops import Assert, Assign, Fault, Load, Op, Tags
from axiomatic.support.errors import SourceError

_MAX_DEPTH = 16  # Of the instructions in one expression, since evaluation is recursive.


class Emitter:
    def __init__(self, body: Body, sites: SiteTable, orders: Mapping[int, int]) -> None:
        self.orders = orders  # The values of the marked memory orders that are not as in the source.
        self.body, self.locals, self._sites = body, Locals(body), sites
        self.ops: list[Op] = []
        self._values: dict[str, Expr] = {}
        self._aggregates: dict[str, list[Expr]] = {}
        self._uses = {name: len(users) for name, users in self.locals.users.items()}  # Those still to come.
        self._fragile: dict[str, set[Register]] = {}  # The mutable registers in each value that has any.
        self._depths: dict[str, int] = {}
        self._temporaries = 0
        self.markings: list[Tags] = []  # Within data_race(), what plain accesses are tagged with.
        self.begin(body.head)

    def begin(self, instruction: Instruction) -> None:
        self.instruction, self._site, self._depth = instruction, -1, 0

    @property
    def site(self) -> int:
        if self._site < 0:
            self._site = self._sites.add(self.body, self.instruction)
        return self._site

    def error(self, message: str) -> SourceError:
        return self.body.module.error(self.instruction.start, message)

    def fresh(self) -> Register:
        self._temporaries += 1
        return f"${self._temporaries}"

    def require(self, condition: Expr, fault: Fault | None) -> None:
        if not (isinstance(condition, int) and condition):
            self.ops.append(Assert(truth(condition), self.site, fault))

    def value(self, operand: Operand) -> Expr:
        """Each operand is to be asked for once."""
        name = operand.value
        if not isinstance(name, str) or name[0] != "%":
            return name
        if name not in self._values:
            raise self.error(f"'{name}' is not defined before this, or has another type")
        self._uses[name] -= 1
        if not self._uses[name]:
            self._fragile.pop(name, None)
        self._depth = max(self._depth, self._depths.get(name, 0))
        return self._values[name]

    def parts(self, operand: Operand) -> list[Expr]:
        """One for each leaf of its type."""
        layout = leaves(operand.type)
        if not operand.type.is_aggregate:
            return [self.value(operand)]
        if isinstance(operand.value, str) and len(self._aggregates.get(operand.value, ())) == len(layout):
            return self._aggregates.get(operand.value, [])
        packed = self.value(operand)
        if not isinstance(packed, int):
            raise self.error(f"'{operand.value}' has another type")
        return [wrap(signed(packed >> 8 * offset, max(bits, 64)), bits) for offset, bits in layout]

    def simple(self, value: Expr) -> Expr:
        """A value that costs nothing to mention twice in one instruction."""
        return self._saved(value) if isinstance(value, Apply) else value

    def lasting(self, value: Expr) -> Expr:
        """A simple value that no later store changes."""
        return self._saved(value) if isinstance(value, Apply) or value in self.locals.mutable else value

    def _saved(self, value: Expr) -> Register:
        register = self.fresh()
        self.ops.append(Assign(register, value))
        return register

    def define(self, value: Expr) -> None:
        """Gives the instruction its result."""
        name = self.instruction.target
        uses = self._uses.get(name, 0)
        if isinstance(value, Apply):
            if uses > 1 or (uses and self._depth >= _MAX_DEPTH):
                self.ops.append(Assign(name, value))
                value = name
            else:
                self._depths[name] = self._depth + 1
        self._values[name] = value
        if (
            uses
            and not isinstance(value, int)
            and (mutable := self.locals.mutable.intersection(registers_of(value)))
        ):
            self._fragile[name] = mutable

    def define_parts(self, parts: list[Expr]) -> None:
        if self.instruction.type.is_aggregate:
            self._aggregates[self.instruction.target] = [self.lasting(part) for part in parts]
        else:
            self.define(parts[0])

    def registers(self, name: str, of: Type) -> list[Register]:
        """Those that hold a local which operations will assign."""
        count = len(leaves(of))
        if not of.is_aggregate:
            self._values[name] = name
            return [name] * count
        registers = [f"{name}#{index}" for index in range(count)]
        self._aggregates[name] = list(registers)
        return registers

    def result(self) -> Register:
        """The register that an operation will assign the instruction's result to."""
        name = self.instruction.target or self.fresh()
        self._values[name] = name
        return name

    def read_variable(self, name: str) -> Expr:
        return name if name in self.locals.mutable else self._values[name]

    def write_variable(self, name: str, source: Operand) -> None:
        value = self.value(source)
        if name not in self.locals.mutable:
            self._values[name] = self.lasting(value)
            return
        self.settle(name)
        last = self.ops[-1] if self.ops else None
        only_use = isinstance(value, str) and value == source.value and len(self.locals.users[value]) == 1
        if only_use and isinstance(last, Load) and last.target == value:
            self.ops[-1] = last._replace(target=name)
        else:
            self.ops.append(Assign(name, value))

    def settle(self, changing: Register | None = None) -> None:
        """Saves the values that depend on a mutable register or, as a block ends, on any."""
        for name, registers in list(self._fragile.items()):
            if changing is None or changing in registers:
                self.ops.append(Assign(name, self._values[name]))
                self._values[name] = name
                del self._fragile[name]

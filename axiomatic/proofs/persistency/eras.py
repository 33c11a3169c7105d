"""An era is one run between crashes: of the program, or of its recovery. Engines say how eras can end."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeAlias

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.program.expressions import Address, Expr, Value
from axiomatic.program.ops import Code, Load
from axiomatic.program.program import Program, Thread
from axiomatic.proofs.answers import Conclusion, without_conditions
from axiomatic.proofs.methods import Method
from axiomatic.support.errors import SourceError
from axiomatic.support.scheduler import Stream
from axiomatic.witnesses.history import CRASH, Interrupted

Memory: TypeAlias = tuple[Value, ...]  # The value of each of an era's `cells`.


class Era(NamedTuple):
    program: Program  # Compiled, and with only the targets that need no crash.
    model: Model
    cells: tuple[Address, ...]  # The persistent cells that matter. They make up whole lines.
    wanted: Expr = 1  # Only the memories that meet this condition need be listed.

    @property
    def initial(self) -> Memory:
        return tuple(self.program.initial(cell) or 0 for cell in self.cells)

    def named(self, memory: Memory) -> dict[str, Value]:
        return dict(zip(map(self.program.spell, self.cells), memory, strict=True))

    @property
    def reset(self) -> dict[str, Value]:
        """What every crash leaves in the volatile cells."""
        cells = (cell for name in self.program.volatile for cell in self.program.cells(name))
        return {self.program.spell(cell): self.program.initial(cell) or 0 for cell in cells}

    def starting_from(self, memory: Memory) -> Program:
        variables = dict(self.program.variables)
        for (name, offset), value in zip(self.cells, memory, strict=True):
            variable, at = variables[name], offset // variables[name].stride
            if variable.initial[at] != value:
                initial = (*variable.initial[:at], value, *variable.initial[at + 1 :])
                variables[name] = variable._replace(initial=initial)
        return self.program._replace(variables=variables)


class Crash(NamedTuple):
    memory: Memory
    execution: Callable[[], Interrupted]


class Covered(NamedTuple):
    """Everything within `bound` has been found; everything at all, if it is empty."""

    method: Method
    bound: Mapping[str, int]


Finding: TypeAlias = Crash | Conclusion | Covered  # A conclusion has a witness that reaches the era's target.
# From the memory at the start. The last finding is a conclusion or a Covered.
EraSearch: TypeAlias = Callable[[Memory], Stream[Finding]]


def require_persistency(program: Program, model: Model) -> None:
    if CRASH not in sets_used(model):
        message = f"the model {model.name} does not say what survives a crash; ex86 does"
        raise SourceError(program.source.span(0), message)


def crash_free(program: Program) -> Program:
    return program._replace(crash_claims=(), recovery=None)


def persistent_cells(program: Program, among: Iterable[Value]) -> tuple[Address, ...]:
    """Those in the lines of these cells, sorted."""
    lines = (mate for cell in among for mate in program.line(cell))
    return tuple(sorted({c for c in lines if isinstance(c, Address) and c.name not in program.volatile}))


def with_crash(program: Program, cells: Sequence[Address]) -> Program:
    """Adds a last thread that reads what has persisted, each cell into the register of its name."""
    reads = (Load(program.spell(cell), cell, frozenset({CRASH}), 0) for cell in cells)
    crash = Thread("crash", Code(reads), (), [program.source.span(0)])
    return without_conditions(program)._replace(threads=(*program.threads, crash))

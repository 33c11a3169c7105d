"""Some operations are written with an assumption, although no real thread blocks for ever at it.

An attempt in vain writes nothing, so it leads to no new state.
"""

from collections.abc import Callable, Iterator

from axiomatic.program.expressions import apply, registers_of
from axiomatic.program.ops import WRONG_GUESS, Assume, Choose, Code, Jump, Label, Op, Update
from axiomatic.program.program import Program


def with_retries(program: Program) -> Program:
    """A thread tries again for a lock that is held. This comes before compiling, which adds fences."""
    return program.with_code(lambda code: _retrying(code, _locking, "$retry"))


def with_new_guesses(program: Program) -> Program:
    """The axioms ignore an execution with a wrong guess, but to an explorer it would be a trap.

    This comes after compiling, which adds guesses.
    """
    return program.with_code(lambda code: _retrying(code, _guessing, "$guess"))


def _retrying(code: Code, attempt: Callable[[Code, int, Assume], int | None], label: str) -> Iterator[Op]:
    """`attempt` says where the attempt starts that an assumption checks, if it checks one."""
    starts = {pc: attempt(code, pc, op) for pc, op in enumerate(code.ops) if isinstance(op, Assume)}
    for pc, op in enumerate(code.ops):
        if pc in starts.values():
            yield Label(f"{label}{pc}")
        if isinstance(op, Assume) and starts[pc] is not None:
            yield Jump(apply("!", op.condition), f"{label}{starts[pc]}", op.site)
        else:
            yield op


def _locking(code: Code, pc: int, op: Assume) -> int | None:
    previous = code.ops[pc - 1]
    return (
        pc - 1 if isinstance(previous, Update) and Assume(previous.condition, previous.site) == op else None
    )


def _guessing(code: Code, pc: int, op: Assume) -> int | None:
    if op.site != WRONG_GUESS:
        return None
    tested = set(registers_of(op.condition))
    return max(n for n, o in enumerate(code.ops[:pc]) if isinstance(o, Choose) and o.target in tested)

"""Some operations are written with an assumption, although no real thread blocks for ever at it."""

from collections.abc import Iterator

from axiomatic.program.expressions import apply, registers_of
from axiomatic.program.ops import WRONG_GUESS, Assume, Choose, Code, Jump, Label, Op, Update
from axiomatic.program.program import Program


def with_retries(program: Program, guesses: bool) -> Program:
    """A thread tries again for a lock that is held and, with `guesses`, after a wrong guess.

    An attempt in vain writes nothing, so it leads to no new state.
    """
    return program.with_code(lambda code: _retrying(code, guesses))


def _retrying(code: Code, guesses: bool) -> Iterator[Op]:
    starts = {pc: start for pc in range(len(code.ops)) if (start := _attempt(code, pc, guesses)) is not None}
    for pc, op in enumerate(code.ops):
        if pc in starts.values():
            yield Label(f"$retry{pc}")
        if pc in starts and isinstance(op, Assume):
            yield Jump(apply("!", op.condition), f"$retry{starts[pc]}", op.site)
        else:
            yield op


def _attempt(code: Code, pc: int, guesses: bool) -> int | None:
    """Where the attempt starts that the operation at `pc` checks, if it checks one."""
    op, previous = code.ops[pc], code.ops[pc - 1]
    if not isinstance(op, Assume):
        return None
    if guesses and op.site == WRONG_GUESS:
        tested = set(registers_of(op.condition))
        return max(n for n, o in enumerate(code.ops[:pc]) if isinstance(o, Choose) and o.target in tested)
    locks = isinstance(previous, Update) and Assume(previous.condition, previous.site) == op
    return pc - 1 if locks else None

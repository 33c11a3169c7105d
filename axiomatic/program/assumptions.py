"""An assumption, or an update that fails, decides what follows as a branch does, but orders nothing."""

from collections.abc import Callable, Iterable, Iterator

from axiomatic.program import ops
from axiomatic.program.dependencies import computed_from
from axiomatic.program.expressions import Register, apply, registers_of
from axiomatic.program.program import Program

_ATTEMPTS = "$attempts"


def without_assumptions(program: Program) -> Program:
    """Without those that speak of what was read. It has all the executions of `program`, and more."""
    return _rewritten(program, _kept)


def with_failing_updates(program: Program) -> Program:
    """An update that compares with an earlier read can always fail. That too only adds executions."""
    return _rewritten(program, _failing)


def _rewritten(program: Program, rewrite: Callable[[ops.Code], Iterator[ops.Op]]) -> Program:
    codes = {thread.code: tuple(rewrite(thread.code)) for thread in program.threads}
    if all(len(kept) == len(code.ops) for code, kept in codes.items()):
        return program
    return program.with_code(lambda code: codes[code])


def assumes_of(code: ops.Code, accesses: Iterable[int]) -> bool:
    """Whether an assumption speaks of what the operations at these indices read."""
    loaded = computed_from(code, (code.ops[pc] for pc in accesses))
    return any(_tests(op, loaded) for op in code.ops)


def _tests(op: ops.Op, registers: set[Register]) -> bool:
    tested = op.condition if isinstance(op, ops.Assume) and op.site != ops.WRONG_GUESS else None
    return not registers.isdisjoint(registers_of(tested))


def _kept(code: ops.Code) -> Iterator[ops.Op]:
    loaded = computed_from(code, code.ops)
    return (op for op in code.ops if not _tests(op, loaded))


def _failing(code: ops.Code) -> Iterator[ops.Op]:
    loaded = computed_from(code, code.ops)
    for op in code.ops:
        if isinstance(op, ops.Update) and (loaded - {op.target}).intersection(registers_of(op.condition)):
            yield ops.Choose(_ATTEMPTS, 0, 1)
            yield op._replace(condition=apply("&&", _ATTEMPTS, op.condition))
        else:
            yield op

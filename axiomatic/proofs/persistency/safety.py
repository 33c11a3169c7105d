"""Can the target be reached, in the program, in what a crash leaves, or in a recovery?"""

from collections.abc import Iterator

from axiomatic.cat.model import Model
from axiomatic.program.analysis import Analysis, cells_at
from axiomatic.program.expressions import Apply, Expr, Value, evaluate, registers_of
from axiomatic.program.ops import Load, Update
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, only_claims, unknown, with_claims
from axiomatic.proofs.persistency.closure import Closure
from axiomatic.proofs.persistency.eras import persistent_cells, require_persistency
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import InputError
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.explanations import Survival


def check_persistent(program: Program, model: Model, options: Options) -> Conclusion:
    if options.method not in (None, "unroll"):
        raise InputError(f"error: --method {options.method} knows no crashes and no non-temporal stores")
    if program.asks_about_crashes:
        require_persistency(program, model)
    return check_compiled(compile_for(program, model), model, options)._replace(program=program)


def check_compiled(program: Program, model: Model, options: Options) -> Conclusion:
    answer = _first_failure(program, model, options)
    if answer.witness and not answer.refutes:
        return with_claims(answer, _first_failure(only_claims(program), model, options))
    return answer


def _first_failure(program: Program, model: Model, options: Options) -> Conclusion:
    broken: Expr = 0
    for claim in program.crash_claims:
        broken = Apply("||", (broken, claim.condition))
    cells = persistent_cells(program, _read_after_crash(program))
    if not program.asks_about_crashes:
        options = options._replace(crashes=None)
    closure = Closure(program, model, options, cells, 1 if program.recovery else broken)
    try:
        if failure := closure.search():
            return failure
        covered = closure.covered
    except LimitError as limit:
        covered = closure.so_far()
        if not (covered and covered.bound):
            return unknown(program, model, limit)
    assert covered
    method, bound = covered
    answer = Conclusion(program, model, "bounded" if bound else "unreachable", method, bound or None)
    if not program.asks_about_crashes:
        return answer
    counts = closure.recovered()
    survival = Survival(len(counts) if program.recovery else None, max(counts, default=0), not bound)
    return answer._replace(explanation=survival)


def _read_after_crash(program: Program) -> Iterator[Value]:
    """No other cell's fate can matter. To leave a line out is to assume that it persists at once."""
    named = {name for claim in program.crash_claims for name in registers_of(claim.condition)}
    yield from (cell for cell in program.cells() if program.spell(cell) in named)
    if recovery := program.recovery:
        yield from (evaluate(seen.of, {}) for seen in recovery.observables.values() if seen.thread is None)
        [thread] = recovery.threads
        for pc, address in Analysis(thread.code, [thread.registers]).addresses.items():
            if isinstance(thread.code.ops[pc], (Load, Update)):
                yield from cells_at(program, address)

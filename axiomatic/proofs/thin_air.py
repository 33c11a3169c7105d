"""Bounded search under a model that lets a value justify itself.

The engines compute a read's value from its source, so on a cycle they find one solution or a symbol.
Here the loads that may be on such a cycle guess their values, which finds all.

The explorers cannot run if the values are not finite. The axioms then answer even under --speculation, and
their witness may have more reads pending than that allows.
"""

from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

from axiomatic.cat.facts import facts_of
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, Value
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.bounded import BoundedSearch
from axiomatic.proofs.methods import by
from axiomatic.proofs.value_cycles import circular_reads
from axiomatic.support.errors import UnsupportedError
from axiomatic.targets.profiles import profile_of

_GUESS = "$guess"
S = TypeVar("S", bound=BoundedSearch)


def with_thin_air(
    plain: S, program: Program, search_in: Callable[[Program], S]
) -> tuple[Conclusion, S | None]:
    """The answer of `plain`, which is `search_in(program)`, with guesses if the model needs them.

    Also gives the search that settled it, if one did so alone.
    Where the values to guess among are not finite, it says no more than `bounded`.
    """
    model = plain.model
    grounded = facts_of(model).causal or profile_of(model).orders_dependencies
    loads = set() if grounded else {(read.thread, read.site) for read in circular_reads(plain.graph, model)}
    if not loads:
        return plain.answer(), plain
    try:
        exact = search_in(_guessing(program, loads, _all_values(program)))
        return exact.answer(), exact
    except UnsupportedError as error:
        cause = str(error)
    values = _likely_values(program)
    answer = search_in(_guessing(program, loads, values)).answer()
    answer = answer if answer.witness else plain.answer()
    if answer.witness:
        return answer, None
    method, bound = by("thin air", answer.method, cause), {**(answer.bound or {}), "guesses": len(values)}
    return answer._replace(verdict="bounded", method=method, bound=bound), plain


def _guessing(program: Program, loads: set[tuple[int, int]], values: Sequence[Value]) -> Program:
    """`loads` are threads and sites."""
    threads = tuple(
        thread._replace(code=ops.Code(_with_guesses(thread.code, {s for t, s in loads if t == n}, values)))
        for n, thread in enumerate(program.threads)
    )
    return program._replace(threads=threads)


def _with_guesses(code: ops.Code, sites: set[int], values: Sequence[Value]) -> Iterator[ops.Op]:
    guess: Expr = values[0]
    for n, value in enumerate(values[1:], 1):
        guess = Apply("?:", (Apply("==", (_GUESS, n)), value, guess))
    for op in code.ops:
        yield op
        if isinstance(op, ops.Load | ops.Update) and op.site in sites:
            yield ops.Choose(_GUESS, 0, len(values) - 1)
            yield ops.Assume(Apply("==", (op.target, guess)), ops.WRONG_GUESS)
            # r ^ r is 0, but keeps the dependency.
            yield ops.Assign(op.target, Apply("+", (guess, Apply("^", (op.target, op.target)))))


def _all_values(program: Program) -> list[Value]:
    from axiomatic.explorers.system import System
    from axiomatic.explorers.threads import Watch
    from axiomatic.explorers.values import guessable

    system = System(program, [Watch()] * len(program.threads))
    domains = enumerate(guessable(system))
    return sorted({system.cells.values[cell][n] for cell, numbers in domains for n in numbers}, key=repr)


def _likely_values(program: Program) -> list[Value]:
    """The constants of the program and its conditions, and a number that is none of them."""
    parts: list[object] = [claim.condition for claim in program.properties]
    parts += [value for variable in program.variables.values() for value in variable.initial]
    for thread in program.threads:
        parts += [*map(ops.value_of, thread.code.ops), *map(ops.condition_of, thread.code.ops)]
    for part in parts:
        parts += part.operands if isinstance(part, Apply) else ()
    numbers = {0, *(part for part in parts if isinstance(part, int))}
    return sorted({*numbers, min(set(range(len(numbers) + 1)) - numbers)})

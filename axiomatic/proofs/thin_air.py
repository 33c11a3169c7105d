"""Bounded search under a model that lets a value justify itself.

The engines compute a read's value from its source, so on a cycle they find one solution or a symbol.
Here the loads that may be on such a cycle guess their values, which finds all.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, Value
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.deepening import AtBound
from axiomatic.proofs.truncation import orders_dependencies
from axiomatic.proofs.value_cycles import circular_reads

_GUESS = "$guess"
_Sites = set[tuple[int, int]]  # Threads and sites.
_Question = Callable[[Program, int], AtBound]


def with_thin_air(question: _Question, program: Program, model: Model) -> Callable[[int], AtBound]:
    """The question at each loop bound, with guesses if the model needs them."""
    if facts_of(model).causal or orders_dependencies(model):
        return partial(question, program)
    return partial(_Guessing, question, program, model)


class _Guessing:
    """Where the values to guess among are not finite, it says no more than `bounded`."""

    def __init__(self, question: _Question, program: Program, model: Model, bound: int) -> None:
        self.question, self.program, self.model, self.bound = question, program, model, bound
        self.plain = question(program, bound)
        self.graph = self.plain.graph

    def answer(self) -> Conclusion:
        plain = self.plain
        loads = {(read.thread, read.site) for read in circular_reads(self.graph, self.model)}
        if not loads:
            return plain.answer()
        from axiomatic.explorers.results import UnsupportedError

        try:
            return self._guessing(loads, _all_values(self.program))
        except UnsupportedError as error:
            cause = f"out of thin air, {error}"
        values = _likely_values(self.program)
        answer = self._guessing(loads, values)
        answer = answer if answer.witness else plain.answer()
        if answer.witness:
            return answer._replace(unrolled=None)  # Neither search alone has settled the claims.
        bound = {**(answer.bound or {}), "guesses": len(values)}
        return answer._replace(verdict="bounded", method=f"{answer.method}; {cause}", bound=bound)

    def _guessing(self, loads: _Sites, values: Sequence[Value]) -> Conclusion:
        threads = tuple(
            thread._replace(
                code=ops.Code(_with_guesses(thread.code, {s for t, s in loads if t == n}, values))
            )
            for n, thread in enumerate(self.program.threads)
        )
        return self.question(self.program._replace(threads=threads), self.bound).answer()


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

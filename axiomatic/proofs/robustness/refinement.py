"""Power code read as compiled C11, so that the explorer for release/acquire can prove it robust.

A store after lwsync releases, a load that Power orders before all that follows acquires, and sync is a fence.
If the other accesses never race, Power allows no more than RA does (Lahav et al. 2016 and 2017).

The program must be robust under RA without the fences that only a successful update has. If an assumption
tests a load that does not acquire, all this must hold without the assumptions.
"""

from collections.abc import Iterator, Sequence
from itertools import permutations

from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memory import Sequential, State
from axiomatic.explorers.queries.robustness import search_robustness
from axiomatic.explorers.results import FaultError, Proved
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import READ, UPDATE, Watch
from axiomatic.program.assumptions import assumes_of, without_assumptions
from axiomatic.program.ops import WRONG_GUESS, Assign, Assume, Choose, Code, Effect, Op, Update
from axiomatic.program.program import Program, Variable
from axiomatic.proofs.robustness.segments import Segments
from axiomatic.support.scheduler import Task
from axiomatic.targets.lowering import WILL_SUCCEED
from axiomatic.targets.schemes import FENCE_CELL


def is_robust_as_causal(program: Program, threads: Sequence[Segments]) -> Task[bool]:
    plain = [_plain_accesses(thread) for thread in threads]
    # Beyond an assumption about a plain load may lie a race, behind a write that is read early.
    if any(assumes_of(thread.code, own) for thread, own in zip(program.threads, plain, strict=True)):
        program = without_assumptions(program)
        plain = [_plain_accesses(Segments(thread)) for thread in program.threads]
    if any(plain) and (yield from _may_race(program, plain)):
        return False
    causal = program.with_code(lambda code: map(_as_causal, _without_guesses(code)))
    causal = causal._replace(variables={**program.variables, FENCE_CELL.name: Variable()})
    try:
        return isinstance((yield from search_robustness(causal, "ra")), Proved)
    except FaultError:  # It is for the search under Power to report.
        return False


def _plain_accesses(thread: Segments) -> set[int]:
    """The loads that do not acquire and the stores that do not release, by their indices in the code."""
    plain = set()
    for entry, exit, order in thread.pairs:
        if not any(event.tags & {"SYNC", "LWSYNC"} for event in order.between):
            isync = any("ISYNC" in event.tags and "ctrl" in event.dependencies for event in order.between)
            dependent = order.exit.dependencies - ({"ctrl"} if "R" in order.exit.tags else set())
            plain |= {entry.pc} if "R" in order.entry and not (isync or dependent) else set()
            plain |= {exit.pc} if "W" in order.exit.tags else set()
    return plain


def _may_race(program: Program, plain: list[set[int]]) -> Task[bool]:
    """Whether under SC two threads can be about to make conflicting accesses, one of them plain."""
    system = System(program, [Watch()] * len(plain))

    def races(state: State[int, object]) -> bool:
        nodes, _, _ = state
        ready = [(node, own) for node, own in zip(nodes, plain, strict=True) if node.kind <= UPDATE]
        return any(
            a.pc in own and a.cell == b.cell and not a.kind == b.kind == READ
            for (a, own), (b, _) in permutations(ready, 2)
        )

    groups = system.symmetries(traits=[frozenset(own) for own in plain])
    explorer = Explorer(Sequential(system), symmetries=groups)
    return (yield from explorer.search(races)) is not None


def _without_guesses(code: Code) -> Iterator[Op]:
    """The monitor would take a wrong guess for a stale read. The guessed fences go, so RA allows more."""
    for op in code.ops:
        if isinstance(op, Choose) and op.target == WILL_SUCCEED:
            yield Assign(WILL_SUCCEED, 0)
        elif isinstance(op, Update):
            yield from (Assign(WILL_SUCCEED, 1), op)
        elif not (isinstance(op, Assume) and op.site == WRONG_GUESS):
            yield op


def _as_causal(op: Op) -> Op:
    if isinstance(op, Effect) and "SYNC" in op.tags:
        return Update(FENCE_CELL.name, FENCE_CELL, 0, 1, frozenset(), frozenset(), None, op.site)
    return op

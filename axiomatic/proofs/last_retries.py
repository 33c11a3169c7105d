"""A loop that retries until nobody interferes, cut down to its last two iterations.

A *retry* only reads, and what it leaves in the live registers is computed from what it read, and not from
what the retry before it left. So an execution stays one of the thread without all its retries but the last,
if that one need not have a reason to fail. The program that results has every outcome of the original.
"""

from collections.abc import Iterator
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_fewer_dependencies
from axiomatic.graphs import kernel
from axiomatic.graphs.events import DEPENDENCIES, UnrolledThread
from axiomatic.graphs.paths import Path
from axiomatic.graphs.semantics import Semantics
from axiomatic.graphs.terms import Symbol
from axiomatic.graphs.unroll import Spins, changes_memory, live_in, loops_of
from axiomatic.program import ops
from axiomatic.program.expressions import Register, apply, registers_of
from axiomatic.program.program import Program
from axiomatic.proofs.truncation import unrolling_for
from axiomatic.proofs.undefined import possible_checks
from axiomatic.targets.lock import has_lock

_RETRIED = "$retried"
_MOST_BRANCHES = 10  # In one loop, each of whose paths is followed.


class _Retry(NamedTuple):
    start: int
    end: int
    steps: list[ops.Op]  # With no branch, and with each update as the load that it is when it fails.
    lost: frozenset[str]  # The kinds of dependency that its branches gave.


def with_last_retries(program: Program, model: Model) -> Program | None:
    """None if that takes away no loop. What is unreachable in the result is unreachable in `program`."""
    if program.bytewise:
        return None
    if has_lock(program) or any(claim.quantifier == "never" for claim in program.properties):
        return None  # They see a thread between two retries.
    found = {thread.code: list(_retries(thread.code)) for thread in program.threads}
    lost = frozenset().union(*(retry.lost for retries in found.values() for retry in retries))
    if not any(found.values()):
        return None
    checks = possible_checks(program, model)
    if unrolling_for(program, model, 0, undefined=True).spins is Spins.FOLLOW:
        return None
    if not allows_fewer_dependencies(model, lost, checks):
        return None
    kept = 2 if checks else 1  # One more stands for whichever retry has a race.
    return program.with_code(lambda code: _rewritten(code, found[code], kept))


def _retries(code: ops.Code) -> Iterator[_Retry]:
    loops = loops_of(code)
    for start, end in loops.items():
        inside = code.ops[start : end + 1]
        jumps = [op for op in inside if isinstance(op, ops.Jump)]
        nested = any(start < other <= end for other in loops)
        if nested or len(jumps) > _MOST_BRANCHES or _is_entered_midway(code, start, end):
            continue
        if any(code.labels[jump.label] < start for jump in jumps):
            continue
        if any(isinstance(op, ops.StoreConditional) for op in inside):
            continue  # Its ways depend on a reservation, which may be from before the loop.
        ways = list(_Ways(code, start, end).back())
        if len(ways) == 1 and ways[0] and _forgets(ways[0], live_in(code)[start]):
            # In C, a branch also has a part in the dependencies of what is assigned under it.
            picks = [name for name in DEPENDENCIES if "pick" in name and any(jump.scope for jump in jumps)]
            yield _Retry(start, end, ways[0], frozenset({"ctrl", "pick-ctrl", *picks}))


def _is_entered_midway(code: ops.Code, start: int, end: int) -> bool:
    outside = (*code.ops[:start], *code.ops[end + 1 :])
    return any(isinstance(op, ops.Jump) and start < code.labels[op.label] <= end for op in outside)


class _Ways:
    """Runs one iteration of a loop that has none inside it, from any values of the registers."""

    def __init__(self, code: ops.Code, start: int, end: int) -> None:
        self.code, self.start, self.end = code, start, end
        self.run = UnrolledThread()
        self.semantics = Semantics(self.run, 0)

    def back(self) -> Iterator[list[ops.Op] | None]:
        """The steps of each way back to the start. None for one that does more than read."""
        parts = (ops.address_of, ops.value_of, ops.condition_of)
        used = {r for op in self.code.ops for part in parts for r in registers_of(part(op))}
        anything = Path(self.run.terms, {register: Symbol("read", None) for register in used})
        for taken, path in self._from(self.start + 1, anything, []):
            events = [event for event in self.run.events if path.before >> event.index & 1]
            writes = any(changes_memory(event, path) for event in events)
            idle = events and not writes and kernel.has_whole_sections(events) and all(map(_is_plain, taken))
            yield [step for op in taken if (step := _unconditional(op))] if idle else None

    def _from(self, pc: int, path: Path | None, taken: list[ops.Op]) -> Iterator[tuple[list[ops.Op], Path]]:
        while path and self.start < pc <= self.end:
            op, pc = self.code.ops[pc], pc + 1
            taken = [*taken, op]
            if isinstance(op, ops.Jump) and self.code.labels[op.label] != pc:
                test = self.semantics.test(op.condition, path)
                yield from self._from(self.code.labels[op.label], path.given(test), taken)
                path = path.given(self.run.terms.apply("!", test))
            elif step := self.semantics.steps.get(type(op)):
                step(op, path)
        if path and pc == self.start:
            yield taken, path


def _is_plain(op: ops.Op) -> bool:
    if isinstance(op, ops.Effect):
        return op.address is None and op.value is None
    if isinstance(op, ops.Mark):
        return op == ops.BODY
    return not (isinstance(op, ops.Assert) or (isinstance(op, ops.Load) and op.reserves))


def _unconditional(op: ops.Op) -> ops.Op | None:
    if isinstance(op, ops.Update):
        return ops.Load(op.target, op.address, op.failure_tags, op.site, op.bits)
    return op if isinstance(op, ops.Assign | ops.Choose | ops.Load | ops.Effect) else None


def _forgets(steps: list[ops.Op], live: frozenset[Register]) -> bool:
    """Whether all retries have the same addresses, and change a live register, but not by an earlier one."""
    changed = {target for op in steps if (target := ops.target_of(op))}
    stale, varying = set(changed), set(changed)
    for op in steps:
        if not varying.isdisjoint(registers_of(ops.address_of(op))):
            return False
        if target := ops.target_of(op):
            operands = set(registers_of(ops.value_of(op)))
            is_stale, varies = operands & stale, operands & varying or not isinstance(op, ops.Assign)
            stale = stale | {target} if is_stale else stale - {target}
            varying = varying | {target} if varies else varying - {target}
    return live.isdisjoint(stale) and not live.isdisjoint(changed)


def _rewritten(code: ops.Code, retries: list[_Retry], kept: int) -> Iterator[ops.Op]:
    for pc, op in enumerate(code.ops):
        retry = next((retry for retry in retries if retry.start <= pc <= retry.end), None)
        if retry and isinstance(op, ops.Jump) and code.labels[op.label] == retry.start:
            # The branch stays for its dependency. A thread that would go round again halts.
            yield from (op._replace(label=f"{_RETRIED} {pc}"), ops.Label(f"{_RETRIED} {pc}"))
            yield ops.Assume(apply("!", op.condition), op.site)
        elif not (retry and op == ops.BODY):
            yield op
        if retry and pc == retry.start:
            label, site = f"{_RETRIED} {pc}", ops.site_of(code.ops[retry.end]) or 0
            for _ in range(kept):
                yield from (ops.Choose(_RETRIED, 0, 1), ops.Jump(apply("!", _RETRIED), label, site))
                yield from retry.steps
            yield ops.Label(label)

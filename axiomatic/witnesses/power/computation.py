"""Schedules a Power execution as a computation in normal form, with SAT.

The solver picks a fetch order, and a part for each move. Together they order all the moves.
"""

from collections.abc import Iterator
from itertools import combinations, pairwise

from axiomatic.engines.sat.circuit import Circuit
from axiomatic.engines.sat.gates import Formula
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Relation, some
from axiomatic.support.clock import tick
from axiomatic.witnesses.power.machine import STAGES, Computation, Instructions, Machine, Move, travels
from axiomatic.witnesses.witness import Step, Witness


def computation(execution: Witness, most: int) -> Computation | None:
    """One of the least degree, if that is at most `most`. The machine has accepted it."""
    code = Instructions(execution)
    schedule, parts = _Schedule(code, most), None
    while fewer := schedule.solve(len(parts) - 1 if parts else most):
        parts = fewer
    if parts is None:
        return None
    for move in reversed([move for part in parts for move in part if move.to]):
        tick()
        without = [[other for other in part if other != move] for part in parts]
        if Machine(code).accepts([other for part in without for other in part]):
            parts = without
    found = Computation(execution, parts)
    assert found.is_normal() and Machine(code).accepts([move for part in parts for move in part])
    return found


class _Schedule:
    def __init__(self, code: Instructions, degree: int) -> None:
        self.code, self.degree, self.formula = code, degree, Formula()
        self.moves = [move for step in code.all for move in self._moves(step)]
        # Whether a move comes after each part. One that comes after all of them never happens.
        self.after = {move: [self.formula.input() for _ in range(degree)] for move in self.moves}
        self.fetch = self._fetch_order()
        self._before: dict[tuple[Move, Move], Bit] = {}
        for move, after in self.after.items():
            for sooner, later in pairwise(after):
                self.formula.require(sooner | ~later)
            self.formula.require(TRUE if move.to else ~after[-1])
            tick()
            for rule in self._rules(move):
                self.formula.require(rule, [after[-1].variable])

    def solve(self, degree: int) -> list[list[Move]] | None:
        if degree == 0:
            return None
        for after in self.after.values():
            self.formula.require(~after[degree - 1] | after[-1])
        if not self.formula.solve():
            return None
        holds = self.formula.holds
        parts: list[list[Move]] = [[] for _ in range(self.degree + 1)]
        for step in sorted(
            self.code.all, key=lambda x: sum(holds(self.fetch[y, x]) for y in self.code.all if y != x)
        ):
            parts[0].append(Move("fetch", step))
            for move in self._moves(step):
                parts[sum(map(holds, self.after[move]))].append(move)
        return [part for part in parts[:-1] if part]

    def _moves(self, step: Step) -> list[Move]:
        others = [thread for thread in self.code.threads if thread != step.thread and travels(step)]
        loads = [Move("load", step)] if step.kind == "R" else []
        return [*loads, Move("commit", step), *(Move("propagate", step, thread) for thread in others)]

    def _fetch_order(self) -> dict[tuple[Step, Step], Bit]:
        fetch: dict[tuple[Step, Step], Bit] = {}
        for x, y in combinations(self.code.all, 2):
            tick()
            fetch[x, y] = TRUE if x.thread == y.thread else self.formula.input()
            fetch[y, x] = ~fetch[x, y]
        events = {step: event for event, step in self.code.execution.steps.items()}
        order: Relation = {}
        for (x, y), bit in fetch.items():
            if bit:
                order.setdefault(events[x], {})[events[y]] = bit
        self.formula.require(~Circuit(self.formula).cyclic(order, {}))
        return fetch

    def before(self, a: Move, b: Move) -> Bit:
        if (a, b) not in self._before:
            tick()
            pairs = list(zip(self.after[a], self.after[b], strict=True))
            sooner, later = some(~x & y for x, y in pairs), some(x & ~y for x, y in pairs)
            in_stages = TRUE if STAGES.index(a.stage) < STAGES.index(b.stage) else FALSE
            self._before[a, b] = sooner | (~later & self.fetch.get((a.step, b.step), in_stages))
        return self._before[a, b]

    def _rules(self, move: Move) -> Iterator[Bit]:
        """What must hold if the move happens."""
        code, (stage, step, to) = self.code, move
        thread, needed = to or step.thread, []
        if stage == "load":
            source = code.source[step]
            needed += [Move("load", read) for read in code.address[step]]
            if source.thread == thread:  # It may be read early, once its address and value are known.
                needed += [Move("load", read) for read in (*code.address[source], *code.data[source])]
            elif source.thread:
                needed.append(_arrival(source, thread))
            for barrier in code.barriers_before(step):
                needed += [
                    _arrival(barrier, t) for t in (code.threads if "SYNC" in barrier.tags else [thread])
                ]
            yield from (self.before(move, _arrival(later, thread)) for later in self._overwriting(source))
        elif stage == "commit":
            needed += [Move("load", step)] if step.kind == "R" else []
            needed += [Move("commit", other) for other in code.commit_waits_for(step)]
        else:
            needed.append(Move("commit", step))
            if step.kind == "W":
                needed += [_arrival(barrier, thread) for barrier in code.barriers_before(step)]
            else:
                yield from self._cumulativity(move)
        if step.kind == "W":
            yield from (self.before(move, _arrival(later, thread)) for later in self._overwriting(step))
        yield from (self.before(other, move) for other in needed)

    def _cumulativity(self, move: Move) -> Iterator[Bit]:
        """A barrier follows the stores that reached its thread before it, or co-later ones."""
        barrier = move.step
        for store in (step for step in self.code.all if step.kind == "W"):
            seen = self.before(_arrival(store, barrier.thread), Move("commit", barrier))
            yield ~seen | some(
                self.before(_arrival(w, move.to), move) for w in (store, *self._overwriting(store))
            )

    def _overwriting(self, store: Step) -> list[Step]:
        return [step for step in self.code.all if (store, step) in self.code.co]


def _arrival(step: Step, thread: str | None) -> Move:
    return Move("commit", step) if thread == step.thread else Move("propagate", step, thread)

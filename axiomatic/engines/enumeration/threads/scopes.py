"""How far a control dependency reaches in a C function, for a model of the source, not of machine code.

It ends where the two ways from its branch meet again. It *lasts* only if no compiler could move a later store
above the branch: if one of the ways never gets there, or if the branch decides whether a wait goes on.

A wait is a loop without a counter that makes a marked read, itself or in a function that it calls by name.
Values that only justify each other are not considered.
"""

from collections.abc import Callable
from functools import cache, partial

from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Register, registers_of
from axiomatic.program.flow import successors
from axiomatic.support.digraphs import reached

_BOTH_WAYS = 0b11


class Scopes:
    """A loop reaches from its label to the last jump there, its *latch*. `function` gives a callee's code."""

    def __init__(self, code: ops.Code, function: Callable[[int], ops.Code]) -> None:
        self.code, self.function, self.ruled_out = code, function, _ruled_out(code)
        jumps = ((pc, code.labels[op.label]) for pc, op in enumerate(code.ops) if isinstance(op, ops.Jump))
        self.latches = {head: pc for pc, head in jumps if head <= pc}
        for head in sorted(self.latches, reverse=True):  # By goto, loops can overlap. Now they nest.
            inner = (latch for other, latch in self.latches.items() if head <= other <= self.latches[head])
            self.latches[head] = max(inner)
        self.end, self.meeting, self.waits = cache(self._end), cache(self._meeting), cache(self._waits)

    def _end(self, jump: int) -> int | None:
        """The index at which the ways from a branch meet. None if the dependency lasts."""
        if self.ruled_out.intersection(successors(self.code, jump)):  # A compiler leaves out the test.
            return jump + 1
        end, furthest = self.meeting(jump)
        left = (head for head, latch in self.latches.items() if head < jump <= latch < furthest)
        return None if any(map(self.waits, left)) else end

    def _meeting(self, jump: int) -> tuple[int | None, int]:
        """Where the ways meet, if they do, and how far they have to be followed to tell."""
        frontier: dict[int, int] = {}  # For each index, the set of the ways that come there.
        for way, first in enumerate(successors(self.code, jump)):
            for pc in self._forwards(jump, first):
                frontier[pc] = frontier.get(pc, 0) | 1 << way
        while len(frontier) > 1:
            ways = frontier.pop(pc := min(frontier))
            for following in self._next(pc):
                for onward in self._forwards(pc, following):
                    frontier[onward] = frontier.get(onward, 0) | ways
        end, ways = frontier.popitem() if frontier else (len(self.code.ops), 0)
        return end if ways == _BOTH_WAYS else None, end

    def _next(self, pc: int) -> tuple[int, ...]:
        if isinstance(self.code.ops[pc], ops.Return):
            return (len(self.code.ops),)
        following = () if pc in self.ruled_out else successors(self.code, pc)
        return tuple(other for other in following if other not in self.ruled_out)

    def _forwards(self, pc: int, following: int) -> set[int]:
        """Where an edge leads beyond `pc`. A backward one leads to its latch, and from there to each exit."""
        if following > pc:
            return {following}
        if (latch := self.latches[following]) > pc:
            return {latch}
        exits = (to for _, to in self._exits(following))
        return {onward for to in exits for onward in self._forwards(pc, to)}

    def _exits(self, head: int) -> list[tuple[int, int]]:
        body = range(head, self.latches[head] + 1)
        return [(pc, to) for pc in body for to in self._next(pc) if to not in body]

    def _waits(self, head: int) -> bool:
        """Whether only other threads can end the loop. One that counts may be unrolled, or computed away."""
        body = range(head, self.latches[head] + 1)
        arms = {pc: range(pc + 1, self.meeting(pc)[1]) for pc in body if len(successors(self.code, pc)) > 1}
        inner = {pc: arm for pc, arm in arms.items() if arm.stop < body.stop}

        def causes(pc: int) -> list[int]:
            return self._operands(pc, body) + [branch for branch, arm in inner.items() if pc in arm]

        tests = [reached(causes, [pc]) for pc in arms if pc not in inner]
        counts = any(self._feeds_itself(pc, body) for test in tests for pc in test)
        return not counts and all(any(self._looks(self.code.ops[pc]) for pc in test) for test in tests)

    def _operands(self, pc: int, body: range) -> list[int]:
        """The operations of a loop whose results this assignment or branch uses."""
        op = self.code.ops[pc]
        if not isinstance(op, ops.Assign | ops.Jump):
            return []
        used = set(registers_of(op.value if isinstance(op, ops.Assign) else op.condition))
        return [other for other in body if not used.isdisjoint(_results(self.code.ops[other]))]

    def _feeds_itself(self, pc: int, body: range) -> bool:
        """As a counter does. To select between the old value and a new one is not to count."""
        value = ops.value_of(self.code.ops[pc])
        computes = isinstance(value, Apply) and value.operator != "select"
        return computes and pc in reached(partial(self._operands, body=body), self._operands(pc, body))

    def _looks(self, op: ops.Op) -> bool:
        """Whether it may see what another thread writes meanwhile."""
        return any(map(_is_marked_read, reached(self._body, [op])))

    def _body(self, op: ops.Op) -> tuple[ops.Op, ...]:
        return self.function(op.callee).ops if isinstance(op, ops.Call) and isinstance(op.callee, int) else ()


def _ruled_out(code: ops.Code) -> set[int]:
    """The operations that lead, with no effect, to a place that the program says is unreachable."""
    found = set[int]()
    for pc, op in reversed(list(enumerate(code.ops))):
        leads = isinstance(op, ops.Label | ops.Jump | ops.Assign) and found.issuperset(successors(code, pc))
        if leads or (isinstance(op, ops.Assert) and op.fault == ops.UNREACHABLE):
            found.add(pc)
    return found


def _results(op: ops.Op) -> set[Register]:
    return set(op.targets) if isinstance(op, ops.Call) else set(filter(None, [ops.target_of(op)]))


def _is_marked_read(op: ops.Op) -> bool:
    return isinstance(op, ops.Update) or (isinstance(op, ops.Load) and "NA" not in op.tags)

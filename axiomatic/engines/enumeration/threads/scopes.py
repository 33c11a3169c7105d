"""How far a control dependency reaches in a C function, for a model of the source, not of machine code.

It ends where the branches meet again. But it lasts if one of them may never get there, as at the exit of a
loop: no compiler can move a later store above that.
"""

from collections.abc import Callable
from functools import cache

from axiomatic.program import ops
from axiomatic.program.flow import successors


class Scopes:
    """`callee` gives the code at an address, if that is a function's."""

    def __init__(self, callee: Callable[[int], ops.Code | None]) -> None:
        self.callee, self.end = callee, cache(self._end)
        self._stopping: dict[int, bool] = {}

    def _end(self, code: ops.Code, jump: int) -> int | None:
        """The index of the jump's immediate post-dominator. None if the dependency lasts."""
        frontier = {jump}
        while len(frontier) > 1 or jump in frontier:
            pc = min(frontier)
            op = code.ops[pc]
            if self._may_stop(code, pc) or (isinstance(op, ops.Assert) and op.condition == 0):
                return None
            frontier.remove(pc)
            frontier.update((len(code.ops),) if isinstance(op, ops.Return) else successors(code, pc))
        return min(frontier)

    def _may_stop(self, code: ops.Code, pc: int) -> bool:
        match op := code.ops[pc]:
            case ops.Jump():
                return code.labels[op.label] <= pc
            case ops.Assume():
                return op.site != ops.WRONG_GUESS
            case ops.Request():
                return op.service in ("exit", "halt", "futile", "waiting")
            case ops.Call():
                return not isinstance(op.callee, int) or self._function_may_stop(op.callee)
        return False

    def _function_may_stop(self, address: int) -> bool:
        if address not in self._stopping:
            self._stopping[address] = True  # If it calls itself.
            if code := self.callee(address):
                self._stopping[address] = any(self._may_stop(code, pc) for pc in range(len(code.ops)))
        return self._stopping[address]

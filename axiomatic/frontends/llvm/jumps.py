"""Removes the jumps and labels that blocks leave behind. A test stays, since later events depend on it."""

from axiomatic.frontends.llvm.arithmetic import negate, truth
from axiomatic.program.ops import Jump, Label, Op


def tidy(ops: list[Op]) -> list[Op]:
    kept: list[Op] = []
    wanted = {op.label for op in ops if isinstance(op, Jump)}
    for op in ops:
        if isinstance(op, Label):
            if op.name not in wanted:
                continue
            _fall_through(kept, op.name)
        elif isinstance(op, Jump) and op.condition == 0:
            continue
        kept.append(op)
    wanted = {op.label for op in kept if isinstance(op, Jump)}
    return [
        op._replace(condition=truth(op.condition)) if isinstance(op, Jump) else op
        for op in kept
        if not isinstance(op, Label) or op.name in wanted
    ]


def _fall_through(ops: list[Op], label: str) -> None:
    """Rewrites the jumps just before a label."""
    if not ops or not isinstance(last := ops[-1], Jump) or last.condition != 1:
        return
    if last.label == label:
        ops.pop()
    elif len(ops) > 1 and isinstance(test := ops[-2], Jump) and test.label == label:
        condition = negate(test.condition)
        ops[-2:] = [last._replace(condition=condition)] if condition != 0 else []

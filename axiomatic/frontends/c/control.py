"""How far a control dependency reaches when return, break, continue or goto leaves its statement."""

from axiomatic.program.ops import Code, Jump, Label
from axiomatic.support.clock import tick


def widen_scopes(code: Code) -> Code:
    """Each dependency ends where the ways from its branch meet again. So what follows `if (r) return;`
    depends on r, as it would in the arm of `if (!r)`.
    """
    ops = list(code.ops)
    for index, op in enumerate(code.ops):
        if isinstance(op, Jump) and op.scope and op.condition != 1:
            end = code.ops[_post_dominator(code, index, code.labels[op.scope])]
            assert isinstance(end, Label)
            ops[index] = op._replace(scope=end.name)
    return Code(ops)


def _post_dominator(code: Code, branch: int, end: int) -> int:
    """The first label from `end` on that no way from `branch` jumps over."""
    tick()
    seen, pending = set(), [branch]
    while pending:
        index = pending.pop()
        if index > end:
            pending.append(end)
            end = index
        elif index < end and index not in seen:
            seen.add(index)
            op = code.ops[index]
            if isinstance(op, Jump):
                pending.append(code.labels[op.label])
            if not (isinstance(op, Jump) and op.condition == 1):
                pending.append(index + 1)
    return end

"""What a model says, apart from how it says it: its names, its comments and the order of its checks."""

from collections.abc import Hashable, Iterable
from functools import cache

from axiomatic.cat import nodes
from axiomatic.cat.model import DATA_RACE, UNDEFINED, Axiom, Model
from axiomatic.cat.nodes import Node

_numbers: dict[Hashable, int] = {}


def sets_used(model: Model) -> frozenset[str]:
    """The primitives that its verdicts depend on. One that only a flag mentions is not among them."""
    used: frozenset[str] | None = model.cache.get(sets_used)
    if used is None:
        roots = [*(check.relation for check in (*model.axioms, *_undefined(model))), *model.choices]
        reached = nodes.descendants(roots)
        used = model.cache[sets_used] = frozenset(n.detail for n in reached if n.operator == "primitive")
    return used


def same_content(a: Model, b: Model) -> bool:
    """If so, the two allow the same executions, and give the same ones undefined behaviour."""
    return sets_used(a) == sets_used(b) and _content(a) == _content(b)


def _undefined(model: Model) -> list[Axiom]:
    return [check for flag, check in model.flags if flag in (UNDEFINED, DATA_RACE)]


def _content(model: Model) -> Hashable:
    return _checks(model.axioms), _checks(_undefined(model)), tuple(model.choices), model.ordered


def _checks(checks: Iterable[Axiom]) -> Hashable:
    return frozenset((check.test, check.negated, _number(check.relation, ())) for check in checks)


@cache
def _number(r: Node, bound: tuple[Node, ...]) -> int:
    """Equal for nodes that differ only in the variables of `let rec`, or in the order of `|` and `&`."""
    detail = bound.index(r) if r in bound else r if r.operator == "variable" else r.detail
    if r.operator == "fixpoint":
        bound, detail = bound + r.detail[0], None
    operands = nodes.alternatives(r) if r.operator == "union" else r.operands
    numbers = [_number(operand, bound if operand.free else ()) for operand in operands]
    commutes = r.operator in ("union", "intersection")
    key = r.operator, detail, frozenset(numbers) if commutes else tuple(numbers)
    return _numbers.setdefault(key, len(_numbers))

"""What a model says, apart from how it says it: its names, its comments and the order of its checks."""

from collections.abc import Hashable, Sequence
from functools import cache, lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.model import Axiom, Model
from axiomatic.cat.nodes import Node
from axiomatic.graphs.events import DEPENDENCIES, REGISTER_RELATIONS, REGISTER_SETS

_numbers: dict[Hashable, int] = {}


@lru_cache(maxsize=256)
def sets_used(model: Model) -> frozenset[str]:
    """The primitives that its verdicts depend on. One that only a flag mentions is not among them."""
    return _primitives(model, model.undefined)


@lru_cache(maxsize=256)
def primitives_of(model: Model) -> frozenset[str]:
    """Those that its flags mention too."""
    return _primitives(model, [check for _, check in model.flags])


def _primitives(model: Model, flags: Sequence[Axiom]) -> frozenset[str]:
    roots = [*(check.relation for check in (*model.axioms, *flags)), *model.choices]
    return frozenset(node.detail for node in nodes.descendants(roots) if node.operator == "primitive")


def sees_dependencies(model: Model) -> bool:
    return not sets_used(model).isdisjoint(DEPENDENCIES)


@lru_cache(maxsize=256)
def sees_registers(model: Model) -> bool:
    """Whether it asks for register and branch events."""
    return not primitives_of(model.whole).isdisjoint((*REGISTER_SETS, *REGISTER_RELATIONS))


def runs_in_turn(model: Model) -> bool:
    """Whether it judges instructions, so that a C operator's operands are compiled to run left to right."""
    return model.computes_dependencies and sees_registers(model)


def same_content(a: Model, b: Model) -> bool:
    """If so, the two allow the same executions, and give the same ones undefined behaviour."""
    if (a.choices, a.ordered) != (b.choices, b.ordered):
        return False
    return _same_checks(a.axioms, b.axioms) and _same_checks(a.undefined, b.undefined)


def _same_checks(a: Sequence[Axiom], b: Sequence[Axiom]) -> bool:
    return a == b or _checks(a) == _checks(b)


def _checks(checks: Sequence[Axiom]) -> Hashable:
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

"""The cheapest set of fences that meets every clause, by MaxSAT."""

from collections.abc import Mapping, Sequence

from axiomatic.engines.sat.solver import cheapest
from axiomatic.questions.fence.candidates import Addition
from axiomatic.questions.fence.counterexamples import Clause


def hitting_set(clauses: Sequence[Clause], penalties: Mapping[Addition, int]) -> frozenset[Addition] | None:
    """Fences go inside expressions only if no set of statements will do. `penalties` break ties."""
    named = sorted({addition for clause in clauses for addition in clause.add})
    between = [addition for addition in named if not addition.slot.inner]
    found = _among(between, clauses, penalties)
    return _among(named, clauses, penalties) if found is None and between != named else found


def _among(
    additions: list[Addition], clauses: Sequence[Clause], penalties: Mapping[Addition, int]
) -> frozenset[Addition] | None:
    number = {addition: n for n, addition in enumerate(additions, 1)}
    hard = (
        sorted([number[a] for a in add if a in number] + [-number[a] for a in drop])
        for add, drop in clauses
        if drop <= number.keys()
    )
    penalty = {addition: addition.penalty + penalties.get(addition, 0) for addition in additions}
    unit = 1 + sum(penalty.values())
    true = cheapest(hard, {n: a.kind.cost * unit + penalty[a] for a, n in number.items()})
    return None if true is None else frozenset(additions[n - 1] for n in true)

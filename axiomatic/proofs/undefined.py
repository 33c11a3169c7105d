"""Undefined behaviour: a fault in the program, or a race as its model defines one."""

from functools import lru_cache, partial
from typing import NamedTuple

from axiomatic.cat.model import Axiom, Model
from axiomatic.cat.patterns import PAIRED, Summary
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import FALSE, MAYBE, TRUE, Bit, some
from axiomatic.program import ops
from axiomatic.program.program import Program
from axiomatic.support.errors import Span
from axiomatic.witnesses.witness import Step, Witness

_INITIAL_WRITE = frozenset({"M", "W", "IW"})


class Undefined(NamedTuple):
    violation: ops.Violation
    message: str
    spans: tuple[Span, ...]  # Where the fault is, or the two accesses.


def possible_checks(program: Program, model: Model) -> list[Axiom]:
    """The model's checks for undefined behaviour that this program's kinds of event could fail."""
    if not model.undefined:
        return []
    return _possible_among(model, frozenset().union(*(_kinds(thread.code) for thread in program.threads)))


@lru_cache(maxsize=4096)
def _kinds(code: ops.Code) -> frozenset[ops.Tags]:
    outcomes = {events for op in code.ops for events in ops.outcomes(op)}
    return frozenset(
        tags | {PAIRED} if n + 1 < len(events) else tags
        for events in outcomes
        for n, tags in enumerate(events)
    )


@lru_cache(maxsize=256)
def _possible_among(model: Model, kinds: frozenset[ops.Tags]) -> list[Axiom]:
    summary = Summary([partial(_is_in, tags) for tags in (_INITIAL_WRITE, *kinds)])
    return [check for check in model.undefined if not check.asks_for_an_edge or summary.value(check.relation)]


def _is_in(tags: ops.Tags, name: str) -> Bit:
    return TRUE if name in tags else MAYBE if name in ("FW", "rmw") else FALSE


def is_undefined(model: Model, evaluator: Evaluated) -> Bit:
    """The goal of a search for a race."""
    return some(map(evaluator.holds, model.undefined))


def racing(witness: Witness) -> tuple[Axiom, tuple[Step, ...]]:
    """The check that a witness fails and, if it names them, the two events."""
    check = next(filter(witness.evaluator.holds, witness.model.undefined))
    pairs = witness.edges(witness.evaluator.value(check.relation)) if check.asks_for_an_edge else []
    return check, tuple(sorted(set(pairs[0]))) if pairs else ()


def race_in(witness: Witness) -> Undefined:
    check, steps = racing(witness)
    spans = tuple(step.span for step in steps if step.span)
    if len(steps) == 2 and steps[0].location and steps[0].location == steps[1].location:
        return Undefined("race", f"a data race on {steps[0].location}", spans)
    return Undefined("race", f"the model's check {check.name} fails", spans)

"""Implicit hitting sets: try the cheapest fences and orders that stop the bad executions so far.

Every repair must stop those executions, so the first set that passes the check is a cheapest one.
"""

from collections.abc import Mapping
from typing import Literal, TypeAlias

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, Verdict, unknown
from axiomatic.questions.check import check
from axiomatic.questions.fence.candidates import Addition, Candidate, editor_for
from axiomatic.questions.fence.counterexamples import Clause, Counterexample, Offer
from axiomatic.questions.fence.flushes import CrashCounterexample, needless_flushes
from axiomatic.questions.fence.judge import Judge
from axiomatic.questions.fence.kinds import persistent_kinds
from axiomatic.questions.fence.raising import failure_rules, stronger_orders
from axiomatic.questions.fence.results import Repair
from axiomatic.questions.robust import robust
from axiomatic.questions.sizes import of_any_sizes
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import InputError
from axiomatic.targets.families import architecture_of, is_neutral
from axiomatic.targets.profiles import profile_of
from axiomatic.targets.schemes import FENCE_CELL, HIDDEN
from axiomatic.witnesses.explanations import Obstacle
from axiomatic.witnesses.rejection import Rejection

Aim: TypeAlias = Literal["robustness", "safety"]


@of_any_sizes()
def fence(
    program: Program,
    model: Model,
    options: Options,
    aim: Aim,
    costs: Mapping[str, int] | None = None,
    against: Model | None = None,
    strengthen: bool = True,
) -> Repair:
    persistent = aim == "safety" and program.asks_about_crashes

    def decide(fenced: Program, options: Options) -> Conclusion:
        return check(fenced, model, options) if aim == "safety" else robust(fenced, model, options, against)

    try:
        judge = Judge([decide], options)
        start = unchanged(program, model, fences=True, orders=strengthen and not persistent)
        if persistent:
            offer = Offer(persistent_kinds(program, model, costs or {}))
        else:
            offer = Offer(start.kinds(costs or {}), stronger_orders(start, costs or {}) if strengthen else ())
        answer, candidate, bad = cheapest(start, offer, judge, persistent)
        if bad:
            judge.confirm(candidate)
    except LimitError as limit:
        return Repair(unknown(program, model, limit))
    if bad:
        assert answer.witness
        race = answer.violation == "race" or bad.apart is not None
        obstacle = Obstacle(answer.witness, answer.explanation, race, program.asks_about_crashes)
        return Repair(
            answer._replace(program=program, verdict="impossible", refutes=True, explanation=obstacle)
        )
    verdict: Verdict = "repaired" if answer.verdict in ("robust", "unreachable") else answer.verdict
    needless = needless_flushes(candidate, options) if persistent and verdict == "repaired" else ()
    answer = answer._replace(program=program, verdict=verdict)
    return Repair(answer, None if verdict == "unknown" else candidate, needless)


def unchanged(program: Program, model: Model, fences: bool, orders: bool) -> Candidate:
    editor = editor_for(program, fences, orders)
    if program.image:
        from axiomatic.questions.fence.compiled import CompiledCandidate

        return CompiledCandidate(editor, model)
    return Candidate(editor, model)


def cheapest(
    candidate: Candidate, offer: Offer, judge: Judge, persistent: bool = False
) -> tuple[Conclusion, Candidate, Counterexample | None]:
    """The first candidate without a counterexample. If nothing on offer helps, the last with its own."""
    known: list[Counterexample] = []
    clauses = [Clause(add, frozenset({needy})) for needy, add in failure_rules(candidate, offer.orders)]
    last: tuple[Conclusion, Candidate] | None = None  # The last that was refuted.
    while True:
        try:
            answer = judge.answer(candidate)
        except InputError:
            if not (refused := candidate.refused_orders()):
                raise
            clauses += [Clause(frozenset(), frozenset({addition})) for addition in refused]
            chosen = _next_choice(None, known, clauses)
        else:
            if not answer.witness:
                return answer, candidate, None
            last = answer, candidate
            crash = CrashCounterexample(answer, candidate, offer.kinds) if persistent else None
            known.append(crash or _counterexample(answer, candidate, offer))
            chosen = _next_choice(candidate.additions, known, clauses)
        if chosen is None:
            assert last
            return *last, known[-1]
        candidate = candidate.adding(chosen)


def _counterexample(answer: Conclusion, candidate: Candidate, offer: Offer) -> Counterexample:
    if answer.program.image:
        from axiomatic.questions.fence.compiled import CompiledCounterexample

        return CompiledCounterexample(answer, candidate, offer, _blamed(answer, candidate))
    return Counterexample(answer, candidate, offer, _blamed(answer, candidate))


def _next_choice(
    refuted: frozenset[Addition] | None, known: list[Counterexample], clauses: list[Clause]
) -> frozenset[Addition] | None:
    """Executions that are already known refute many sets, at far less cost than a new search."""
    from axiomatic.questions.fence.hitting import hitting_set

    penalties: dict[Addition, int] = {}
    for addition, penalty in (pair for bad in known for pair in bad.penalties.items()):
        penalties[addition] = min(penalty, penalties.get(addition, penalty))
    chosen = hitting_set(clauses, penalties) if refuted is None else refuted
    while chosen is not None and (
        clause := next(filter(None, (bad.clause(chosen) for bad in known[::-1])), None)
    ):
        clauses.append(clause)
        chosen = hitting_set(clauses, penalties)
    return chosen


def _blamed(answer: Conclusion, candidate: Candidate) -> list[Addition]:
    """A fence can itself cause a violation: as a hidden update on the cycle, or in the other model's eyes."""
    violation = answer.explanation
    if not isinstance(violation, Rejection):
        return []
    additions, against_sc = list(candidate.additions), profile_of(violation.against).sequential
    if any(kind.tag == HIDDEN for _, kind in additions):
        on_cycle = (step.location for step, _, _ in violation.cycle)
        if not against_sc or violation.needs_completion or FENCE_CELL.name in on_cycle:
            return additions
    if against_sc:
        return []
    if is_neutral(violation.against):
        return additions
    fences = architecture_of(violation.against).scheme.fences
    return [addition for addition in additions if addition.slot.site >= 0 or fences.get(addition.kind.key)]

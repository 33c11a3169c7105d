"""The enumeration against the table, the other searches, and itself without its shortcuts."""

from collections import Counter
from contextlib import contextmanager
from itertools import islice
from unittest.mock import patch

import pytest

import axiomatic
from axiomatic.engines.enumeration import search as searching
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.table.search import Table
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.loading import model_named
from axiomatic.program import ops
from axiomatic.proofs.answers import without_conditions
from axiomatic.proofs.undefined import is_undefined
from axiomatic.support.clock import LimitError, TimeLimit
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.runs.rerun import rerun
from axiomatic.witnesses.witness import Witness
from helpers import generator, synchronising
from helpers.sampling import give_up, random_cases

MODELS = ["rc11", "sc", "tso", "pso", "ra", "sra", "wra"]
_MOST_CANDIDATES, _MOST_LISTED, _SECONDS = 100_000, 400, 0.5
_BOUND = 3

pytestmark = pytest.mark.usefixtures("limits_in_processor_time")


class Case:
    def __init__(self, random, name, loops=False):
        self.text = synchronising.model_text(random) if name == "random" else ""
        self.model = axiomatic.parse_model(self.text) if self.text else model_named(name)
        while True:
            if not self.text and not loops and random.random() < 0.25:
                text, _ = generator.ax_program(random)
            else:
                text = synchronising.program_text(random, name == "rc11", loops, random.randint(6, 9))
            self.source = axiomatic.parse(text, "a.ax")
            if self.source.has_loops == loops:
                break
        self.text += f"\n{text}"
        self.source = without_conditions(self.source)
        if not loops and random.random() < 0.15:
            self.source, self.text = synchronising.with_weak_updates(self.source), f"{self.text}(weak)"
        self.program = compile_for(self.source, self.model)

    def table(self):
        with patience():
            return Table(Graph(self.program, Unrolling()), self.model, _MOST_CANDIDATES)

    def kinds(self, aim, bound=None, **assumptions):
        """Of the findings that the model allows, and `cut` if there may be more."""
        search, kinds = Enumeration(self.source, self.model, aim, bound), set()
        vars(search.assumptions).update(assumptions)
        with patience():
            for finding in filter(None, search.findings()):
                if finding.kind in kinds:
                    continue
                if finding.kind != "fault":  # A thread cannot be run again through a bad access.
                    witness = rerun(self.program, self.model, finding.run)
                    assert witness or not search.exact, self.text
                    if not witness:
                        continue
                    assert finding.kind != "race" or witness.flags, self.text
                    assert finding.kind != "assertion" or witness.failed_assertions, self.text
                elif not search.exact:
                    give_up()
                kinds.add(finding.kind)
        return kinds | {"cut"} if search.progress.cut else kinds


@contextmanager
def patience():
    try:
        with TimeLimit(_SECONDS):
            yield
    except LimitError:
        give_up()


def shape(witness: Witness):
    """Its events, rf and co, in terms that do not depend on the engine."""
    counts, names = Counter(), {}
    for step in witness.events:
        counts[step.thread] += 1
        names[step] = (step.thread, counts[step.thread]) if step.thread else step.location
    events = frozenset((names[step], *step[2:7]) for step in witness.events if step.thread)
    relations = ("rf", "co") if witness.model.ordered else ("rf",)
    return events, *(frozenset((names[a], names[b]) for a, b in witness.relation(r)) for r in relations)


@pytest.mark.parametrize("model", [*MODELS, "rc11", "random", "random"])
@random_cases(20, decided=0.5)
def test_it_has_the_executions_of_the_table(model, random):
    case = Case(random, model)
    table = case.table()
    if table.graph.faults and table.find(table.graph.faults_occur):
        give_up()
    expected = list(islice(table.executions(table.graph.done), _MOST_LISTED))
    if len(expected) == _MOST_LISTED:
        give_up()
    search = Enumeration(case.source, case.model, "listing")
    with patience():
        runs = [finding.run for finding in search.findings() if finding and finding.kind == "complete"]
        witnesses = [rerun(case.program, case.model, run) for run in runs]
    assert all(witnesses) or not search.exact, case.text
    found = Counter(map(shape, filter(None, witnesses)))
    assert found == Counter(shape(Witness(evaluator, case.model)) for evaluator in expected), case.text
    assert search.progress.complete == len(runs), case.text


@pytest.mark.parametrize("model", [*MODELS, "rc11", "rc11"])
@random_cases(25, decided=0.5)
def test_it_finds_what_the_table_finds(model, random):
    case = Case(random, model)
    table, found = case.table(), case.kinds("safety")
    graph = table.graph
    faults = bool(graph.faults and table.find(graph.faults_occur))
    assert ("fault" in found) == faults, case.text
    if not faults:
        assert ("assertion" in found) == bool(table.find(graph.assertion_fails)), case.text
        races = case.model.undefined and table.find(1, lambda found: is_undefined(case.model, found))
        assert ("race" in found) == bool(races), case.text


def _agree(one, other):
    """What a search has found, another finds too, unless it is cut. A race excuses all the rest."""
    return all("cut" in b or a - {"cut"} <= b or "race" in a & b for a, b in ((one, other), (other, one)))


@pytest.mark.parametrize("aim", ["safety", "liveness"])
@pytest.mark.parametrize("model", [*MODELS, "rc11"])
@random_cases(12, decided=0.3)
def test_a_shortcut_changes_nothing(model, aim, random):
    case = Case(random, model, loops=True)
    found = case.kinds(aim, _BOUND)
    for shortcut in ("symmetric", "harmless_spins"):
        assert _agree(found, case.kinds(aim, _BOUND, **{shortcut: False})), f"{shortcut}: {case.text}"
    policy = searching.Policy
    for drops in ({"drops_writes": False}, {"drops_writes": False, "drops_reads": False}):
        with patch.object(searching, "Policy", lambda *given, off=drops: policy(*given)._replace(**off)):
            assert _agree(found, case.kinds(aim, _BOUND - 1)), f"{drops}: {case.text}"
    return found != {"cut"}


@pytest.mark.parametrize("model", [*MODELS, "rc11"])
@random_cases(12, decided=0.3)
def test_safety_agrees_with_the_other_searches(model, random):
    case = Case(random, model, loops=True)
    found = case.kinds("safety", _BOUND)
    unroll = axiomatic.check(case.source, case.model, method="unroll", timeout=_SECONDS, explain=False)
    verdicts = {unroll.verdict}
    if unroll.verdict in ("bounded", "unknown") and model != "rc11":
        method = "backward" if model == "wra" else "forward"
        verdicts = {axiomatic.check(case.source, case.model, method=method, timeout=_SECONDS).verdict}
    if verdicts <= {"bounded", "unknown"} or found == {"cut"}:
        return False
    assert bool(found) == (verdicts != {"unreachable"}), case.text
    return True


@pytest.mark.parametrize("model", [*MODELS, "rc11"])
@random_cases(12, decided=0.3)
def test_liveness_agrees_with_the_unrolling(model, random):
    case = Case(random, model, loops=True)
    if "assume" in case.text or "assert" in case.text or "v[a]" in case.text:
        case.source = case.source.with_code(_without_claims)
        case.program = compile_for(case.source, case.model)
    found = case.kinds("liveness", _BOUND)
    try:
        answer = axiomatic.live(case.source, case.model, fairness="memory", engine="sat", timeout=_SECONDS)
    except axiomatic.ProgramError:
        return False
    if answer.verdict in ("bounded", "unknown") or found == {"cut"}:
        return False
    assert ("hang" in found) == (answer.verdict == "fails"), case.text
    return True


def _without_claims(code):
    return (op for op in code.ops if not isinstance(op, ops.Assert | ops.Assume))

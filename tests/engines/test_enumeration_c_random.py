"""Random C programs: against their litmus tests, the states of SC, and the search without its shortcuts."""

from collections import Counter
from contextlib import ExitStack, contextmanager
from typing import NamedTuple
from unittest.mock import patch

import pytest

import axiomatic
from axiomatic.engines.enumeration import actions
from axiomatic.engines.enumeration.exploration import interleavings, merging, scheduling
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.enumeration.threads import state
from axiomatic.loading import model_named
from axiomatic.support.clock import LimitError, TimeLimit
from helpers import concurrent_c
from helpers.sampling import give_up, random_cases

MODELS = ["sc", "tso", "pso", "ra", "sra", "wra"]
_SECONDS, _BOUND = 0.15, 2
# What is set in a search's assumptions, and in its policy.
_WITHOUT = {
    "symmetry": ({"symmetric": False}, {}),
    "idle endings": ({"idle_endings": False}, {}),
    "merging": ({"merges": False}, {}),
    "ghosts": ({"harmless_spins": False}, {}),
    "private stacks": ({"escaping": range(1 << 30)}, {}),
    "detours and void rounds": ({}, {"drops_detours": False}),
    "dropped writes": ({}, {"drops_writes": False}),
    "hidden writes": ({}, {}),
}

pytestmark = pytest.mark.usefixtures("limits_in_processor_time", "eager_merging")


@pytest.fixture
def eager_merging(monkeypatch):
    """These programs are too small for it to pay."""
    monkeypatch.setattr(merging, "_SMALL", 0)


class Result(NamedTuple):
    flaws: frozenset  # "race", "fault", "hang", and the site of each failure.
    whole: bool  # Neither the bound nor the time has cut the search.

    @property
    def undefined(self):
        return bool(self.flaws & {"race", "fault"})

    def covers(self, other):
        """Undefined behaviour excuses all the rest."""
        return not self.whole or other.flaws <= self.flaws or (self.undefined and other.undefined)


@contextmanager
def _nothing_hidden():
    linking = state.Linked.__init__

    def link(linked, *given):
        linking(linked, *given)
        linked.hides = False

    with patch.object(state.Linked, "__init__", link):
        yield


def search(program, model, aim, bound=None, without=()):
    enumeration, flaws = Enumeration(program, model_named(model), aim, bound), set()
    assert enumeration.exact
    for assumptions, policy in map(_WITHOUT.get, without):
        vars(enumeration.assumptions).update(assumptions)
        enumeration.policy = enumeration.policy._replace(**policy)
    with ExitStack() as stack:
        if "hidden writes" in without:
            stack.enter_context(_nothing_hidden())
        try:
            with TimeLimit(_SECONDS):
                for found in filter(None, enumeration.findings()):
                    flaws.add(
                        found.run.threads[found.thread].site if found.kind == "assertion" else found.kind
                    )
        except LimitError:
            return Result(frozenset(flaws), False)
    return Result(frozenset(flaws), not enumeration.progress.cut)


def under_sc(program):
    """The failures in the graph of all states, which knows nothing of races or of the ends of objects."""
    failures, successors = set(), interleavings._successors

    def noting(state):
        failed = (action for action in state.threads if action.what == actions.FAILED)
        failures.update("fault" if action.fault else action.op.site for action in failed)
        return successors(state)

    with (
        patch.multiple(
            interleavings, _successors=noting, MAY_SUCCEED="no register"
        ),  # So weak updates may fail.
        patch.object(
            interleavings.Interleavings, "_report_a_cycle", lambda self: self.reporter.refuse_stale()
        ),
    ):
        whole = search(program, "sc", "livelocks").whole
    return Result(frozenset(failures), whole)


def _verdict(result):
    return min(result.flaws & {"fault", "race", "hang"}, default="assertion" if result.flaws else "none")


def _has_each(verdicts, *kinds):
    assert all(verdicts[kind] >= verdicts.total() / 50 for kind in kinds), verdicts


@pytest.mark.parametrize("aim", ["safety", "liveness"])
def test_a_shortcut_changes_nothing(aim):
    verdicts = Counter()

    @random_cases(40 if aim == "safety" else 15, decided=0.6)
    def each(random):
        text, model = concurrent_c.program_text(random), random.choice(("rc11", random.choice(MODELS)))
        program = axiomatic.parse(text, "random.c")
        found = search(program, model, aim)
        if not found.whole:
            give_up()
        # Only a dropped way can be found to hang.
        shortcuts = [name for name in _WITHOUT if aim == "safety" or name != "dropped writes"]
        for without in (shortcuts, [random.choice(shortcuts)]):
            other = search(program, model, aim, _BOUND, without)
            if (
                aim == "liveness"
                and found.flaws != other.flaws
                and search(program, model, "safety").undefined
            ):
                give_up()
            assert found.covers(other), f"{model}, {found}, but without {without} {other}: {text}"
            assert other.covers(found), f"{model}, {found}, but without {without} {other}: {text}"
        verdicts[_verdict(found)] += 1

    each()
    _has_each(verdicts, "none", *(("assertion", "race", "fault") if aim == "safety" else ("hang",)))


@random_cases(12, decided=0.5)
def test_merging_may_rest_at_any_time(random):
    text, model = concurrent_c.program_text(random), random.choice(("rc11", "tso", "ra"))
    program = axiomatic.parse(text, "random.c")
    restless = patch.multiple(merging, _FIRST_TRIAL=random.randint(2, 20), _REST=0.3)
    with restless, patch.object(scheduling, "SLICE", 1):
        found = search(program, model, "safety")
    other = search(program, model, "safety", without=["merging"])
    assert found.covers(other) and other.covers(found), f"{model}: {text}"
    return found.whole and other.whole


def test_it_agrees_with_the_states_of_sc():
    verdicts = Counter()

    @random_cases(25, decided=0.6)
    def each(random):
        text = concurrent_c.program_text(random)
        program = axiomatic.parse(text, "random.c")
        found, hangs = search(program, "sc", "safety"), search(program, "sc", "liveness")
        if found.undefined or not found.whole:
            give_up()
        failures, cycles = under_sc(program), search(program, "sc", "livelocks")
        assert found.covers(failures), text
        assert failures.covers(found), text
        assert hangs.covers(cycles), text
        assert cycles.covers(hangs) or concurrent_c.WEAK in text, text  # There, no update fails needlessly.
        verdicts.update((_verdict(found), _verdict(hangs)))

    each()
    _has_each(verdicts, "none", "assertion", "hang")


def test_it_counts_as_the_table_does_on_the_litmus_test():
    racy = Counter()

    @random_cases(15, decided=0.7)
    def each(random):
        text, litmus = concurrent_c.with_its_litmus_test(random)
        program, test = axiomatic.parse(text, "random.c"), axiomatic.parse(litmus)
        # A C thread starts by an acquire, after which the causal models fence a seq_cst access.
        alike = [model for model in MODELS if "seq_cst" not in text or not model.endswith("ra")]
        for model in ("rc11", random.choice(alike)):
            try:
                expected = axiomatic.run(test, model, engine="table", timeout=1)
                found = axiomatic.run(program, model, timeout=1)
            except LimitError:
                give_up()
            assert (found.positive, found.flags) == (expected.positive, expected.flags), f"{model}: {text}"
            if model == "rc11":
                assert search(program, model, "safety").undefined == bool(expected.flags), text
                racy[bool(expected.flags)] += 1

    each()
    _has_each(racy, True, False)

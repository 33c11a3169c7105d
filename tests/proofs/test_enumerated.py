"""Litmus tests and .ax programs by enumeration: what it alone proves, and what it refuses."""

import pytest

import axiomatic
from axiomatic.cat.increments import increments_of

LOCK = """shared lock, count;
thread P(i in 1..3) {
  while (xchg(lock, 1, acquire)) {}
  cs: store(count, load(count, nonatomic) + 1, nonatomic);
  if (i != KEEPER) store(lock, 0, ORDER);
}
"""
USUAL = 'include "cos.cat" acyclic po-loc | rf | co | fr  empty rmw & (fre; coe) '


def lock(claims="", order="release", keeper=0):
    return axiomatic.parse(LOCK.replace("ORDER", order).replace("KEEPER", str(keeper)) + claims, "lock.ax")


@pytest.mark.parametrize(
    ("question", "program", "verdict"),
    [
        (axiomatic.check, lock("never (P@cs > 1); forall (count == 3);"), "unreachable"),
        (axiomatic.races, lock(), "race-free"),
        (axiomatic.live, lock(), "holds"),
        (axiomatic.live, lock(keeper=2), "fails"),
    ],
)
def test_it_decides_by_default_what_no_unrolling_can(question, program, verdict):
    assert question(program, "rc11", engine="sat", unroll=2).verdict == "bounded"
    answer = question(program, "rc11")
    assert answer.verdict == verdict and "enumeration" in answer.method


@pytest.mark.parametrize("options", [{"engine": "enumerate"}, {"method": "enumerate"}])
def test_a_race_goes_before_a_question(options):
    answer = axiomatic.check(lock("exists (count == 3);", "relaxed"), "rc11", **options)
    assert (answer.verdict, answer.method) == ("undefined", "enumeration")


def test_a_moment_has_its_labels_and_memory():
    answer = axiomatic.check(lock("never (P2@cs && count == 2);"), "tso", engine="enumerate")
    assert answer.verdict == "reachable"
    assert answer.witness.state == {"P2@cs": 1, "count": 2}


def test_the_first_executions_come_without_the_rest():
    program = axiomatic.parse("shared x; thread P(i in 1..20) { x = i; }", "many.ax")
    assert len(axiomatic.executions(program, "sc", engine="enumerate", limit=3, timeout=10)) == 3


@pytest.mark.parametrize(
    ("question", "model", "message"),
    [
        (axiomatic.check, "speculative", r"may allow a cycle in po \| rf"),
        (axiomatic.run, "speculative", r"may allow a cycle in po \| rf"),
        (axiomatic.check, axiomatic.parse_model(f"{USUAL} acyclic po | rf ~empty rf"), "reject a prefix"),
        (axiomatic.robust, "tso", "is for check, run, races and live"),
    ],
)
def test_refusals(question, model, message):
    program = axiomatic.parse(
        "shared x, y; thread P { x = 1; local a = y; } thread Q { y = 1; local b = x; }", "a.ax"
    )
    with pytest.raises(axiomatic.InputError, match=message):
        question(program, model, engine="enumerate")


@pytest.mark.parametrize(
    ("axioms", "exact"),
    [
        ("acyclic po | rf | co | fr  empty rmw & (fr \\ (fr & int); co \\ int)", True),
        ("acyclic po | rf  acyclic po \\ (W * R) | rfe | co | fr", True),
        ("acyclic po & (R * M | W * W) | (rfe | co | fr); [M]", True),
        ("acyclic po | rf  acyclic po \\ (po; po) | co", False),
    ],
)
def test_which_spellings_are_followed(axioms, exact):
    assert increments_of(axiomatic.parse_model(USUAL + axioms), frozenset()).exact == exact

"""Explanations are true, whatever the model.

AXIOMATIC_EXPLAIN may name further folders of tests to confirm, separated as in PATH.
AXIOMATIC_EXPLAIN_CONF may name a .cfg file to check them under.
"""

import os
from pathlib import Path
from unittest.mock import patch

import pytest
from hypothesis import given

import axiomatic
from axiomatic.cat.axioms import sequential
from axiomatic.questions import explain
from axiomatic.support import catalog
from axiomatic.support.clock import OutOfTimeError
from axiomatic.witnesses import exclusions
from helpers import reference
from helpers.confirmation import Relations, confirm

PORTABLE = ("sc", "tso", "pso", "ra", "sra", "wra", "power", "rc11", "aarch64", "riscv")
FOLDERS = [folder for folder in os.environ.get("AXIOMATIC_EXPLAIN", "").split(os.pathsep) if folder]


def confirmed(program, model, **options):
    # Ample time, so that a busy machine changes nothing.
    with patch.object(explain, "_LEAST_SHARE", 30):
        answer = axiomatic.check(program, model, **options)
    account = answer.conclusion.explanation
    assert account.complete, account.interruption
    for exclusion in account.exclusions:
        for example, _ in exclusion.reasons:
            assert example.axiom in answer.model.axioms
            confirm(example)
    for raised in account.flags.values():
        assert all(map(raised.execution.evaluator.holds, answer.model.axioms))
        confirm(raised)
    if weakness := account.weakness:
        assert weakness.execution.events == answer.witness.events
        confirm(weakness, sequential(answer.model))
    assert bool(account.exclusions) == (not answer.witness) or not answer.program.properties
    assert answer.explanation.lines() and answer.explanation.record()
    return answer


def confirmed_litmus(program, model):
    answer = confirmed(program, model)
    for breach in answer.conclusion.explanation.forbidden:
        [claim], execution = answer.program.properties, breach.execution
        if not str(answer.explanation).startswith("The model allows no"):
            assert execution.holds(execution.graph.condition(claim.condition)) != (
                claim.quantifier == "forall"
            )
    return answer


def ax(text):
    return axiomatic.parse(text, "test.ax")


def cat(text):
    return axiomatic.parse_model(f'"test"\ninclude "cos.cat"\n{text}')


@pytest.mark.parametrize("model", PORTABLE)
def test_the_catalogue_is_explained(model):
    for name in set(catalog.names("litmus")) - {"six-threads"}:
        answer = confirmed_litmus(name, model)
        assert answer.witness or answer.explanation.forbidden


@pytest.mark.parametrize("folder", FOLDERS)
def test_a_folder_is_explained(folder):
    conf = os.environ.get("AXIOMATIC_EXPLAIN_CONF")
    model, unreachable = conf and axiomatic.load_model(conf=conf), 0
    for path in sorted(Path(folder).rglob("*.litmus")):
        program = axiomatic.load(path, model=model)
        for each in PORTABLE[:6] if program.language == "C" and not model else [model]:
            try:
                unreachable += confirmed_litmus(program, each).verdict == "unreachable"
            except AssertionError as error:
                raise AssertionError(f"{path} under {each}") from error
    print(f"{folder}: confirmed {unreachable} unreachable")
    assert unreachable


@given(reference.programs, reference.models)
def test_random_programs_are_explained_under_random_models(threads, model):
    program = ax(reference.program_text(threads))
    answer = confirmed(program, axiomatic.parse_model(reference.model_text(model)))
    for exclusion in answer.conclusion.explanation.exclusions:
        if exclusion.how == "counted" and exclusion.subject in program.properties:
            candidates = axiomatic.run(program, cat(reference.SEES_FENCES)).positive
            assert sum(reason.candidates for reason in exclusion.reasons) == candidates


@pytest.mark.parametrize("model", ["tso", "power", "sra", "rc11"])
@pytest.mark.parametrize("engine", ["auto", "sat"])
def test_many_candidates_give_a_minimal_set_of_axioms(model, engine, monkeypatch):
    search_for = exclusions.search_for
    monkeypatch.setattr(exclusions, "_COUNTABLE", 1)
    monkeypatch.setattr(exclusions, "search_for", lambda graph, weaker, _: search_for(graph, weaker, engine))
    program = ax("""shared x, y;
        thread A { x = 1; fence(); local a = y; y = 2; }
        thread B { y = 1; fence(); local b = x; }
        exists ((A.a == 0 && B.b == 0) || A.a == 2);""")
    answer = confirmed(program, model)
    [exclusion] = answer.conclusion.explanation.exclusions
    needed = [reason.example.axiom for reason in exclusion.reasons]
    assert exclusion.how == "minimal"
    assert axiomatic.check(program, exclusions.restricted(answer.model, needed)).verdict == "unreachable"
    for example, _ in exclusion.reasons:
        assert [axiom for axiom in needed if not example.execution.evaluator.holds(axiom)] == [example.axiom]


def test_candidates_are_grouped_by_axiom():
    program = ax("""shared x, y;
        thread A { x = 1; x = 2; y = 1; }
        thread B { local a = y; local b = x; }
        exists (B.a == 1 && B.b != 2);""")
    [exclusion] = confirmed(program, "tso").conclusion.explanation.exclusions
    counts = [(reason.example.axiom.name, reason.candidates) for reason in exclusion.reasons]
    assert counts == [("store-order", 2), ("coherence", 2)]


def test_the_axiom_is_cited_and_its_edges_are_unfolded():
    answer = confirmed("MP+fences", "tso")
    [breach] = answer.conclusion.explanation.forbidden
    assert breach.axiom.span.text in Path(catalog.path("tso", "models")).read_text().splitlines()
    assert f"store-order (tso.cat:{breach.axiom.span.line})" in str(answer.explanation)
    assert sorted(name for _, name, _ in breach.edges) == ["fr", "po", "po", "rfe"]


def test_recursion_unfolds_to_basic_edges():
    model = cat("let rec a = rf | co | fr | b; a and b = po | a; a\nirreflexive a | b as order")
    [breach] = confirmed("IRIW", model).conclusion.explanation.forbidden
    assert sorted(name for _, name, _ in breach.edges) == ["fr", "fr", "po", "po", "rf", "rf"]


def test_both_sides_of_a_broken_atomicity_are_shown():
    program = ax("shared x; thread P(i in 0..1) { local a = faa(x, 1); } exists (P0.a == 0 && P1.a == 0);")
    [breach] = confirmed(program, "power").conclusion.explanation.forbidden
    assert [[edge.relation for edge in path] for path in (breach.path, breach.also)] == [
        ["fre", "coe"],
        ["rmw"],
    ]


def test_values_that_nothing_writes():
    answer = confirmed(ax("shared x; thread A { local a = x; } exists (A.a == 7);"), "sc")
    assert str(answer.explanation).startswith("No candidate reaches (A.a == 7)")


@pytest.mark.parametrize(
    ("rule", "blamed"),
    [
        ("empty po as no-order", "no-order"),
        ("~empty rmw as some", "asks for an edge"),
        ("with x from rmw", "with"),
    ],
)
def test_a_model_without_executions(rule, blamed):
    text = str(confirmed("SB", cat(rule)).explanation)
    assert text.startswith("The model allows no complete execution") and blamed in text


@pytest.mark.parametrize("value", [1, 2])
def test_a_race_names_its_events_whatever_the_verdict(value):
    program = ax(f"""shared x;
        thread A {{ store(x, 1, nonatomic); }}
        thread B {{ local a = load(x, nonatomic); }}
        exists (B.a == {value});""")
    [raised] = confirmed(program, "rc11").conclusion.explanation.flags.values()
    assert (raised.axiom.name, [step.span.line for step in raised.events]) == ("data-race", [2, 3])


def test_a_witness_that_sc_allows_has_no_cycle():
    for model in ("tso", "wra"):
        answer = confirmed(ax("shared x; thread A { x = 1; } thread B { x = 2; } exists (x == 1);"), model)
        assert answer.explanation.weakness is None and "no weak behaviour" in str(answer.explanation)


def endless():
    return ax("""shared x, y;
        thread A { local n = 0; while (true) { n += 1; x = n; y = n; } }
        thread B { local a = y; assert(x >= a); }""")


@pytest.mark.parametrize("unroll", [1, 4])
def test_a_bounded_verdict_is_explained_within_a_stated_bound(unroll):
    answer = confirmed(endless(), cat("acyclic po | rf | co | fr as sc"), unroll=unroll)
    assert answer.verdict == "bounded" and answer.explanation.forbidden
    assert "repeat no loop more than once" in str(answer.explanation)


def test_a_proof_for_all_loop_counts_is_explained_on_a_small_unrolling():
    program = ax("""shared x, y;
        thread A { while (true) { x = 1; store(y, 1, release); } }
        thread B { await(load(y, acquire)); assert(x); }""")
    for model, unroll in (("tso", None), ("power", 3)):
        answer = confirmed(program, model, unroll=unroll)
        assert answer.explanation.forbidden and "repeat no loop" in str(answer.explanation)


@pytest.mark.parametrize("error", [OutOfTimeError(), MemoryError(), KeyError("a bug")])
@pytest.mark.parametrize(("name", "verdict"), [("MP", "unreachable"), ("SB", "reachable")])
def test_the_verdict_stands_if_explaining_fails(error, name, verdict, monkeypatch):
    def fail(*_):
        raise error

    monkeypatch.setattr(explain, "exclusion", fail)
    monkeypatch.setattr(explain, "sc_cycle", fail)
    answer = axiomatic.check(name, "tso")
    assert (answer.verdict, answer.conclusion.explanation.complete) == (verdict, False)
    assert "The verdict stands" in str(answer.explanation)


def test_explaining_stops_at_its_share_of_the_time(monkeypatch):
    monkeypatch.setattr(explain, "_LEAST_SHARE", 0)
    monkeypatch.setattr(explain, "monotonic", lambda: 0)  # So checking takes no time.
    answer = axiomatic.check("IRIW+fences", "power")
    assert answer.verdict == "unreachable" and "time ran out" in str(answer.explanation)


def test_a_claim_that_the_program_does_not_state_is_not_explained():
    program = ax("shared a[2], i; thread A { i = 1; } exists (a[i] == 1);")
    assert program.property_faults
    [exclusion] = confirmed(program, "tso").explanation.record()["forbidden"]
    assert exclusion["target"] == "(a[i] == 1)"


def test_a_label_that_follows_a_branch_can_be_counted():
    program = ax("shared x, y; thread A { if (x) assume(y); cs: y = 1; } never (A@cs > 0);")
    assert confirmed(program, "tso").verdict == "reachable"


def test_the_confirmation_rejects_a_false_explanation():
    [breach] = axiomatic.check("MP", "tso").conclusion.explanation.forbidden
    assert Relations(breach.execution).value(breach.axiom.relation)
    first, *rest = breach.path
    for path in ((first._replace(relation="co"), *rest), tuple(rest)):
        with pytest.raises(AssertionError):
            confirm(breach._replace(path=path))

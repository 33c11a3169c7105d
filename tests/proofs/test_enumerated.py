"""The verdicts on C programs."""

import pytest

import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.proofs.enumerated import search
from axiomatic.support.progress import watched_by
from helpers.threads import message_passing, program, store_buffering

FOR_EVER = "for (;;) ADD(x, relaxed);"
MANY = [f"for (int i = 0; i < 8; i++) STORE(x, LOAD(x, relaxed) + {n}, relaxed);" for n in range(4)]
SC_WITHOUT = 'include "cos.cat" acyclic po | rf | co | fr as sc '


@pytest.fixture
def no_head_start(monkeypatch):
    monkeypatch.setattr(search, "_HEAD_START", 0)


@pytest.mark.parametrize(
    ("model", "verdict"),
    [("sc", "unreachable"), *((m, "reachable") for m in ("tso", "ra", "wra", "rc11", "power"))],
)
def test_an_assertion(model, verdict):
    answer = axiomatic.check(store_buffering(), model)
    assert (answer.verdict, answer.refutes) == (verdict, verdict == "reachable")
    if answer.witness:
        assert [span.line for span in answer.witness.failed_assertions] == [13]
        assert [edge.relation for edge in answer.explanation.weakness.path].count("fr") == 2


@pytest.mark.parametrize(
    ("violation", "bodies"),
    [
        ("race", message_passing(load="relaxed")),
        ("memory", ["int *c = malloc(4); free(c); *c = 1;"]),
        ("arithmetic", ["a = 1 / data;"]),
        ("misuse", ["pthread_mutex_unlock(&m);"]),
    ],
)
def test_undefined_behaviour(violation, bodies):
    answer = axiomatic.check(program(*bodies))
    assert (answer.verdict, answer.violation, answer.refutes) == ("undefined", violation, True)
    assert answer.conclusion.undefined.spans[0][:2] == ("t.c", 11)


def test_skipping_the_race_check():
    model = axiomatic.load_model("rc11", skip=["data-race"])
    assert axiomatic.check(program(*message_passing(load="relaxed")), model).verdict == "unreachable"


@pytest.mark.parametrize("question", [axiomatic.check, axiomatic.live, axiomatic.races, axiomatic.run])
def test_what_is_not_modelled_is_an_error_at_its_line(question):
    with pytest.raises(axiomatic.SourceError, match="mystery") as error:
        question(program("a = 1;", "mystery();", shared="void mystery(void);"))
    assert error.value.span[:2] == ("t.c", 12)


def test_a_loop_bound_is_no_proof_if_it_cuts():
    counting = program("for (int i = 0; i < 4; i++) ADD(x, relaxed);", after="assert(x == 4);")
    short, long = (axiomatic.check(counting, unroll=bound) for bound in (2, 9))
    assert (short.verdict, short.bound, long.verdict) == ("bounded", {"unroll": 2}, "unreachable")


def test_a_shallow_bug_in_a_program_that_never_ends(no_head_start):
    answer = axiomatic.check(program(FOR_EVER, "assert(LOAD(x, relaxed) != 2);"))
    assert answer.verdict == "reachable"


def test_a_program_that_never_ends_is_bounded(no_head_start):
    answer = axiomatic.check(program(FOR_EVER), timeout=2)
    assert answer.verdict == "bounded" and answer.bound["unroll"] >= 1


def test_a_search_tells_how_far_it_is():
    many, seen = program(*MANY), []
    with watched_by(lambda executions, share: seen.append(executions)):
        answer = axiomatic.check(many, timeout=1)
    assert answer.verdict == "unknown"
    assert 0 < seen[-1] <= answer.conclusion.explored.complete + answer.conclusion.explored.blocked


@pytest.mark.parametrize("question", [axiomatic.check, axiomatic.live, axiomatic.races])
@pytest.mark.parametrize("model", ["power", "aarch64", "riscv"])
def test_nothing_is_proved_under_load_buffering(question, model):
    bodies = "a = LOAD(x, relaxed); STORE(y, 1, relaxed);", "b = LOAD(y, relaxed); STORE(x, 1, relaxed);"
    answer = question(program(*bodies, after="assert(!(a && b));"), model)
    assert answer.verdict == "bounded" and "load buffering was not explored" in answer.method


def test_an_execution_that_a_dependency_forbids_is_no_witness():
    bodies = "data = 1; STORE(to, &data, release);", "int *c = LOAD(to, relaxed); assert(!c || *c);"
    publishing = program(*bodies, shared="int *_Atomic to;")
    assert axiomatic.check(publishing, "aarch64").verdict == "bounded"
    assert axiomatic.check(publishing, "rc11").verdict in ("undefined", "reachable")


@pytest.mark.parametrize(
    ("axiom", "words"),
    [("empty R \\ domain(po) as goes-on", "prefix"), ("empty [F]; ctrl as idle", "depend")],
)
def test_nothing_is_proved_where_the_enumeration_is_blind(axiom, words):
    model = axiomatic.parse_model(f'"Odd" {SC_WITHOUT} {axiom}')
    answer = axiomatic.check(program(after="a = x;"), model)
    assert answer.verdict == "bounded" and words in answer.method


@pytest.mark.parametrize(("model", "count"), [("sc", 3), ("tso", 4), ("rc11", 4)])
def test_run_counts_the_executions(model, count):
    bodies = "STORE(x, 1, relaxed); a = LOAD(y, relaxed);", "STORE(y, 1, relaxed); b = LOAD(x, relaxed);"
    outcomes = axiomatic.run(program(*bodies), model)
    assert (outcomes.positive, outcomes.negative, outcomes.flags, outcomes.complete) == (count, 0, [], True)
    assert len(axiomatic.executions(program(*bodies), model)) == count


def test_run_counts_equal_threads_apart_and_asks_the_model_for_its_flags():
    text = "void *add(void *_) { ADD(x, relaxed); return 0; }"
    twins = program(
        shared=text, before="pthread_t t; for (int i = 0; i < 3; i++) pthread_create(&t, 0, add, 0);"
    )
    flagging = axiomatic.parse_model(f'"Flags" {SC_WITHOUT} flag ~empty [R & W]; rfe as contended')
    plain, flagged = axiomatic.run(twins, "sc"), axiomatic.run(twins, flagging)
    assert (plain.positive, plain.flags, flagged.positive, flagged.flags) == (6, [], 6, ["contended"])


def test_run_flags_races_and_assertions_and_refuses_faults():
    assert axiomatic.run(program("data = 1;", "data = 2;")).flags == ["*undef*"]
    assert axiomatic.run(store_buffering()).flags == ["assertion-fails"]
    assert not axiomatic.run(store_buffering(), "power").complete
    with pytest.raises(axiomatic.SourceError, match="division by zero"):
        axiomatic.run(program("a = 1 / data;"))


def test_races_asks_rc11_by_default_and_otherwise_compares_writes():
    reading, writing = program(*message_passing(load="relaxed")), program("x = 1;", "x = 2;")
    verdicts = [axiomatic.races(p, model).verdict for p in (reading, writing) for model in (None, "sra")]
    assert verdicts == ["racy", "race-free", "race-free", "racy"]


@pytest.mark.parametrize("model", ["rc11", "tso", "sc"])
@pytest.mark.parametrize(("value", "verdict"), [(1, "holds"), (0, "fails")])
def test_live_assumes_memory_fairness(model, value, verdict):
    answer = axiomatic.live(program(f"STORE(x, {value}, relaxed);", "while (!LOAD(x, relaxed));"), model)
    assert (answer.verdict, answer.explanation.record()["fairness"]) == (verdict, "memory")
    assert "deadlock" not in answer.explanation.record()


def test_memory_fairness_is_the_default_where_there_is_no_other():
    waiting = axiomatic.parse("shared x; thread P { x = 1; } thread Q { await(x); }", "wait.ax")
    fairnesses = [
        axiomatic.live(waiting, model).explanation.record()["fairness"] for model in ("tso", "power")
    ]
    assert fairnesses == ["unified", "memory"]


def test_a_race_that_only_the_whole_model_can_see():
    rule = "undefined_unless empty [W \\ IW]; (co; rf) & ext as overwritten"
    model = axiomatic.parse_model(f'"Odd" {SC_WITHOUT} {rule}')
    racy, calm = program("x = 1; x = 2;", "a = x;"), program("x = 1;", "y = 1;")
    assert not Enumeration(racy, model, "safety").exact
    answer = axiomatic.check(racy, model)
    assert (answer.violation, answer.explanation.record()["location"]) == ("race", "x")
    assert axiomatic.check(calm, model).verdict in ("unreachable", "bounded")

"""From an enumeration's run of a C program to a witness."""

import pytest

import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.loading import model_named
from axiomatic.witnesses.runs.findings import Evidence
from axiomatic.witnesses.weakness import sc_cycle
from helpers.threads import message_passing, program, store_buffering

NODE = (
    "struct node { int value; struct node *next; }; struct { long size; struct node *_Atomic head; } queue;"
)
NEW = "struct node *node = calloc(1, sizeof *node);"


def findings(program, model="rc11", aim="safety"):
    return filter(None, Enumeration(program, model_named(model), aim).findings())


def test_threads_cells_and_pointers_have_the_users_names():
    bodies = f"{NEW} node->next = node; queue.head = node;", "if (queue.head) assert(!queue.head->next);"
    witness = axiomatic.check(program(*bodies, shared=NODE)).witness
    writes = [
        (s.thread, s.location, s.written, s.span.line) for s in witness.events if s.thread and s.kind == "W"
    ]
    assert writes == [("p#1", "node#1.next", "&node#1", 11), ("p#1", "queue.head", "&node#1", 11)]


def test_a_call_of_the_library_is_one_step():
    locked = "pthread_mutex_lock(&m); data++; pthread_mutex_unlock(&m);"
    witness = axiomatic.check(program(locked, locked, after="assert(data == 1);")).witness
    kinds = [step.kind for step in witness.events if step.thread == "p#1"]
    assert kinds == ["start", "pthread_mutex_lock", "R", "W", "pthread_mutex_unlock", "end"]
    across = {(x.kind, y.kind) for x, y in witness.relation("rf") if x.thread and x.thread != y.thread}
    assert across >= {
        ("pthread_create", "start"),
        ("pthread_mutex_unlock", "pthread_mutex_lock"),
        ("end", "pthread_join"),
    }


def test_set_up_and_private_accesses_are_left_out():
    fill = "for (int i = 0; i < 2000; i++) %s[i] = i;"
    bodies = fill % "own" + "data = table[7];", "data = 2;"
    witness = axiomatic.check(
        program(*bodies, shared="int table[2000], own[2000];", before=fill % "table")
    ).witness
    assert {step.location for step in witness.events if step.kind in "RW"} - {"p#1", "q#1"} == {
        "table[7]",
        "data",
    }


def test_a_long_execution_is_cut_to_its_end_and_claims_no_more_than_it_shows():
    adding = "data = 1; for (int i = 0; i < 2000; i++) ADD(x, relaxed);"
    answer = axiomatic.check(program(adding, after="assert(data + x == 0);"))
    assert answer.verdict == "reachable" and len(answer.witness.events) < 200
    assert answer.witness.flags == [] and answer.explanation.lines() == []


@pytest.mark.parametrize("name", ["spinlock.c", "seqlock.c", "ring-buffer.c", "treiber.c", "ms-queue.c"])
def test_shrinking_changes_neither_the_models_answer_nor_the_weakness(name):
    buggy, model = axiomatic.load(name, defines={"BUG": None}), model_named("rc11")
    found = list(findings(buggy))
    assert found
    for finding in found:
        evidence = Evidence(buggy, model, finding, exact=True)
        shrunk, whole = evidence.witness, evidence.whole
        assert len(shrunk.selection.events) <= len(whole.selection.events) == len(finding.run.events)
        assert (shrunk.flags, sc_cycle(shrunk) is None) == (whole.flags, sc_cycle(whole) is None)


def test_a_run_that_the_model_rejects_is_skipped_only_if_the_search_made_no_promise():
    weak = store_buffering()
    finding = next(findings(weak, "ra"))
    assert Evidence(weak, model_named("sc"), finding, exact=False).witness is None
    with pytest.raises(RuntimeError, match="sc does not allow"):
        _ = Evidence(weak, model_named("sc"), finding, exact=True).witness


RELAYED = ("data = 1; STORE(x, 1, {});", "if (LOAD(x, {})) STORE(y, 1, {});", "if (LOAD(y, {})) a = data;")
FENCED = ("data = 1; FENCE({}); STORE(x, 1, relaxed);", "if (LOAD(x, relaxed)) {{ FENCE({}); a = data; }}")
UPDATED = ("data = 1; STORE(x, 2, {});", "ADD(x, relaxed);", "if (LOAD(x, {}) == 3) a = data;")


@pytest.mark.parametrize(
    ("bodies", "orders"),
    [
        (message_passing("{}", "{}"), ["release", "acquire"]),
        (RELAYED, ["release", "acquire", "release", "acquire"]),
        (FENCED, ["release", "acquire"]),
        (UPDATED, ["release", "acquire"]),
    ],
)
def test_a_race_is_blamed_on_the_one_order_that_was_weakened(bodies, orders):
    def checked(orders):
        return axiomatic.check(program(*"\n".join(bodies).format(*orders).split("\n")))

    assert checked(orders).verdict == "unreachable"
    for n in range(len(orders)):
        path = checked([*orders[:n], "relaxed", *orders[n + 1 :]]).explanation.record()["path"]
        enough = [hop[end] for hop in path for end in ("released", "acquired")]
        assert enough == [other != n for other in range(len(orders))]


def test_the_insides_of_a_mutex_are_not_blamed():
    bodies = "data = 1; pthread_mutex_lock(&m);", "if (pthread_mutex_trylock(&m)) a = data;"
    answer = axiomatic.check(program(*bodies))
    assert answer.violation == "race" and "path" not in answer.explanation.record()

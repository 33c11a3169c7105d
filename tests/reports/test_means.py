"""What an explanation says that a correct program relies on, and how it names events."""

import re
from pathlib import Path

import pytest

import axiomatic
from axiomatic.support import catalog
from helpers import kernel
from helpers.commands import invoke

pytestmark = pytest.mark.usefixtures("counted_time")

COUNTER = """shared owners = 2, data = 42;
fn put() {
  if (faa(owners, -1, release) == 1) {
    fence(acquire);
    store(data, 0, nonatomic);
  }
}
fn leave() { put(); }
thread P(i in 0..1) {
  assert(load(data, nonatomic) == 42);
  leave();
}
"""
MESSAGE = """shared x, y;
thread A {
  store(x, 1, seq_cst);
  store(y, 1, release);
}
thread B {
  local a = load(y, acquire);
  local b = load(x, acquire);
}
exists (B.a == 1 && B.b == 0);
"""


def explained(text, model, **options):
    return axiomatic.check(axiomatic.parse(text, "test.ax"), model, **options).explanation


def places(means):
    return [(one["by"], one["event"]["line"]) for one in means]


def test_a_reference_counter_relies_on_its_release_and_its_fence():
    explanation = explained(COUNTER, "rc11")
    [protection] = explanation.record()["protections"]
    assert (protection["first"]["line"], protection["second"]["line"]) == (10, 5)
    assert places(protection["relies_on"]) == [("REL", 3), ("ACQ", 4)]
    assert re.search(
        r"through the release by P\d line 3 and the acquire fence by P\d line 4", str(explanation)
    )


def test_on_hardware_it_relies_on_a_fence_and_a_dependency():
    assert "the lwsync by P0 line 3 and the control dependency on the read by P1 line 3" in str(
        explained(COUNTER, "power")
    )


def test_an_order_that_the_cycle_does_not_need_is_not_named():
    [reason] = explained(MESSAGE, "rc11").record()["forbidden"][0]["reasons"]
    assert places(reason["relies_on"]) == [("REL", 4), ("ACQ", 7)]
    assert "relies" not in str(explained(MESSAGE, "tso"))


@pytest.mark.parametrize("name", ["refcount.c", "spinlock.c", "ring-buffer.c", "treiber.c"])
def test_each_order_that_is_named_is_needed_in_c(name, tmp_path):
    protections = axiomatic.check(name).explanation.record()["protections"]
    named = {place for protection in protections for place in places(protection["relies_on"])}
    assert {order for order, _ in named} == {"REL", "ACQ"}
    for _, number in named:
        lines = Path(catalog.path(name, "c")).read_text().split("\n")
        lines[number - 1] = re.sub("order_(acquire|release)", "order_relaxed", lines[number - 1])
        (tmp_path / name).write_text("\n".join(lines))
        assert axiomatic.check(tmp_path / name).verdict == "undefined"


def test_a_mutex_is_named_by_its_calls():
    assert re.search(
        "pthread_mutex_unlock by .* and the pthread_mutex_lock by", str(axiomatic.check("gate.c").explanation)
    )


def test_an_event_has_its_order_and_its_calls():
    explanation = explained(COUNTER, "rc11")
    assert "writes 1, release, called from line 11 via line 8" in str(explanation)
    events = explanation.record()["forbidden"][0]["reasons"][0]["events"]
    assert {event["line"]: event.get("calls") for event in events} == {10: None, 3: [8, 11], 5: [8, 11]}


OVERWRITES = "shared x; thread A { x = 1; x = 2; } exists (x == 1);"


def test_a_models_own_axiom_comes_before_its_librarys():
    model = axiomatic.parse_model('"own"\ninclude "cos-opt.cat"\nacyclic po-loc | rf | co | fr as mine')
    text = str(explained(OVERWRITES, model))
    assert "mine" in text and "ConsCo" not in text


@pytest.mark.parametrize(
    ("axioms", "helper"),
    [
        ('include "cos-opt.cat"', "obsco:"),
        ('include "cos.cat"\nlet later = (W \\ IW) * FW | rf\nirreflexive later; po as last', "(product)"),
    ],
)
def test_helpers_are_unfolded_on_request(axioms, helper, tmp_path):
    (tmp_path / "m.cat").write_text(f'"helped"\n{axioms}')
    (tmp_path / "t.ax").write_text(OVERWRITES)
    arguments = "check", tmp_path / "t.ax", "-m", tmp_path / "m.cat"
    assert helper in invoke(*arguments, "--unfold").stdout
    assert helper not in invoke(*arguments).stdout


@pytest.mark.parametrize(
    ("parameter", "access", "message"),
    [
        ("int *o", "o->ref", "'o' is not declared as a struct or a pointer to one, so it has no 'ref'"),
        ("struct s *o", "o.ref", "'o' is a pointer to a struct: write ->ref"),
    ],
)
def test_a_wrong_member_names_its_cause(parameter, access, message):
    with pytest.raises(axiomatic.InputError, match=message):
        axiomatic.parse(f"C t\n{{}}\nstruct s {{ int ref; }};\nP0({parameter}) {{ int r = {access}; }}\n")


def test_under_c11_an_atomic_access_neither_acquires_for_that_nor_races():
    explanation = explained(MESSAGE, "c11")
    [reason] = explanation.record()["forbidden"][0]["reasons"]
    assert places(reason["relies_on"]) == [("REL", 4), ("ACQ", 7)]
    assert "protections" not in explanation.record()


RACES = """include "cos.cat"
let hb = (po | [REL]; rf; [ACQ])+
irreflexive hb; (rf | co | fr)?
let conflict = (W * M | M * W) & loc
undefined_unless empty {} as race
"""
GUARDED = """shared x, y;
thread A {
  store(x, 1, nonatomic);
  store(y, 1, release);
}
thread B { if (load(y, acquire)) assert(load(x, nonatomic)); }
"""


@pytest.mark.parametrize(
    "race",
    [
        r"(conflict & ext) \ (hb | hb^-1 | A * A | IW * _ | _ * IW)",
        r"(conflict & ext) \ hb \ hb^-1 \ (A * A) \ (IW * _ | _ * IW)",
        r"ext & (conflict \ (A * A | IW * _ | _ * IW) \ hb^-1 \ hb)",
    ],
)
def test_a_race_may_be_spelt_in_any_way(race):
    [protection] = explained(GUARDED, axiomatic.parse_model(f'"own"\n{RACES.format(race)}')).record()[
        "protections"
    ]
    assert (protection["first"]["line"], protection["second"]["location"]) == (3, "x")
    assert places(protection["relies_on"]) == [("REL", 4), ("ACQ", 6)]


def test_an_intersection_relies_on_both_its_sides():
    model = axiomatic.parse_model('"own"\nacyclic rf | ctrl & (po; [ACQ]; po) as cycle')
    text = """shared x[2];
    thread P(i in 0..1) { if (x[i]) { fence(acquire); x[1 - i] = 1; } }
    exists (x[0] == 1);"""
    [reason] = explained(text, model).record()["forbidden"][0]["reasons"]
    assert {by for by, _ in places(reason["relies_on"])} == {"ctrl", "ACQ"}


def test_a_dependency_through_register_events_is_named():
    model = axiomatic.parse_model(
        'AArch64 "own"\nlet data = [R]; (iico_data | rf-reg)+; [W]\nacyclic rfe | data as cycle'
    )
    program = axiomatic.parse(
        "AArch64 LB\n{ 0:X1=x; 0:X3=y; 1:X1=y; 1:X3=x; }\nP0 | P1 ;\nLDR W0,[X1] | LDR W0,[X1] ;\n"
        "EOR W2,W0,W0 | EOR W2,W0,W0 ;\nADD W2,W2,#1 | ADD W2,W2,#1 ;\n"
        "STR W2,[X3] | STR W2,[X3] ;\nexists (0:X0=1 /\\ 1:X0=1)"
    )
    assert "the data dependency on the read by P0 line 4 and" in str(
        axiomatic.check(program, model).explanation
    )


@kernel.needs_linux
@pytest.mark.parametrize(
    ("before", "after", "reader", "means"),
    [
        ("", "smp_store_release(y, 1)", "if (smp_load_acquire(y)) r = *x", ["release", "acquire"]),
        (
            "WRITE_ONCE(*y, 1); synchronize_rcu();",
            "",
            "rcu_read_lock(); if (!READ_ONCE(*y)) r = *x; rcu_read_unlock()",
            ["grace period", "read-side lock", "read-side unlock"],
        ),
    ],
)
def test_the_kernels_plain_accesses_are_protected(before, after, reader, means):
    bodies = [f"{before} *x = 1; {after};", f"int r = 0; {reader};"]
    program = kernel.litmus("linux", "int *x, int *y", bodies, "exists (1:r=2)")
    told = str(axiomatic.check(program, kernel.model("linux")).explanation)
    assert all(f"the {one} by" in told.partition("from racing")[2] for one in means)


JOINED = """#include <pthread.h>
#include <stdatomic.h>
atomic_int done;
int data;
void *work(void *unused) { data = 1; done = 1; return 0; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, work, 0);
  while (!done) {}
  %s
  return data;
}
"""


@pytest.mark.parametrize("join", ["", "pthread_join(thread, 0);"])
def test_no_order_gets_the_credit_for_a_join(join, tmp_path):
    (tmp_path / "joined.c").write_text(JOINED % join)
    told = str(axiomatic.check(tmp_path / "joined.c").explanation)
    assert ("through the seq_cst write by work#1" in told) == (not join)


def test_other_errors_name_their_cause():
    with pytest.raises(axiomatic.InputError, match="1:33: error: there are no structs"):
        axiomatic.parse("shared o; thread A { local r = o->ref; }", "test.ax")
    assert "did you mean 'spinlock.c'?" in invoke("check", "spinlock").stderr
    assert "did you mean" not in invoke("check", "mine.c").stderr


def test_a_mismatch_within_a_bound_says_so(tmp_path):
    (tmp_path / "t.litmus").write_text(
        "C t\n(* Result: Always *)\n{}\nP0(int *x) { while (*x < 9) *x = *x + 1; }\nexists (x=9)"
    )
    text = invoke("check", tmp_path / "t.litmus", "--expect-comments").stdout
    assert "no execution ends (within the loop bound" in text

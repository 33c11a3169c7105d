"""Iterations that write, and for which the harness vouches."""

import pytest

import axiomatic

POLLING = """
#include <pthread.h>
void __VERIFIER_spin_end(int), __VERIFIER_assume(int), abort(void);
_Bool __VERIFIER_nondet_bool(void);
_Atomic int busy, flag, looks;
void *setter(void *_) { flag = SET; return 0; }
int main(void) {
  pthread_t thread;
  int tries = 0;
  pthread_create(&thread, 0, setter, 0);
  for (int done = 0; !done; __VERIFIER_spin_end(done)) {
    busy++;
    for (int i = 0; i < READS; i++) (void)(looks + i);
    done = DONE;
    busy--;
  }
}"""


def verdict(model="rc11", timeout=30, **defines):
    program = axiomatic.parse(POLLING, "a.c", defines={"SET": 0, "READS": 0, "DONE": "flag"} | defines)
    return axiomatic.live(program, model, timeout=timeout).verdict


def test_they_hang_only_if_the_next_would_be_futile_too():
    assert verdict(SET=1) == "holds"
    assert verdict(SET=0) == "fails"


@pytest.mark.parametrize(
    ("done", "expected"),
    [
        ("__VERIFIER_nondet_bool()", "fails"),
        ("(__VERIFIER_nondet_bool(), flag == SET)", "holds"),
        ("({ if (tries++) { busy = 0; for (;;); } 0; })", "fails"),
        ("({ if (tries++) { busy = 0; while (!flag); } 0; })", "fails"),
        ("({ if (tries++) abort(); 0; })", "holds"),
        ("({ __VERIFIER_assume(!tries++); 0; })", "holds"),
        ("({ if (tries++) { looks = 1; for (;;); } 0; })", "fails"),
        ("({ if (!looks) looks = 1; else if (looks++) for (;;); 0; })", "fails"),
        ("tries++ == 2", "holds"),
        ("tries++ == 9", "holds"),
        ("(looks = !looks, flag)", "fails"),
        ("(looks = 1, looks = 0, flag)", "fails"),
    ],
)
def test_what_the_next_iterations_come_to(done, expected):
    assert verdict(DONE=done) == expected


@pytest.mark.parametrize("model", ["rc11", "power"])
@pytest.mark.parametrize("count", ["tries++", "looks++"])
def test_an_iteration_with_an_effect_hides_no_failure(count, model):
    defines = {"SET": 0, "READS": 0, "DONE": f"({{ if ({count} == 2) abort(); 0; }})"}
    program = axiomatic.parse(POLLING, "a.c", defines=defines)
    assert axiomatic.check(program, model, timeout=30).verdict == "reachable"


def test_a_store_that_seems_idle_may_undo_a_later_write():
    body = "if (!flag) busy = 0; done = flag;"
    text = POLLING.replace("busy++;", "").replace("busy--;", "").replace("done = DONE;", body)
    text = text.replace("flag = SET;", "busy = 5; flag = 1;").removesuffix("}") + "if (!busy) abort(); }"
    assert axiomatic.check(axiomatic.parse(text, "a.c", defines={"READS": 0})).verdict == "reachable"


def test_a_guess_about_an_update_is_tried_both_ways():
    attempt = "__atomic_compare_exchange_n((int *)&flag, &(int){1}, 2, 0, __ATOMIC_RELEASE, __ATOMIC_RELAXED)"
    assert verdict("power", DONE=attempt, SET=0) == "fails"
    assert verdict("power", DONE=attempt, SET=1) == "holds"


@pytest.mark.parametrize(
    "defines", [{"READS": 2100}, {"DONE": "(looks++, flag)"}, {"DONE": "(tries++, flag)"}]
)
def test_a_hang_that_is_not_followed_to_its_end_gives_no_proof(defines):
    assert verdict(timeout=2, **defines) != "holds"


def test_a_thread_that_repeats_itself_while_memory_changes_is_not_waiting():
    counting = "looks++; if (looks > 1) { while (looks < 1500) looks++; } else looks++; looks = 1;"
    program = axiomatic.parse(
        POLLING.replace("done = DONE;", counting + "done = flag;"), "a.c", defines={"SET": 0, "READS": 0}
    )
    assert axiomatic.live(program, timeout=2).verdict != "holds"

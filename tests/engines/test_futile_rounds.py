"""Iterations that write, and for which the harness vouches."""

import pytest

import axiomatic

POLLING = """
#include <pthread.h>
void __VERIFIER_spin_end(int);
_Bool __VERIFIER_nondet_bool(void);
_Atomic int busy, flag, looks;
void *setter(void *_) { flag = SET; return 0; }
int main(void) {
  pthread_t thread;
  pthread_create(&thread, 0, setter, 0);
  for (int done = 0; !done; __VERIFIER_spin_end(done)) {
    busy = 1;
    for (int i = 0; i < READS; i++) (void)(looks + i);
    done = DONE;
    busy = 0;
  }
}"""


def verdict(**defines):
    program = axiomatic.parse(POLLING, "a.c", defines={"SET": 0, "READS": 0, "DONE": "flag"} | defines)
    return axiomatic.live(program, timeout=2).verdict


def test_they_hang_only_if_the_next_would_be_futile_too():
    assert verdict(SET=1) == "holds"
    assert verdict(SET=0) == "fails"


@pytest.mark.parametrize("defines", [{"READS": 2100}, {"DONE": "__VERIFIER_nondet_bool()"}])
def test_a_hang_that_is_not_followed_to_its_end_gives_no_proof(defines):
    assert verdict(**defines) != "holds"


def test_a_thread_that_repeats_itself_while_memory_changes_is_not_waiting():
    counting = "looks++; if (looks > 1) { while (looks < 1500) looks++; } else looks++; looks = 1;"
    program = axiomatic.parse(
        POLLING.replace("done = DONE;", counting + "done = flag;"), "a.c", defines={"SET": 0, "READS": 0}
    )
    assert axiomatic.live(program, timeout=2).verdict != "holds"

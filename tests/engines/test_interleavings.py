import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.loading import model_named

PING_PONG = """
#include <assert.h>
#include <pthread.h>
_Atomic int ball, hits;
void *player(void *side) {
  for (;;)
    if (ball == (long)side) { ball = !side; hits = (hits + 1) % 8; assert(hits != LIMIT); }
}
int main(void) {
  pthread_t other;
  pthread_create(&other, 0, player, 0);
  player((void *)1);
}"""


def findings(limit):
    program = axiomatic.parse(PING_PONG, "a.c", defines={"LIMIT": limit})
    return [found for found in Enumeration(program, model_named("tso"), "interleavings").findings() if found]


def test_a_failure_of_an_endless_program_is_found_with_its_run():
    [found] = findings(7)
    assert found.kind == "assertion"
    assert found.run.events[-1].read == 7


def test_the_search_ends_when_the_states_do():
    assert findings(8) == []

"""C programs at the edge of each shortcut's argument."""

import pytest

import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.loading import model_named
from helpers.real_c import flaw

PRELUDE = """
#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
#define GET(x) __atomic_load_n(&(x), __ATOMIC_RELAXED)
#define ACQUIRE(x) __atomic_load_n(&(x), __ATOMIC_ACQUIRE)
#define SET(x, v) __atomic_store_n(&(x), v, __ATOMIC_RELAXED)
#define RELEASE(x, v) __atomic_store_n(&(x), v, __ATOMIC_RELEASE)
#define TICKET __atomic_fetch_add(&c, 1, __ATOMIC_RELAXED)
#define GO(t, f) pthread_t t; pthread_create(&t, 0, f, 0)
#define JOIN(t) pthread_join(t, 0)
void __VERIFIER_assume(long); unsigned char __VERIFIER_nondet_uchar(void); _Bool __VERIFIER_nondet_bool(void);
int a, b, c, d, *p, many[40];
_Thread_local int own;
union { long whole; int half[2]; } u;
pthread_mutex_t m; pthread_cond_t condition;
void *h(void *arg) { SET(c, 1); return 0; }
"""


def program(main, f="", g=""):
    threads = "".join(f"void *{n}(void *arg) {{ {body} return 0; }}\n" for n, body in (("f", f), ("g", g)))
    return axiomatic.parse(f"{PRELUDE}{threads}int main(void) {{ {main} }}", "edge.c")


TWINS = "GO(t, f); GO(u, f);"
FREES = "while (!ACQUIRE(a)); free(p);"
CASES = {
    "a thread is spawned between the joins of twins": (
        "assertion", f"{TWINS} JOIN(t); GO(v, g); JOIN(u); JOIN(v);",
        "if (!TICKET) SET(d, 1);", "assert(GET(d));",
    ),
    "the first twin never ends": (
        "assertion", f"{TWINS} JOIN(t); assert(0);", "if (!TICKET) while (!GET(a));",
    ),
    "another thread joins the twin that never ends": (
        "assertion", f"{TWINS} pthread_t v; pthread_create(&v, 0, g, (void *)t);",
        "if (!TICKET) while (!GET(a));", "JOIN((pthread_t)arg); assert(0);",
    ),
    "a fence is between the spawns of twins": (
        "race", "GO(v, g); while (!GET(a)); GO(t, f); __atomic_thread_fence(__ATOMIC_ACQUIRE); GO(u, f);",
        "if (TICKET) b = d;", "d = 1; RELEASE(a, 1);",
    ),
    "an allocation is between the spawns of twins": (
        "memory", "GO(t, f); int *q = calloc(1, 4); GO(u, f); SET(p, q);",
        "int *q; if (TICKET && (q = GET(p))) assert(!*q);",
    ),
    "twins spin after a write of their own": (
        "hang", f"{TWINS} JOIN(t); JOIN(u);", "own = 1; while (!GET(a));",
    ),
    "a repeated store races with a read": (
        "race", "int r = d; GO(t, f); while (!ACQUIRE(a)); r = d; SET(b, 1);",
        "while (!GET(b)) { d = 1; RELEASE(a, 1); }",
    ),
    "the second of two repeated stores is overwritten": (
        "assertion", "GO(t, f); while (!GET(b)); SET(b, 0); while (!GET(b)); assert(0);",
        "while (!GET(c)) { SET(a, 1); SET(b, 1); }",
    ),
    "a repeated store after an idle update is overwritten": (
        "assertion", "GO(t, f); while (!GET(b)); SET(b, 0); while (!GET(b)); assert(0);",
        "while (!__atomic_fetch_or(&c, 0, __ATOMIC_RELAXED)) SET(b, 1);",
    ),
    "a spin's object is freed before an exit": (
        "memory", f"p = calloc(1, 4); GO(t, f); {FREES} exit(0);", "RELEASE(a, 1); while (!GET(*p));",
    ),
    "an idle ending's object is freed": (
        "memory", f"p = calloc(1, 4); GO(u, g); GO(t, f); {FREES} JOIN(t);",
        "RELEASE(a, 1); GET(*p); __atomic_load_n(&b, __ATOMIC_SEQ_CST);", "SET(b, 1);",
    ),
    "a thread only reads its way through many void rounds": (
        "assertion", "GO(t, f); for (int i = 0; i < 4; i++) { while (!GET(a)); while (GET(a)); } assert(0);",
        "while (!GET(c)) { SET(a, 1); SET(a, 0); }",
    ),
    "void rounds have no read": (
        "assertion", "GO(t, f); GO(u, g);", "for (;;) { SET(a, 1); SET(a, 0); }", "assert(0);",
    ),
    "a thread counts needless wake-ups by trying the mutex": (
        "assertion",
        "GO(t, f); for (int i = 0; i < 3; i++) { __VERIFIER_assume(pthread_mutex_trylock(&m));"
        "pthread_mutex_lock(&m); pthread_mutex_unlock(&m); } assert(0);",
        "pthread_mutex_lock(&m); while (!d) pthread_cond_wait(&condition, &m);",
    ),
    "half of an atomic word is read first": (
        "none", "a = u.half[1]; SET(u.whole, -1); assert(!a && GET(u.whole) == -1 && u.half[1] == -1);",
    ),
    "a detour that reads a newer write races with what follows the old way": (
        "race", "GO(t, f); GO(u, g);",
        "if (ACQUIRE(a)) { int r = d; } SET(b, 1);", "RELEASE(a, 1); while (!GET(b)); d = 1;",
    ),
    "so does a spin": (
        "race", "GO(v, h); GO(t, f); GO(u, g);",
        "while (!GET(c)) if (ACQUIRE(a)) { int r = d; } SET(b, 1);", "RELEASE(a, 1); while (!GET(b)); d = 1;",
    ),
    "a write is inert for a spin, but not for a read that knew of a later one": (
        "assertion",
        "SET(d, 1); GO(t, f); GO(u, g); int k = __VERIFIER_nondet_uchar();"
        "if (k) while (!ACQUIRE(a)); else while (!GET(a));"
        "SET(own, k); SET(b, 1); SET(c, __VERIFIER_nondet_bool()); assert(GET(d) != 1);",
        "SET(d, 2); RELEASE(a, 1);",
        "while (!GET(b)); while (GET(d) == 1); for (int i = 0; i < 8; i++) SET(many[i], 1);",
    ),
    "a freed object has a cell that no merged search has met": (
        "memory",
        "p = calloc(2, 4); GO(t, f); while (!GET(a)); for (int i = 0; i < 8; i++) SET(many[i], 1); free(p);",
        "int k = __VERIFIER_nondet_uchar(); SET(b, 1); if (!k) SET(p[1], 1);"
        "SET(own, k); SET(c, __VERIFIER_nondet_bool()); SET(a, 1);",
    ),
    "an object is published between two allocations on the stack": (
        "none",
        "int *q[2]; p = 0; malloc(4);"
        "for (int i = 0; i < 2; i++) { *(q[i] = __builtin_alloca(4)) = i; SET(a, 1); } assert(!*q[0]);",
    ),
}  # fmt: skip


@pytest.mark.parametrize("name", CASES)
def test_the_flaw_is_found(name):
    expected, *code = CASES[name]
    assert flaw(program(*code)) == expected


@pytest.mark.parametrize("model", ["rc11", "tso", "pso", "ra"])
def test_twins_that_are_joined_together_count_once(model):
    twins = program(f"{TWINS} GO(v, f); JOIN(u); JOIN(t); JOIN(v); assert(c == 3);", "TICKET;")
    search = Enumeration(twins, model_named(model), "safety")
    assert not any(search.findings())
    assert search.progress.complete == 1


def test_a_store_is_not_torn_by_an_earlier_read_of_its_half():
    reads = "a = u.half[0]; GO(t, f); a = u.half[0]; b = u.half[1]; assert(!a || b);"
    assert axiomatic.check(program(reads, "u.whole = -1;"), "sc").verdict == "unreachable"


def test_a_way_that_is_taken_again_for_its_ghosts_counts_once():
    threads = (
        "while (!GET(c)) if (ACQUIRE(a)) { int r = d; } RELEASE(b, 1);",
        "RELEASE(a, 1); while (!ACQUIRE(b)); d = 1;",
    )
    result = axiomatic.run(program("GO(v, h); GO(t, f); GO(u, g);", *threads))
    assert (result.positive, list(result.flags)) == (1, [])


def test_an_execution_that_exits_counts_once():
    threads = "if (GET(a)) SET(b, 1); else SET(c, 1);", "if (!GET(b) && GET(c)) SET(a, 1);"
    counts = {
        axiomatic.run(program(f"GO(t, f); GO(u, g); {end}", *threads)).positive for end in ("", "exit(0);")
    }
    assert counts == {2}


def test_ways_that_are_all_blocked_stop_at_the_time_limit():
    each = "for (int i = 0; i < 40; i++)"
    blocked = program(f"GO(t, f); {each} SET(many[i], 0);", f"{each} GET(many[i]); __VERIFIER_assume(0);")
    with pytest.raises(axiomatic.LimitError):
        axiomatic.run(blocked, timeout=0.3)

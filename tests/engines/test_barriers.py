"""One order of the arrivals at a barrier stands for all, unless the program can tell them apart."""

import pytest

import axiomatic
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.loading import model_named
from helpers import threads
from helpers.sampling import random_cases

MEET = "pthread_barrier_wait(&g)"


def program(*bodies, size, after=""):
    before = f"pthread_barrier_init(&g, 0, {size});" if size else ""
    return threads.program(*bodies, shared="pthread_barrier_t g; int seen[4];", before=before, after=after)


def search(subject, model, shortcut=True):
    enumeration = Enumeration(subject, model_named(model), "safety")
    enumeration.assumptions.plain_barriers = shortcut
    found = (finding for finding in enumeration.findings() if finding)
    flaws = {f.run.threads[f.thread].site if f.kind == "assertion" else f.kind for f in found}
    return flaws, enumeration.progress.complete


@pytest.mark.parametrize(("model", "rounds"), [("rc11", 3), ("tso", 1), ("aarch64", 1)])
def test_the_arrivals_count_once(model, rounds):
    bodies = [f"seen[{n}] = 1; {MEET}; assert(seen[{(n + 1) % 4}]);" for n in range(4)]
    bodies = [body + f"{MEET};" * (rounds - 1) for body in bodies]
    assert search(program(*bodies, size=4, after="pthread_barrier_destroy(&g);"), model) == (set(), 1)


def test_its_memory_may_be_used_again():
    shared = "union { pthread_barrier_t g; _Atomic long count; } u;"
    before = "pthread_barrier_init(&u.g, 0, 1); pthread_barrier_wait(&u.g); u.count = 0;"
    subject = threads.program(
        "a = u.count++;", "u.count++;", shared=shared, before=before, after="assert(!a);"
    )
    assert axiomatic.check(subject).verdict == "reachable"


@pytest.mark.parametrize("thread", range(3))
def test_each_thread_may_come_last(thread):
    bodies = [f"if ({MEET}) seen[{n}] = 1;" for n in range(3)]
    assert axiomatic.check(program(*bodies, size=3, after=f"assert(!seen[{thread}]);")).verdict == "reachable"


@pytest.mark.parametrize("thread", range(3))
def test_each_of_too_many_threads_may_be_left_behind(thread):
    bodies = [f"{MEET}; {'' if n == thread else 'assert(!ADD(x, relaxed));'}" for n in range(3)]
    assert axiomatic.check(program(*bodies, size=2)).verdict == "reachable"


@pytest.mark.parametrize("model", ["rc11", "pso"])
def test_an_arrival_does_not_learn_of_the_initialisation_from_another(model):
    first = f"pthread_barrier_init(&g, 0, 2); STORE(x, 1, relaxed); {MEET};"
    subject = program(first, f"while (!LOAD(x, relaxed)); {MEET};", size=0)
    assert axiomatic.check(subject, model).verdict == "undefined"


@random_cases(8, decided=1)
def test_the_shortcut_changes_nothing(random):
    def step():
        cell, order = random.choice("xy"), random.choice(("relaxed", "seq_cst"))
        load, store = f"LOAD({cell}, {order})", f"STORE({cell}, {random.randint(1, 2)}, {order});"
        return random.choice(
            (store, store, f"assert({load} != {random.randint(0, 2)});", f"r += {load};", "")
        )

    def body():
        meetings = "".join(f"{MEET}; {step()}" for _ in range(rounds))
        return f"int r = 0; {step()} {meetings} assert(r != {random.randint(1, 3)});"

    rounds, model = random.randint(1, 2), random.choice(("rc11", "rc11", "sc", "tso", "ra"))
    bodies = [body() for _ in range(4 - rounds)]
    subject = program(
        *bodies,
        size=random.choice((len(bodies), 2)),
        after=random.choice(("", "pthread_barrier_destroy(&g);")),
    )
    assert search(subject, model)[0] == search(subject, model, shortcut=False)[0], (model, bodies)

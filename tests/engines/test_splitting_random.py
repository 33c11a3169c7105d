"""A search that is split into tiny parts, in any order, finds and counts what the whole one does."""

import pickle
from functools import partial

import pytest

import axiomatic
from axiomatic.engines.enumeration.exploration import merging
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.enumeration.sharing.splitting import Budget, Pace, Splitting
from axiomatic.loading import model_named
from axiomatic.support.clock import LimitError, TimeLimit
from helpers import synchronising, threads
from helpers.sampling import give_up, random_cases

pytestmark = pytest.mark.usefixtures("limits_in_processor_time")
MODELS = ["rc11", "sc", "tso", "pso", "ra", "wra"]


class Strangers:
    """Workers that share nothing with the leader, answer in any order, and sometimes die."""

    size = 3

    def __init__(self, random, load, model, deaths=0.01):
        self.random, self.load, self.model, self.deaths = random, load, model, deaths
        self.answered = self.hired = 0

    def __call__(self, hand, recipe):
        self.hands = [recipe(self.load(), self.model) for _ in range(self.size)]
        self.chunks, self.hired = [], self.hired + 1
        return self

    def feed(self, work):
        while len(self.chunks) < self.size and (chunk := work.take()):
            self.chunks.append(chunk)

    def collect(self, work):
        chunk = self.chunks.pop(self.random.randrange(len(self.chunks)))
        if self.random.random() < self.deaths:
            work.lose(chunk, "it died")
            return
        result = self.random.choice(self.hands)(pickle.loads(pickle.dumps(chunk[0][1])))
        self.answered += result is not None
        work.finish(chunk, [pickle.loads(pickle.dumps(result))])

    def close(self):
        pass


def searched(load, model, aim, bound=None, crew=None, warm_up=3, steps=4):
    """The final states, the kinds of finding, and the progress."""
    states = set()

    def setting(program, model):
        search = Enumeration(program, model, aim, bound)
        search.watch = lambda state, ended: ended and states.add(state)
        return search, lambda finding: finding.kind not in kinds

    program, kinds = load(), set()
    search, _ = setting(program, model)
    if crew:
        pace = Pace(Budget(60, warm_up), Budget(60, steps), Budget(60, 1))
        search.drive = Splitting(crew, setting, program, model, pace)
    kinds.update(finding.kind for finding in search.findings() if finding)
    return states, kinds, search.progress


def compared(random, text, name, aim, bound):
    load, model = partial(axiomatic.parse, text, "a.ax"), model_named(name)
    crew = Strangers(random, load, model)
    try:
        with TimeLimit(0.15):
            whole = searched(load, model, aim, bound)
    except LimitError:
        give_up()
    split = searched(load, model, aim, bound, crew, random.randint(1, 20), random.randint(2, 40))
    assert (*split[:2], split[2].cut) == (*whole[:2], whole[2].cut), text
    return whole[2], split[2], crew.answered > 3


@pytest.mark.parametrize("name", MODELS)
@random_cases(15, decided=0.3)
def test_each_execution_is_counted_once(name, random):
    text = synchronising.program_text(random, name == "rc11", random.random() < 0.4, random.randint(7, 10))
    whole, split, shared = compared(random, text, name, "counting", 2)
    assert split.complete == whole.complete, text
    return shared


@pytest.mark.parametrize("name", MODELS)
@random_cases(15, decided=0.2)
def test_the_shortcuts_survive_splitting(name, monkeypatch, random):
    monkeypatch.setattr(merging, "_SMALL", 0)
    monkeypatch.setattr(merging, "_CREDIT", 10**9)
    text = synchronising.program_text(random, name == "rc11", random.random() < 0.6, random.randint(8, 11))
    return compared(random, text, name, random.choice(["safety", "liveness"]), None)[2]


_PUSH = "int *n = malloc(4); *n = 1; if (ADD(x, acq_rel) == {0}) late(n); STORE(y, {0}, relaxed);"
_LATE = {
    "an object": "void late(int *n) { free(n); n = malloc(8); *n = LOAD(y, relaxed); }",
    "a thread": "void *t(void *_) { STORE(y, 7, relaxed); return 0; }"
    "void late(int *n) { pthread_t h; pthread_create(&h, 0, t, 0); pthread_join(h, 0); }",
    "a fence": "void late(int *n) { FENCE(seq_cst); }",
    "a cut cell": "void late(int *n) { *(char *)n = 2; }",
    "a failure": "void late(int *n) { assert(LOAD(y, relaxed) != 3); }",
    "a race": "void late(int *n) { data++; }",
}


@pytest.mark.parametrize("late", _LATE)
@random_cases(1, decided=1)
def test_what_only_a_late_part_of_a_c_program_meets(late, random):
    bodies = [_PUSH.format(n) for n in (2, 3, 0)]
    load, model = partial(threads.program, *bodies, shared=_LATE[late]), model_named("rc11")
    crew = Strangers(random, load, model)
    _, kinds, whole = searched(load, model, "counting")
    _, found, split = searched(load, model, "counting", None, crew, 10, 10)
    assert (found, split.complete) == (kinds, whole.complete)
    assert crew.answered


@random_cases(1, decided=1)
def test_a_part_that_is_always_lost_gives_no_answer(random):
    load, model = partial(axiomatic.load, "SB"), model_named("tso")
    with pytest.raises(LimitError, match="lost 3 times: it died"):
        searched(load, model, "counting", None, Strangers(random, load, model, deaths=1), 1)


@random_cases(1, decided=1)
def test_workers_go_on_merging(random):
    body = "await(cas(owner, 0, i, acquire)); sum += i; store(owner, 0, release);"
    load = partial(axiomatic.parse, f"shared owner, sum;\nthread P(i in 1..8) {{ {body} }}", "a.ax")
    crew = Strangers(random, load, model := model_named("tso"))
    whole = searched(load, model, "safety")[2]
    split = searched(load, model, "safety", None, crew, 100, 300)[2]
    assert crew.answered > 10
    assert split.complete + split.blocked < 2 * crew.size * (whole.complete + whole.blocked) < 5000  # Of 8!.

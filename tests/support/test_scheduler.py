from itertools import count, islice
from math import inf

import pytest

from axiomatic.support import scheduler
from axiomatic.support.clock import LimitError, OutOfTimeError, TimeLimit
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Scheduler, alongside, first_answer
from helpers.searches import finish


@pytest.fixture
def now(monkeypatch):
    """A clock that only the searches move."""
    seconds = [0]
    monkeypatch.setattr(scheduler, "monotonic", lambda: seconds[0])
    monkeypatch.setattr(scheduler, "_SMALL", inf)
    return seconds


@pytest.fixture
def held(monkeypatch):
    """The bytes that each search holds."""
    sizes = {"process": 1}
    monkeypatch.setattr(scheduler, "_resident", lambda: sum(sizes.values()))
    monkeypatch.setattr(scheduler, "_SMALL", 0)
    monkeypatch.setattr(scheduler, "_MEASURED_TURN", 0)
    return sizes


def working(name, now, steps=None):
    for _ in islice(count(), steps):
        now[0] += 1
        yield name
        yield None


def failing(error):
    yield
    raise error


def growing(name, held, step):
    try:
        while True:
            held[name] = held.get(name, 0) + step
            yield
    finally:
        held[name] = 0


def waiting_for(name, held):
    """Until that search has been closed."""
    while held.get(name) != 0:
        yield
    return "answer"


def test_time_is_shared_in_proportion(now):
    found = [name for name in alongside(working("a", now), working("b", now, 10), share=0.25) if name]
    assert found.count("b") == 10 and 36 <= found.count("a") <= 44


def test_a_delayed_search_waits_for_the_other(now):
    found = [name for name in alongside(working("a", now, 8), working("b", now), delay=5) if name]
    assert found[:7] == ["a"] * 6 + ["b"]


def test_the_last_error_is_raised_if_every_task_drops_out():
    with pytest.raises((LimitError, UnsupportedError)):
        finish(first_answer(failing(LimitError()), failing(UnsupportedError())))


def test_the_time_limit_ends_all_tasks(held):
    with pytest.raises(OutOfTimeError), TimeLimit(0.01):
        finish(first_answer(waiting_for("nothing", held)))


def test_a_limit_retires_only_the_task_that_met_it(held):
    tasks = growing("greedy", held, 1 << 26), failing(LimitError()), waiting_for("greedy", held)
    with TimeLimit(5):
        assert finish(first_answer(*tasks)) == "answer"


def test_an_inner_task_does_not_pay_for_an_outer_one(held):
    inner = first_answer(waiting_for("greedy", held))
    with TimeLimit(5):
        assert finish(first_answer(inner, growing("greedy", held, 1 << 26))) == "answer"


def test_an_inner_task_gives_way_to_its_sibling(held):
    inner = first_answer(growing("greedy", held, 1 << 26), waiting_for("greedy", held))
    with TimeLimit(5):
        assert finish(first_answer(inner, waiting_for("nothing", held))) == "answer"


def test_work_outside_is_told_when_it_has_filled_the_memory(held):
    tasks = Scheduler()
    tasks.add_task(growing("modest", held, 1))
    tasks.attempt()
    tasks.refuse_crowding()
    held["solver"] = scheduler.MEMORY_LIMIT
    tasks.attempt()
    with pytest.raises(LimitError, match="memory limit"):
        tasks.refuse_crowding()
    assert len(tasks) == 1


def test_newcomers_do_not_starve_a_search_that_has_paused(now):
    searches, found = Scheduler(), []
    searches.add(working("old", now))
    for _ in range(20):
        found += searches.turn()
        searches.add(working("new", now, 1))
    assert found.count("old") > 2

"""The explorers on programs whose behaviour is known."""

import pytest

from axiomatic.explorers.queries.liveness import Liveness, Visits
from axiomatic.explorers.queries.races import search_races
from axiomatic.explorers.queries.reachability import search_backward, search_forward
from axiomatic.explorers.queries.robustness import search_robustness
from axiomatic.explorers.queries.traps import search_traps
from axiomatic.explorers.results import (
    Bounded,
    FaultError,
    InfiniteValuesError,
    NotSequential,
    Proved,
    Race,
    Reachable,
    Trap,
)
from axiomatic.support import scheduler
from axiomatic.support.clock import LimitError, OutOfTimeError, TimeLimit
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import first_answer
from helpers.compiling import compiled
from helpers.searches import finish
from helpers.traces import cycle, event_at

WEAKER_AND_WEAKER = ("sc", "tso", "sra", "ra", "wra")


def litmus(*threads: str) -> str:
    """Threads such as "Wx1 Ry0". The target is that every read sees its value."""
    bodies = [
        " ".join(f"{x} = {v};" if kind == "W" else f"assume({x} == {v});" for kind, x, v in thread.split())
        for thread in threads
    ]
    return (
        "shared w, x, y, z;" + "".join(f"thread P{i} {{ {b} }}" for i, b in enumerate(bodies)) + "exists (1);"
    )


STREAM = """
shared data, flag, noise;
thread Writer { while (true) { data = 1; flag = 1; local heard = noise; } }
thread Reader { noise = 1; if (flag == 1) assert(data == 1); }
"""

COUNTER = "shared n; thread P(i in 0..1) { while (true) { faa(n, 1); assert(n != 0); } }"

TICKET = """
const N = 4;
shared next : 0..N - 1, serving : 0..N - 1, owner;
thread P(i in 1..N) {
  while (true) {
    local ticket = faa(next, 1);
    await(serving == ticket);
    cs: owner = 1;
    serving = ticket + 1;
  }
}
never (P@cs > 1);
"""


@pytest.mark.parametrize(
    ("threads", "strongest"),
    [
        (("Wx1 Ry0", "Wy1 Rx0"), "tso"),
        (("Wx1", "Rx1 Ry0", "Ry1 Rx0", "Wy1"), "sra"),
        (("Wx1 Wy2 Ry1", "Wy1 Wx2 Rx1"), "ra"),
        (("Wx1 Rx2", "Wx2 Rx1"), "wra"),
        (("Wx1 Wy1", "Ry1 Rx0"), None),
        (("Wx1 Wz1", "Wy1 Wz1", "Rz1 Ww1 Rx0", "Rw1 Ry0"), None),
        (
            (
                "Wx0 Wx1 Rz1 Ry0",
                "Wy0 Wy1 Rx1 Rz0",
                "Wz0 Wz1 Ry1 Rx0",
                "Rx1 Ry1 Rz0",
                "Ry1 Rz1 Rx0",
                "Rz1 Rx1 Ry0",
            ),
            "sra",
        ),
    ],
)
def test_litmus_tests_separate_the_models(threads, strongest):
    allowed = False
    for model in WEAKER_AND_WEAKER:
        allowed |= model == strongest
        program = compiled(litmus(*threads), model)
        methods = [search_forward] * (len(threads) < 6 or model == "sc") + [search_backward] * (model != "ra")
        for method in methods:
            assert isinstance(finish(method(program, model)), Reachable if allowed else Proved)


@pytest.mark.parametrize("model", ["tso", "sra", "wra"])
def test_only_the_backward_search_proves_an_unbounded_stream(model):
    program = compiled(STREAM, model)
    assert finish(search_forward(program, model, bound=4)) == Bounded(4)
    assert isinstance(finish(search_backward(program, model)), Proved)
    both = first_answer(search_forward(program, model), search_backward(program, model))
    assert isinstance(finish(both), Proved)


@pytest.mark.parametrize("method", [search_forward, search_backward])
def test_a_witness_names_the_assertion_and_the_writes_read(method):
    program = compiled(STREAM, "pso")
    trace, (thread, site), _ = finish(method(program, "pso"))
    assert "assert" in program.threads[thread].sites[site].text
    _, flag, data = trace.runs[thread].events
    assert (flag.read, event_at(trace, flag.source).written) == (1, 1)
    assert (data.read, data.source) == (0, None)


@pytest.mark.parametrize("method", [search_forward, search_backward])
def test_a_trace_has_the_choices_of_a_local_loop(method):
    text = "shared x; thread P { local n = 0; while (any(0, 1)) n = (n + 1) % 9; x = n; } exists (x == 3);"
    program = compiled(text, "tso")
    found = finish(method(program, "tso"))
    assert found.trace.runs[0].choices == (1, 1, 1, 0)
    assert found.trace.runs[0].stop == len(program.threads[0].code.ops)
    assert list(found.observed.values()) == [3]


@pytest.mark.parametrize("method", [search_forward, search_backward])
def test_speculation_is_bounded_by_the_pending_reads(method):
    program = compiled(litmus("Rx1 Wy1", "Ry1 Wx1"), "speculative")
    assert finish(method(program, "speculative", speculation=0)) == Bounded(0)
    assert isinstance(finish(method(program, "speculative", speculation=1)), Reachable)
    coherence = compiled(litmus("Rx1 Rx0", "Wx1"), "speculative")
    assert isinstance(finish(method(coherence, "speculative", speculation=2)), Proved)


def test_values_out_of_thin_air_are_not_finite():
    program = compiled(
        "shared x, y; thread P { y = x; } thread Q { x = y; } exists (x == 42);", "speculative"
    )
    with pytest.raises(InfiniteValuesError):
        finish(search_backward(program, "speculative"))


def test_an_unbounded_counter_is_named():
    with pytest.raises(InfiniteValuesError) as error:
        finish(search_backward(compiled(COUNTER, "tso"), "tso"))
    assert str(error.value).startswith("n may take")


@pytest.mark.parametrize(("claim", "expected"), [("n == 6", Proved), ("n < 6", Reachable)])
def test_a_counter_in_a_counted_loop_is_finite(claim, expected):
    text = f"shared n; thread P(i in 1..2) {{ for (k in 1..3) faa(n, 1); }} forall ({claim});"
    assert isinstance(finish(search_backward(compiled(text, "tso"), "tso")), expected)


def test_limits_end_an_infinite_search(monkeypatch):
    program = compiled(COUNTER, "sc")
    with pytest.raises(OutOfTimeError), TimeLimit(0.01):
        finish(search_forward(program, "sc"))
    for name, value in {"MEMORY_LIMIT": 0, "_LEAST_ROOM": 100_000, "_SMALL": 0}.items():
        monkeypatch.setattr(scheduler, name, value)
    with pytest.raises(LimitError, match="memory limit"):
        finish(first_answer(search_forward(program, "sc")))


def search_liveness(program, model, visits=None):
    """Forward within a small size, and then without one."""
    question = Liveness(program, model, visits)
    found = yield from question.within(4)
    if isinstance(found, Bounded):
        return (yield from search_traps(question, "wra" if model == "ra" else None))
    return found


@pytest.mark.parametrize("method", [search_forward, search_backward, search_liveness, search_robustness])
def test_a_fault_comes_with_its_trace(method):
    program = compiled("shared i, a[2]; thread P { i = 2; } thread Q { a[i] = 1; }", "tso")
    with pytest.raises(FaultError) as error:
        finish(method(program, "tso"))
    assert error.value.trace.runs[1].events[0].read == 2


def test_what_cannot_be_modelled_is_refused():
    with pytest.raises(UnsupportedError):
        finish(search_backward(compiled(STREAM, "ra"), "ra"))
    with pytest.raises(UnsupportedError):
        finish(search_robustness(compiled(STREAM, "wra"), "wra"))


def test_symmetry_shrinks_the_search():
    program = compiled(TICKET, "sc")
    reduced, full = (finish(search_forward(program, "sc", reduce=on)) for on in (True, False))
    assert reduced.states * 10 < full.states


def test_an_asymmetric_condition_keeps_the_threads_apart():
    for winner in range(3):
        text = f"shared x; thread P(i in 0..2) {{ local won = cas(x, 0, 1); }} exists (P{winner}.won == 1);"
        found = finish(search_forward(compiled(text, "sc"), "sc"))
        assert found.trace.runs[winner].events[0].written == 1


@pytest.mark.parametrize("model", ["tso", "pso", "ra"])
def test_store_buffering_has_its_cycle(model):
    found = finish(search_robustness(compiled(litmus("Wx1 Ry0", "Wy1 Rx0"), model), model))
    assert [relation for _, relation, _ in cycle(found.trace)] == ["po", "fr", "po", "fr"]


@pytest.mark.parametrize("model", ["tso", "ra"])
def test_a_ticket_lock_is_robust(model):
    assert isinstance(finish(search_robustness(compiled(TICKET, model), model)), Proved)


@pytest.mark.parametrize(("section", "robust"), [("lock", True), ("noop", False)])
def test_the_global_lock_of_automata_drains_the_buffer(section, robust):
    closing = "unlock" if robust else "noop"
    thread = "thread t{0}\ninitial a\ntransition a b {2}\ntransition b c write 1 {0}\n"
    thread += "transition c d {3}\ntransition d e read r {1}\nend\n"
    text = thread.format(0, 1, section, closing) + thread.format(1, 0, section, closing)
    found = finish(search_robustness(compiled(text, "tso", "test.txt"), "tso"))
    assert isinstance(found, Proved if robust else NotSequential)


def test_a_race_needs_unordered_writes():
    race = finish(search_races(compiled(litmus("Wy1 Wx1", "Ry1 Wx2"), "sra")))
    assert isinstance(race, Race)
    assert [run.events[-1].written for run in race.trace.runs] == [1, 2]
    assert isinstance(finish(search_races(compiled(litmus("Wx1 Wy1", "Ry1 Wx2"), "sra"))), Proved)


@pytest.mark.parametrize("model", ["sc", "tso", "pso", "sra", "ra", "wra"])
def test_a_doorbell_can_be_missed_unless_memory_is_sc(model):
    text = """shared asleep, work, bell;
    thread Worker { asleep = 1; if (!work)
      await(bell); }
    thread Boss { work = 1; if (asleep) bell = 1; }"""
    program = compiled(text, model)
    found = finish(search_liveness(program, model))
    assert isinstance(found, Proved if model == "sc" else Trap)
    if model != "sc":
        [(thread, site)] = found.stuck
        assert "await" in program.threads[thread].sites[site].text


@pytest.mark.parametrize("model", ["tso", "pso", "sra", "ra", "wra"])
def test_termination_with_unbounded_buffers(model):
    text = "shared x, done; thread P { while (!done) { x = 1; x = 0; } } thread Q { await(x); done = 1; }"
    assert isinstance(finish(search_liveness(compiled(text, model), model)), Proved)


@pytest.mark.parametrize(("release", "expected"), [("held = 0;", Proved), ("if (any(0, 1)) held = 0;", Trap)])
def test_visits(release, expected):
    text = f"shared held; thread P(i in 0..1) {{ while (true) {{ await(cas(held, 0, 1)); cs: {release} }} }}"
    assert isinstance(finish(search_liveness(compiled(text, "tso"), "tso", Visits(0, "cs"))), expected)

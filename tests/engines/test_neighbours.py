"""Listing by SAT in batches, against listing one execution at a time."""

import pytest

import axiomatic
from axiomatic.engines.sat import neighbours
from axiomatic.engines.sat.gates import Formula

GUARDED = """C guarded
{}
P0(atomic_int *x, atomic_int *y) {
  int a = atomic_load_explicit(x, memory_order_relaxed); int b = 7;
  if (a) { b = atomic_load_explicit(y, memory_order_relaxed); atomic_store(y, 3); }
  int c = atomic_load_explicit(y, memory_order_relaxed);
}
P1(atomic_int *x, atomic_int *y) {
  int d = atomic_exchange_explicit(y, 1, memory_order_relaxed); atomic_store(x, 1);
  int e = atomic_load_explicit(y, memory_order_relaxed);
}
locations [0:a; 0:b; 0:c; 1:d; y]
filter (0:c=0 \\/ 0:c=3 \\/ 1:e=1)
exists (1:e=3)
"""


@pytest.mark.parametrize("count", [True, False])
@pytest.mark.parametrize("model", ["rc11", "wra", "power"])
@pytest.mark.parametrize("most", [3, neighbours.MOST_NEIGHBOURS])
def test_batches_hold_each_execution_once(most, model, count, monkeypatch):
    program = axiomatic.parse(GUARDED)
    monkeypatch.setattr(neighbours, "MOST_NEIGHBOURS", 1)
    singly = axiomatic.run(program, model, engine="sat", count=count)
    monkeypatch.setattr(neighbours, "MOST_NEIGHBOURS", most)
    assert axiomatic.run(program, model, engine="sat", count=count) == singly
    assert len(singly.values) >= 4


@pytest.mark.parametrize("count", [True, False])
def test_many_states_take_few_solutions(count, monkeypatch):
    solutions, solve = [], Formula.solve
    monkeypatch.setattr(Formula, "solve", lambda *given: solutions.append(1) or solve(*given))
    outcomes = axiomatic.run("IRIW", "sc", engine="sat", count=count)
    assert len(outcomes.values) == 15 and len(solutions) <= 5

"""Skipping the relations that need an absent tag, against evaluating them."""

import pytest

import axiomatic
from axiomatic.cat import nodes
from axiomatic.cat.evaluator import Evaluator
from axiomatic.engines.table.search import Table
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.targets.compile import compile_for

PROGRAM = """C some-of-each
{}
P0(atomic_int *x, atomic_int *y) { int a = atomic_load_explicit(x, memory_order_relaxed); %s }
P1(atomic_int *x, atomic_int *y) { atomic_store_explicit(x, 1, memory_order_relaxed); }
"""
STATEMENTS = [
    "",
    "if (a) atomic_store_explicit(y, a, memory_order_release);",
    "atomic_thread_fence(memory_order_seq_cst); atomic_fetch_add(x, 1);",
]


@pytest.mark.parametrize("statement", STATEMENTS)
@pytest.mark.parametrize("name", ["tso", "power", "riscv", "aarch64", "rc11"])
def test_what_is_skipped_is_empty(name, statement, monkeypatch):
    model = axiomatic.load_model(name)
    table = Table(Graph(compile_for(axiomatic.parse(PROGRAM % statement), model), Unrolling()), model)
    [(skipping, _)] = table.batches(1)
    closed = [node for node in nodes.descendants(axiom.relation for axiom in model.axioms) if not node.free]
    assert statement or any(node.needs and node.needs.isdisjoint(skipping.names) for node in closed)
    values = [skipping.value(node) for node in closed]
    monkeypatch.setattr(skipping.base, "parts", list)  # Threads have evaluators of their own, which skip too.
    plain = Evaluator(skipping.base, picks=skipping.picks)
    assert values == [plain.value(node) for node in closed]

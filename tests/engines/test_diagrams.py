"""Decision diagrams against the truth tables that they stand for."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiomatic
from axiomatic.engines import choose
from axiomatic.engines.factors import Factor
from axiomatic.engines.table.diagrams import Space
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from helpers import reference

SIZES = (3, 1, 4, 2)
STRIDES, TOTAL = (1, 3, 3, 12), 24
columns = st.integers(0, 3).flatmap(lambda n: st.tuples(st.just(n), st.integers(0, 2 ** SIZES[n] - 1)))
formulas = st.recursive(columns, lambda inner: st.tuples(st.sampled_from("&|-"), inner, inner))


def evaluated(formula, column):
    if len(formula) == 2:
        return column(*formula)
    a, b = (evaluated(part, column) for part in formula[1:])
    return {"&": a & b, "|": a | b, "-": a & ~b}[formula[0]]


def written_out(level, rows):
    return Factor(SIZES[level], {"": rows}).widened(STRIDES[level], TOTAL)[""]


@given(formulas, formulas)
def test_diagrams_are_equal_and_count_as_their_tables_do(one, other):
    space = Space(SIZES)
    a, b = evaluated(one, space.column), evaluated(other, space.column)
    table = evaluated(one, written_out)
    assert (a == b) == (table == evaluated(other, written_out))
    assert space.count(a) == table.bit_count() == TOTAL - space.count(~a)
    assert [space.count(row & a) for row in space.rows(a)] == [1] * table.bit_count()


@given(reference.programs, reference.models)
def test_diagrams_list_what_the_table_lists(threads, model):
    program = axiomatic.parse(reference.program_text(threads), "random.ax")
    compiled = axiomatic.parse_model(reference.model_text(model))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(choose, "_diagram_budget", lambda size: float("inf"))
        listed = axiomatic.run(program, compiled)
    assert listed == axiomatic.run(program, compiled, engine="table")


def ring(threads, condition):
    """Store buffering. Under SC every choice of sources is allowed, except that all reads are stale."""
    functions = [
        f"P{n}(atomic_int *x{n}, atomic_int *x{(n + 1) % threads}) "
        f"{{ atomic_store(x{n}, 1); int r = atomic_load(x{(n + 1) % threads}); }}"
        for n in range(threads)
    ]
    return axiomatic.parse("\n".join(["C ring", "{}", *functions, f"exists ({condition})"]))


def all_stale(threads):
    return ring(threads, " /\\ ".join(f"{n}:r=0" for n in range(threads)))


def test_executions_are_counted_without_going_through_them():
    outcomes = axiomatic.run(ring(36, "0:r=0 /\\ 18:r=1"), "sc")
    assert (len(outcomes.values), outcomes.positive, outcomes.negative) == (4, 2**34, 3 * 2**34 - 1)


@pytest.mark.parametrize("budget", [10, 10**6])
def test_the_table_takes_over_from_diagrams_that_cost_too_much(budget, monkeypatch):
    monkeypatch.setattr(choose, "_diagram_budget", lambda size: budget)
    outcomes = axiomatic.run(all_stale(8), "sc")
    assert (len(outcomes.values), outcomes.positive, outcomes.negative) == (255, 0, 255)


def test_too_many_states_are_counted_and_not_listed():
    with pytest.raises(axiomatic.LimitError, match=f"there are {2**30 - 1:,} final states"):
        axiomatic.run(all_stale(30), "sc")


def test_a_state_may_have_thousands_of_values(monkeypatch):
    monkeypatch.setattr(choose, "_diagram_budget", lambda size: float("inf"))
    arrays = " ".join(f"int {name}[1000];" for name in "abcd")
    program = axiomatic.parse(f"C wide\n{{ {arrays} }}\nP0(int *a) {{ *a = 1; }}\nlocations [a; b; c; d]")
    assert axiomatic.run(program, "sc").values == [(1, *[0] * 3999)]


def test_a_filter_that_costs_too_much_is_left_to_sat(monkeypatch):
    monkeypatch.setattr(choose, "_diagram_budget", lambda size: 20_000)
    opposite = " \\/ ".join(f"{n}:r=0 /\\ {n + 15}:r=0" for n in range(15))
    plain = ring(30, "0:r=0")
    filtered = axiomatic.parse(plain.source.text.replace("exists", f"filter ({opposite}) exists"))
    model = axiomatic.parse_model("no_axioms\n")
    engines = [choose.search_to_list(Graph(p, Unrolling()), model, "auto").name for p in (plain, filtered)]
    assert engines == ["table", "sat"]

"""Loops, assertions, faults and moments, through bounded search alone."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import axiomatic
from axiomatic.engines.sat import bounds
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from helpers import reference

engines = pytest.mark.parametrize("engine", ["table", "sat"])


def ax(text):
    return axiomatic.parse(text, "test.ax")


def verdict(text, model="sc", unroll=2, **options):
    return axiomatic.check(ax(text), model, unroll=unroll, **options).verdict


@given(reference.programs)
def test_sc_is_plain_interleaving(threads):
    program = ax(reference.program_text(threads))
    expected = {tuple(state[name] for name in program.shown) for state in reference.interleavings(threads)}
    assert set(axiomatic.run(program, "sc").values) == expected


@given(reference.programs, st.sampled_from(reference.MODELS))
def test_the_engines_agree_under_every_model(threads, model):
    program = ax(reference.program_text(threads))
    assert axiomatic.run(program, model, engine="table") == axiomatic.run(program, model, engine="sat")


def test_size_grows_with_the_code_and_not_with_its_paths():
    program = ax("shared x, y; thread T { for (n in 1..40) { if (x == n) y = 1; else y = 2; } }")
    assert len(Graph(program, Unrolling()).runs[0].events) == 120


def test_a_constant_loop_unrolls_fully():
    outcomes = axiomatic.run(ax("shared x; thread T { for (n in 1..50) x = n; } exists (x == 50);"), "sc")
    assert (outcomes.states, outcomes.loop) == (["x=50;"], False)


@pytest.mark.parametrize("step", ["n = n + 2", "n = 0"])
def test_a_loop_of_constants_that_never_ends_is_cut(step):
    assert verdict(f"shared x; thread T {{ local n; while (n != 5) {{ {step}; x = 1; }} }}") == "bounded"


@engines
def test_a_cut_loop_is_marked(engine):
    text = "shared x; thread T { while (any(0, 1)) x = x + 1; } exists (x == 3);"
    outcomes = axiomatic.run(ax(text), "sc", engine=engine)
    assert (outcomes.states, outcomes.loop) == (["x=0;", "x=1;", "x=2;"], True)
    answer = axiomatic.check(ax(text), "sc", engine=engine, unroll=2)
    assert (answer.verdict, answer.bound) == ("bounded", {"unroll": 2})
    assert axiomatic.check(ax(text), "sc", engine=engine).verdict == "reachable"


@engines
def test_a_spin_loop_needs_no_bound(engine):
    lock = "shared l, n; thread T(i in 1..2) {{ {}; n = n + 1; l = 0; }} forall (n == 2);"
    assert verdict(lock.format("await(cas(l, 0, 1))"), unroll=1, engine=engine) == "unreachable"
    assert verdict(lock.format("await(xchg(l, 1) == 0)"), unroll=1, engine=engine) == "bounded"


@engines
def test_a_loop_that_remembers_is_no_spin_loop(engine):
    text = """shared x; thread A { x = 1; x = 2; }
    thread B { local last, now; while (now != 2) { last = now; now = x; } assert(last != 1); }"""
    assert verdict(text, engine=engine) == "reachable"


@engines
def test_threads_may_stop_part_way(engine):
    text = "shared x; thread A {{ x = 1; here: x = 0; }} thread B {{ assume(x == 7); }} never ({});"
    assert verdict(text.format("x == 1"), engine=engine) == "reachable"
    assert verdict(text.format("A@here"), engine=engine) == "reachable"
    assert verdict(text.format("A@here && x == 0"), engine=engine) == "unreachable"


@engines
def test_an_assertion_fails_although_another_thread_blocks(engine):
    assert (
        verdict("shared x; thread A { assume(x == 1); } thread B { assert(x); }", engine=engine)
        == "reachable"
    )


@engines
@pytest.mark.parametrize(
    ("statement", "cause"), [("a[x] = 1;", "range"), ("a[0] = 1 / (x - 2);", "zero"), ("*p = 1;", "null")]
)
def test_a_fault_is_an_error_with_a_witness(statement, cause, engine):
    text = f"shared x, p, a[2]; thread A {{ x = 2; }} thread B {{ {statement} }}"
    with pytest.raises(axiomatic.ProgramError, match=cause) as caught:
        axiomatic.run(ax(text), "sc", engine=engine)
    answer = axiomatic.check(ax(text), "sc", engine=engine)
    assert (answer.verdict, answer.violation) == ("undefined", "arithmetic" if cause == "zero" else "memory")
    assert cause in answer.conclusion.undefined.message
    for witness in (caught.value.witness, answer.witness):
        assert any(step.thread == "B" for step in witness.events)


@engines
def test_a_fault_that_the_model_forbids_is_no_error(engine):
    text = "shared p, y, f; thread A { p = &y; f = 1; } thread B { if (f) *p = 1; }"
    assert verdict(text, "tso", engine=engine) == "unreachable"
    assert verdict(text, "pso", engine=engine) == "undefined"


@engines
def test_dependencies_follow_the_syntax(engine):
    text = """shared x, y; thread A {{ local r = x; y = 1 {}; }} thread B {{ local r = y; fence(); x = 1; }}
    exists (A.r == 1 && B.r == 1);"""
    assert verdict(text.format(""), "power", engine=engine) == "reachable"
    assert verdict(text.format("+ (r ^ r)"), "power", engine=engine) == "unreachable"


@engines
@pytest.mark.parametrize(
    ("value", "cyclic"),
    [("r", {"S0"}), ("(r & 2) | 2", {"2"}), ("r + 1", set()), ("r & 1", set()), ("r ? 5 : 0", {"0", "5"})],
)
def test_value_cycles(value, cyclic, engine):
    """Both reads take the other thread's write. A copy keeps a symbol; arithmetic needs one solution."""
    program = ax(
        f"shared x = 9, y = 9; thread A {{ local r = x; y = {value}; }} thread B {{ local r = y; x = r; }}"
        "exists (A.r == 0);"
    )
    model = axiomatic.parse_model('include "cos.cat"\nempty [IW]; rf')
    assert set(axiomatic.run(program, model, engine=engine).states) == {f"A.r={v};" for v in cyclic}


@engines
def test_a_read_on_a_cycle_has_one_address(engine):
    program = ax(
        """shared x, y, v[2] = {0, 1}; thread A { local r = x; y = v[r & 1]; }
        thread B { local r = y; x = r; } exists (A.r != B.r);"""
    )
    assert axiomatic.run(program, "speculative", engine=engine).states == ["A.r=0; B.r=0;", "A.r=1; B.r=1;"]


@pytest.mark.parametrize("model", ["ra", "wra", "tso"])
def test_symmetry_is_broken_only_when_the_condition_allows(model):
    text = "shared n; thread T(i in 1..3) {{ local mine = faa(n, 1); }} exists ({});"
    for condition in ("T1.mine == 2", "T1.mine > T2.mine && T2.mine > T3.mine"):
        assert verdict(text.format(condition), model, engine="sat") == "reachable"
    assert verdict(text.format("n != 3"), model, engine="sat") == "unreachable"


def test_a_limit_gives_unknown():
    program = ax("shared x; thread T(i in 1..12) { x = x + i; x = x * 3; } forall (x != 1234567);")
    assert axiomatic.check(program, "sc", timeout=0.05, engine="sat").verdict == "unknown"


@engines
def test_a_register_that_never_watches_needs_more_iterations(engine):
    text = """shared x, y; thread A { while (true) { local r = x; local s = y; } }
    thread B { y = 1; y = 0; x = 1; } never (A.r == 1 && A.s == 1);"""
    assert verdict(text, unroll=1, engine=engine) == "bounded"
    assert verdict(text, unroll=2, engine=engine) == "reachable"


@engines
@pytest.mark.parametrize(
    "blocks", ["assume(xchg(x, 1) == 5);", "local a; await(!a && !(a = xchg(x, 1) + 1));"]
)
def test_a_thread_is_seen_where_it_blocks(blocks, engine):
    assert verdict(f"shared x; thread A {{ {blocks} }} never (x == 1);", engine=engine) == "reachable"


@engines
def test_an_iteration_that_drops_a_dependency_is_no_spin(engine):
    text = """shared x[1], y, z; thread A {{ x[0] = 1; fence(); y = 1; }} thread C {{ z = 1; }}
    thread B {{ local r = y; local d = r ^ r; while (z == 0) {{ {} }} local s = x[d]; }}
    exists (B.r == 1 && B.s == 0);"""
    assert verdict(text.format(""), "power", engine=engine) == "unreachable"
    assert verdict(text.format("d = 0;"), "power", engine=engine) == "reachable"


@engines
def test_an_iteration_that_reserves_for_the_next_is_no_spin(engine):
    code = ["L:", "sc.w x5,x7,0(x8)", "beq x5,x0,E", "lr.w x5,0(x8)", "j L", "E:"]
    text = f"RISCV T\n{{ 0:x8=x; 0:x7=1; }}\nP0;\n{';'.join(code)};\nexists ([x]=1)"
    assert (
        axiomatic.check(axiomatic.parse(text, "test.litmus"), engine=engine, unroll=2).verdict == "reachable"
    )


@engines
def test_only_the_first_of_a_fault_and_a_failed_assertion_counts(engine):
    assert verdict("shared p; thread A { local q = p; assert(q); *q = 1; }", engine=engine) == "reachable"
    for failing in ("assert(1 / p == 1);", "assert(*p == 1);"):
        assert verdict(f"shared p; thread A {{ {failing} }}", engine=engine) == "undefined"


@engines
@pytest.mark.parametrize("value", ["(r + 2) && s", "r && s", "!(r || !s)", "p != r", "(r + 2) && s ? 1 : 0"])
def test_logic_on_numbers_with_many_values(value, engine):
    text = f"""shared x, y, p = &x; thread A {{ x = any(0, 200); }}
    thread B {{ local r = x, s = any(0, 1); y = {value}; }} exists (y == 1);"""
    assert verdict(text, engine=engine) == "reachable"


@engines
@pytest.mark.parametrize(("shift", "expected"), [(7, "reachable"), (8, "unreachable"), (6, "undefined")])
@pytest.mark.parametrize("cell", ["a[r >> {}]", "*(&a[0] + (r >> {}))"])
def test_an_index_with_many_values(cell, shift, expected, engine):
    text = f"""shared x, a[2]; thread A {{ x = any(0, 255); }}
    thread B {{ local r = x; {cell.format(shift)} = 1; }} exists (a[1] == 1);"""
    assert verdict(text, engine=engine) == expected


def test_a_read_keeps_a_source_that_has_more_values_than_itself(monkeypatch):
    monkeypatch.setattr(bounds, "FEW_VALUES", 5)
    text = "shared x; thread T(i in 1..2) { local r = x; x = r * 7 + i + any(0, 1); } exists (T1.r == 3);"
    assert verdict(text, engine="sat") == "reachable"


@engines
@pytest.mark.parametrize("faulty_choice", [0, 1])
def test_a_fault_goes_before_an_independent_assertion(faulty_choice, engine):
    text = f"shared p; thread T {{ if (any(0, 1) == {faulty_choice}) *p = 1; else assert(0); }}"
    assert verdict(text, engine=engine) == "undefined"


def test_spins_are_kept_if_the_model_allows_more_after_them():
    model = axiomatic.parse_model(
        """"Two reads after a write let later events overtake it" include "cos.cat"
        let busy = domain([W]; po; [R]; po; [R]; po; [R])
        acyclic [M \\ busy]; po | po-loc | rf | co | fr"""
    )
    text = """shared x, y, z; thread A { x = 1; await(z); local r = y; }
    thread B { y = 1; local r = x; } thread C { z = 1; } exists (A.r == 0 && B.r == 0);"""
    assert verdict(text, model) == "reachable"

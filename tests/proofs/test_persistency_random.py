"""Three independent accounts of Ex86 agree: the axioms, the store buffers and the lossy channel system."""

from hypothesis import given
from hypothesis import strategies as st

import axiomatic
from axiomatic.explorers.ex86.phases import Phases
from axiomatic.explorers.ex86.runs import TARGET, Left, Runs
from axiomatic.explorers.results import Reachable
from axiomatic.loading import model_named
from axiomatic.program.expressions import Value
from axiomatic.program.program import Program
from axiomatic.proofs.persistency.alternations import limited
from axiomatic.proofs.persistency.eras import persistent_cells
from axiomatic.targets.compile import compile_for
from helpers.searches import finish

LAYOUTS = ["shared x, y, z;"] * 3 + ["shared x, y, z; cacheline {x, y}", "shared x, y; volatile z;"]
STORES = ["{x} = {v};", "ntstore({x}, {v});"]
FORMS = [
    *STORES * 4,
    *["flushopt({x});", "fence(sfence);", "flush({x});"] * 2,
    *["flushopt({x}); fence(sfence);", "fence();", "cas({x}, 0, {v});", "r = faa({x}, 1);"],
    *["r = {x};", "s = {x};", "assume({x} == 0);", "assume({x} != 0);", "if (r != 0) {x} = {v};", "{x} = r;"],
]
statements = st.builds(
    lambda form, x, v: form.format(x=x, v=v),
    st.sampled_from(FORMS),
    st.sampled_from("xyz"),
    st.integers(1, 2),
)


def blocks(least: int, most: int) -> st.SearchStrategy[str]:
    return st.lists(statements, min_size=least, max_size=most).map(
        lambda s: f"{{ local r, s; {' '.join(s)} }}"
    )


@st.composite
def programs(draw: st.DrawFn) -> str:
    threads = draw(st.sampled_from([[(4, 8)], [(3, 5), (2, 4)], [(3, 5), (3, 4)], [(2, 3)] * 3]))
    bodies = [f"thread P{n} {draw(blocks(*size))}" for n, size in enumerate(threads)]
    return "\n".join([draw(st.sampled_from(LAYOUTS)), *bodies])


def conditions(*names: str) -> st.SearchStrategy[str]:
    tests = st.builds("{} == {}".format, st.sampled_from(names), st.integers(0, 2))
    return st.lists(tests, min_size=2, max_size=3).map(" && ".join)


def runs_of(program: Program, alternations: int | None = None) -> tuple[Runs, list[Value]]:
    program = compile_for(program, model_named("ex86"))
    cells = persistent_cells(program, program.cells())
    return Runs(program if alternations is None else limited(program, alternations), cells), [0] * len(cells)


def decided(runs: Runs, start: list[Value], forks: int) -> tuple[set[int], bool]:
    """All that the lossy channel system reaches by itself, and whether it ran out of forks."""
    phases, found = Phases(runs.memory, runs.lines.pack(start), forks), set[int]()
    finish(phases.build())
    while (outcome := finish(runs.decide(phases, found))) is not None:
        found.add(outcome)
    return found, phases.cut


@given(programs())
def test_crash_states(text: str) -> None:
    program = axiomatic.parse(text, "test.ax")
    expected = axiomatic.crash(program, engine="table").values
    assert axiomatic.crash(program, engine="sat").values == expected
    runs, start = runs_of(program)
    assert sorted(left.memory for left in runs.explore(start) if isinstance(left, Left)) == expected


@given(programs(), st.integers(0, 4))
def test_alternation_bounded_crash_states(text: str, alternations: int) -> None:
    program = axiomatic.parse(text, "test.ax")
    runs, start = runs_of(program, alternations)
    found, cut = decided(runs, start, (alternations + 1) // 2)
    assert not cut
    expected = axiomatic.crash(program, engine="table", alternations=alternations).values
    assert sorted(map(runs.lines.unpack, found)) == expected


@given(programs(), conditions("x", "y", "z", "P0.r", "P0.s"), st.sampled_from(["exists", "never"]))
def test_reachability(text: str, condition: str, quantifier: str) -> None:
    program = axiomatic.parse(f"{text} {quantifier} ({condition});", "test.ax")
    expected = axiomatic.check(program, "ex86", engine="sat", explain=False).verdict == "reachable"
    runs, start = runs_of(program)
    assert any(isinstance(found, Reachable) for found in runs.explore(start)) == expected
    assert (TARGET in decided(runs, start, 4)[0]) == expected


@given(programs(), blocks(1, 4), conditions("x", "y", "z"), st.booleans(), st.sampled_from([None, 1, 2]))
def test_recovery(text: str, block: str, condition: str, asserted: bool, crashes: int | None) -> None:
    """Every witness of the explorer is replayed against the axioms on the way."""
    block = block.replace("faa", "xchg")  # A counter would leave ever new memories.
    if asserted:
        text += f" recover {{ {block} assert(!({condition})); }}"
    else:
        text += f" recover {block} never crashed ({condition});"
    program = axiomatic.parse(text, "test.ax")
    answers = [axiomatic.check(program, engine=engine, crashes=crashes) for engine in ("auto", "table")]
    assert answers[0].verdict == answers[1].verdict != "unknown"
    assert answers[0].bound == answers[1].bound

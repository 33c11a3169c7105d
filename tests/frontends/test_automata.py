import pytest

from axiomatic.frontends import automata
from axiomatic.program import ops
from axiomatic.program.program import Thread
from axiomatic.support.errors import Source, SourceError
from helpers.sequential import outcomes


def thread(*transitions: str) -> Thread:
    lines = ["thread t", "initial a", *(f"transition {line}" for line in transitions), "end"]
    return automata.parse(Source("test.txt", "\n".join(lines))).threads[0]


def test_instructions() -> None:
    code = thread(
        "a b lock", "b c write - * 2 4 -1 5", "c d read r + 2 3", "d e unlock # Done.", "e end mfence"
    )
    (outcome,) = outcomes(code, {})
    assert outcome.events == ("LOCK", "W 5", "R 5", "UNLOCK", "F MFENCE")
    assert outcome.registers["r"] == 9


def test_only_a_loop_jumps_backward() -> None:
    counter = thread("d b local i + i 1", "c d write i i", "b e check > i 2", "b c check <= i 2", "a b noop")
    code = counter.code
    jumps = [(index, op.label) for index, op in enumerate(code.ops) if isinstance(op, ops.Jump)]
    assert [label for index, label in jumps if code.labels[label] < index] == ["b"]
    assert [outcome.memory for outcome in outcomes(counter, {})] == [{0: 0, 1: 1, 2: 2}]


def test_each_enabled_transition_is_taken_once() -> None:
    code = thread("a b local r + 1 end", "a c local r 2", "a c check r", "b c local r + r 10")
    assert sorted(outcome.registers["r"] for outcome in outcomes(code, {})) == [2, 11]


@pytest.mark.parametrize(
    ("first", "second", "complementary"),
    [
        ("== r 1", "!= 1 r", True),
        ("r", "== r 0", True),
        ("&& < r 1 s", "|| ! s >= r 1", True),
        ("== r 0", "== r 1", False),
        ("< r 1", "> r 1", False),
        ("&& r s", "&& ! r ! s", False),
    ],
)
def test_complementary_checks_need_no_choice(first: str, second: str, complementary: bool) -> None:
    code = thread(f"a b check {first}", f"a c check {second}").code
    assert any(isinstance(op, ops.Choose) for op in code.ops) != complementary


def test_a_state_is_one_statement_at_its_first_transition() -> None:
    automaton = thread("b c noop", "a b noop", "b a mfence")
    code = automaton.code
    assert [automaton.sites[code.ops[code.labels[state] + 1].site].line for state in "ab"] == [4, 3]
    assert sum(isinstance(op, ops.Statement) for op in code.ops) == 2


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("thread »t end", "initial"),
        ("thread t initial a transition a b »reed r 1 end", "unexpected 'reed'"),
        ("thread t initial a transition a b write 1 »transition b a noop end", "unexpected"),
        ("thread t initial a transition a b write »1st 2 end", "not a number"),
        ("thread t initial a»", "unexpected end"),
        ("thread t initial a end thread »t initial a end", "already"),
        ("# Nothing.»", "no thread"),
    ],
)
def test_errors(text: str, message: str) -> None:
    with pytest.raises(SourceError, match=message) as error:
        automata.parse(Source("test.txt", text.replace("»", "")))
    assert error.value.span.column == text.index("»") + 1

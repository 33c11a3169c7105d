"""What to call the events of an execution, in text, in JSON and in pictures."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import Any, TypeAlias

from axiomatic.targets.schemes import FENCE_CELL
from axiomatic.witnesses.witness import Step, Witness

Record: TypeAlias = dict[str, Any]  # A JSON object.

_LONGEST = 80
_UNREMARKABLE = frozenset({"RLX", "once", "Exp"})
_REMARKS = {"NT": "non-temporal", "persisted": "persisted", "lost": "lost"}  # On a write, by its tags.


def letters(events: Iterable[Step]) -> dict[Step, str]:
    """a, b, c and so on, thread by thread. An initial write goes by its location."""
    words = _words()
    return {step: next(words) if step.thread else f"init({_location(step)})" for step in events}


def _words() -> Iterator[str]:
    return ("".join(word) for size in count(1) for word in product(ascii_lowercase, repeat=size))


def _location(step: Step) -> str | None:
    return "fence" if step.location == FENCE_CELL.name else step.location


def place(step: Step) -> str:
    return "the initial state" if step.span is None else f"{step.thread} line {step.span.line}"


def source_text(step: Step, language: str) -> str:
    assert step.span
    if language in ("C", "ax", "automata"):
        text = " ".join(step.span.text.partition("//")[0].split())
        return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."
    return step.span.text[step.span.column - 1 :].partition("|")[0].strip(" \t;")  # One cell of the row.


def action(step: Step, source: Step | None = None) -> str:
    if step.location == FENCE_CELL.name:
        return "fence"
    origin = f" from {place(source)}" if source else ""
    if step.kind == "R":
        return f"reads {step.location} = {_value(step.read)}{origin}"
    if step.kind == "W":
        remarks = "".join(f", {_REMARKS[tag]}" for tag in step.tags if tag in _REMARKS)
        return f"writes {step.location} = {_value(step.written)}{remarks}"
    if step.kind == "RMW":
        return f"reads {step.location} = {_value(step.read)}{origin}, writes {_value(step.written)}"
    return " ".join(["fence" if step.kind == "F" else step.kind, *step.tags, *filter(None, [step.location])])


def brief(step: Step) -> str:
    """As in the literature's pictures: W x=1, R[acq] y=0, lwsync."""
    if step.location == FENCE_CELL.name:
        return "fence"
    tags = ",".join(
        "excl" if tag == "X" else tag.lower()
        for tag in step.tags
        if tag not in _UNREMARKABLE and not _implied(tag, step)
    )
    if step.kind == "F":
        return tags if "sync" in tags or "fence" in tags or "." in tags else f"F[{tags}]".replace("[]", "")
    values = {"R": [step.read], "W": [step.written], "RMW": [step.read, step.written]}.get(step.kind, [])
    access = "=".join(filter(None, [step.location, "\u2192".join(map(_value, values))]))
    return f"{step.kind}[{tags}] {access}" if tags else f"{step.kind} {access}"


def _implied(tag: str, step: Step) -> bool:
    """C marks every atomic access with A, which on AArch64 means acquire."""
    return tag == "A" and len(step.tags) > 1 and "X" not in step.tags


def _value(value: int | str | None) -> str:
    return "?" if value is None else str(value)  # Out of thin air.


def spelled_state(witness: Witness) -> str:
    return " ".join(f"{name}={value};" for name, value in witness.state.items())


def spelled_bound(bound: Mapping[str, int] | None) -> str:
    return ", ".join(f"{name} {value}" for name, value in (bound or {}).items())


def counted(number: int, singular: str, plural: str) -> str:
    return f"{number} {singular if number == 1 else plural}"


def aligned(grid: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return [list(map(str.ljust, row, widths)) for row in grid]


def present(**parts: object) -> Record:
    """The parts that are not empty."""
    return {key: part for key, part in parts.items() if part}


def step_record(step: Step) -> Record:
    fields = step._asdict() | {"span": None, "line": step.span and step.span.line}
    return {key: value for key, value in fields.items() if value not in (None, ())}

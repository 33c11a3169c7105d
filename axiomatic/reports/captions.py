"""What to call the events of an execution, in text, in JSON and in pictures."""

import os
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from itertools import count, product
from string import ascii_lowercase
from typing import Any, TypeAlias

from axiomatic.graphs.kernel import FOR_LOCK, UNFINISHED, WAITS
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.program.program import Program
from axiomatic.support.errors import Span
from axiomatic.targets.schemes import FENCE_CELL
from axiomatic.witnesses.witness import ALLOCATE, FREE, Frame, Origin, Step, Witness

Record: TypeAlias = dict[str, Any]  # A JSON object.

_LONGEST = 80
_UNREMARKABLE = frozenset({"RLX", "once", "Exp"})
_UNREMARKABLE_IN_C = frozenset({"NA", "Exp"})  # There most accesses are plain.
_NOUNS = {"R": "read", "W": "write", "RMW": "update", ALLOCATE: "allocation", FREE: "free"}
_REMARKS = {"NT": "non-temporal", "persisted": "persisted", "lost": "lost"}  # On a write, by its tags.


def letters(events: Iterable[Step]) -> dict[Step, str]:
    """a, b, c and so on, thread by thread. An initial write goes by its location."""
    words = _words()
    return {step: next(words) if step.thread else f"init({_location(step)})" for step in events}


def _words() -> Iterator[str]:
    return ("".join(word) for size in count(1) for word in product(ascii_lowercase, repeat=size))


def _location(step: Step) -> str | None:
    return "fence" if step.location == FENCE_CELL.name else step.location


def file_and_line(span: Span) -> str:
    return f"{os.path.basename(span.file)}:{span.line}"


def source_files(program: Program) -> list[str]:
    """Its own file first."""
    return list(dict.fromkeys([program.source.file, *(program.image.files if program.image else ())]))


def order_of(step: Step) -> str | None:
    """Its memory order, unless it is not atomic or was compiled away."""
    return next((ORDER_NAMES[tag] for tag in step.tags if tag in ORDER_NAMES), None)


def place(step: Step) -> str:
    if step.origin and step.span:
        return f"{step.thread} at {file_and_line(step.span)}" if step.origin.stack else str(step.thread)
    return "the initial state" if step.span is None else f"{step.thread} line {step.span.line}"


def noun_of(step: Step) -> str:
    return _NOUNS.get(step.kind, step.kind)


def named(step: Step) -> str:
    return f"the {noun_of(step)} by {place(step)}"


def source_text(step: Step, language: str) -> str:
    assert step.span
    if language in ("C", "ax", "automata"):
        text = " ".join(step.span.text.partition("//")[0].split())
        return text if len(text) <= _LONGEST else text[: _LONGEST - 3] + "..."
    cell, *_ = re.split(r"\|(?!=)", step.span.text[step.span.column - 1 :])
    return cell.strip(" \t;")


def action(step: Step, source: Step | None = None) -> str:
    if step.location == FENCE_CELL.name:
        return "fence"
    if step.origin:
        return _action_in_c(step, step.origin, source)
    calls = " via ".join(f"line {call.line}" for call in reversed(step.calls))
    order = order_of(step) if step.kind != "F" else None
    return ", ".join(filter(None, [_deed(step, source), order, calls and f"called from {calls}"]))


def _deed(step: Step, source: Step | None) -> str:
    origin = f" from {place(source)}" if source else ""
    if step.kind == "R":
        return f"reads {step.location} = {_value(step.read)}{origin}"
    if step.kind == "W":
        remarks = "".join(f", {_REMARKS[tag]}" for tag in step.tags if tag in _REMARKS)
        return f"writes {step.location} = {_value(step.written)}{remarks}"
    if step.kind == "RMW":
        return f"reads {step.location} = {_value(step.read)}{origin}, writes {_value(step.written)}"
    if UNFINISHED in step.tags:
        return "is still in this read-side critical section"
    if step.kind in WAITS.values():
        return f"waits for {step.location}" if step.kind == FOR_LOCK else "waits for a grace period"
    return " ".join(["fence" if step.kind == "F" else step.kind, *step.tags, *filter(None, [step.location])])


def _action_in_c(step: Step, origin: Origin, source: Step | None) -> str:
    if origin.folded:
        call = f"calls {step.kind}" + (f" on {step.location}" if step.location else "")
        if source and source.origin and source.origin.stack and not source.origin.set_up:
            call += f", after {place(source)}" if source.thread != step.thread else ""
        return call if origin.stack else f"{step.kind}s"
    if step.kind == "F":
        return f"fence, {order_of(step) or ' '.join(step.tags)}"
    cell, written = step.location or "", origin.expression or ""
    if not f"{cell}.".startswith(f"{written.replace('->', '.')}." if written else ""):
        cell = f"{written} ({cell})"
    deed = {
        "R": f"reads {cell} = {_value(step.read)}",
        "W": f"writes {cell} = {_value(step.written)}",
        "RMW": f"updates {cell} from {_value(step.read)} to {_value(step.written)}",
    }.get(step.kind, f"{step.kind}s {cell}")
    whence = source and f"from {place(source)}"
    if step.kind == "RMW":
        whence = f"after {place(source)}" if source and source.thread else None
    return ", ".join(filter(None, [deed, order_of(step), whence]))


def brief(step: Step) -> str:
    """As in the literature's pictures: W x=1, R[acq] y=0, lwsync."""
    if step.location == FENCE_CELL.name:
        return "fence"
    tags = ",".join(
        "excl" if tag == "X" else tag.lower()
        for tag in step.tags
        if tag not in (_UNREMARKABLE_IN_C if step.origin else _UNREMARKABLE) and not _implied(tag, step)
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
    return f"{number:,} {singular if number == 1 else plural}"


def aligned(grid: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(len, column)) for column in zip(*grid, strict=True)]
    return [list(map(str.ljust, row, widths)) for row in grid]


def present(**parts: object) -> Record:
    """The parts that are not empty."""
    return {key: part for key, part in parts.items() if part}


def stack_record(stack: Sequence[Frame]) -> list[Record]:
    return [{"function": function, "file": span.file, "line": span.line} for function, span in stack]


def step_record(step: Step) -> Record:
    fields = step._asdict() | {"span": None, "line": step.span and step.span.line, "origin": None}
    fields["calls"] = [call.line for call in step.calls] or None
    if step.origin and step.span:
        where = {"file": step.span.file, "column": step.span.column} if step.origin.stack else {"line": None}
        fields |= {**where, "order": order_of(step)}
        fields |= present(**step.origin._asdict() | {"stack": stack_record(step.origin.stack)})
    return {key: value for key, value in fields.items() if value not in (None, ())}

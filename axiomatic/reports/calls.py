"""A C program's witness as a story: what each thread did, where, and by which calls it came there."""

from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from axiomatic.reports.captions import Record, action, file_and_line, present, stack_record
from axiomatic.support.errors import Span
from axiomatic.witnesses.runs.projection import Projection
from axiomatic.witnesses.witness import Frame, Witness

_Entry = tuple[Sequence[Frame], Span, str]  # A line of the story, with the stack at which it happens.


def call_record(execution: Witness) -> Record:
    assert isinstance(execution, Projection)
    mishap = execution.mishap
    failure = mishap and {"thread": mishap.thread, "stack": stack_record(mishap.stack)}
    return present(failure=failure, omitted=execution.selection.omitted)


def call_story(execution: Witness) -> list[str]:
    assert isinstance(execution, Projection)
    sources = {read: write for write, read in execution.relation("rf")}
    threads: dict[str, list[_Entry]] = {}
    for step in execution.events:
        if step.thread and step.origin and step.span and step.origin.told:
            text = action(step, sources.get(step))
            if step.origin.repeats:
                text += ", and never returns" if step.origin.waits else ", for ever"
            threads.setdefault(step.thread, []).append((step.origin.stack, step.span, text))
    if mishap := execution.mishap:
        text = "stops here" if mishap.fault else "fails the assertion"
        if mishap.fault and mishap.fault.violation:
            text = f"goes wrong: {mishap.fault.message}"
        threads.setdefault(mishap.thread, []).append((mishap.stack, mishap.span, text))
    width = max(
        (len(file_and_line(at.span)) for own in threads.values() for e in own for at in e[0]), default=0
    )
    lines = [line for name, own in threads.items() for line in (f"{name}:", *_thread_lines(own, width))]
    if omitted := execution.selection.omitted:
        lines.insert(0, f"The execution is long, so {omitted:,} earlier events are left out.")
    return lines


def _thread_lines(entries: list[_Entry], width: int) -> Iterator[str]:
    """What happens within a call is indented below it."""
    open_calls: list[tuple[Span, str]] = []
    for (stack, span, text), same in groupby(entries):
        calls = [(caller.span, callee.function) for caller, callee in pairwise(stack)]
        for depth, (at, function) in enumerate(calls):
            if calls[: depth + 1] != open_calls[: depth + 1]:
                yield f"  {file_and_line(at):<{width}}  {'  ' * depth}calls {function}"
        open_calls, times = calls, len(list(same))
        repeated = f" ({times} times)" if times > 1 else ""
        yield f"  {file_and_line(span):<{width}}  {'  ' * len(calls)}{text}{repeated}"

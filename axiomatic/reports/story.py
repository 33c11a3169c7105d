"""Answers as text. A witness reads as a story: each thread's source lines, and what each one did."""

from itertools import groupby

from axiomatic.engines.execution import Execution, Step
from axiomatic.mappings.compile import FENCE_CELL
from axiomatic.questions.common import Answer

_SOURCE_WIDTH = 56


def place(step: Step) -> str:
    return "the initial state" if step.span is None else f"{step.thread} line {step.span.line}"


def source_text(step: Step, language: str) -> str:
    assert step.span
    if language in ("C", "ax", "automata"):
        return " ".join(step.span.text.partition("//")[0].split())
    return step.span.text[step.span.column - 1 :].partition("|")[0].strip(" \t;")  # One cell of the row.


def action(step: Step, source: Step | None = None) -> str:
    if step.location == FENCE_CELL.name:
        return "fence"
    origin = f" from {place(source)}" if source else ""
    if step.kind == "R":
        return f"reads {step.location} = {step.read}{origin}"
    if step.kind == "W":
        return f"writes {step.location} = {step.written}"
    if step.kind == "RMW":
        return f"reads {step.location} = {step.read}{origin}, writes {step.written}"
    return " ".join(["fence" if step.kind == "F" else step.kind, *step.tags, *filter(None, [step.location])])


def story(execution: Execution) -> list[str]:
    sources = {read: write for write, read in execution.relation("rf")}
    language, lines = execution.program.language, []
    steps = [step for step in execution.events if step.span]
    width = min(_SOURCE_WIDTH, max((len(source_text(step, language)) for step in steps), default=0))
    for thread, own in groupby(steps, key=lambda step: step.thread):
        lines.append(f"{thread}:")
        previous = None
        for step in own:
            assert step.span
            shown = f"{step.span.line:>4}  {source_text(step, language):<{width}}"
            lines.append(
                f"{' ' * len(shown) if shown == previous else shown}  {action(step, sources.get(step))}"
            )
            previous = shown
    lines += [f"Assertion fails at {span}: {span.text.strip()}" for span in execution.failed_assertions]
    if state := execution.state:
        lines.append("State: " + " ".join(f"{name}={value};" for name, value in state.items()))
    return lines + [f"Flag: {flag}" for flag in execution.flags]


def headline(answer: Answer) -> str:
    bound = ", ".join(f"{name} {value}" for name, value in (answer.bound or {}).items())
    detail = f"nothing found with {bound}; {answer.method}" if answer.verdict == "bounded" else answer.method
    return f"{answer.program.source.file}: {answer.verdict} under {answer.model.name} ({detail})"


def text(answer: Answer) -> str:
    body = story(answer.witness) if answer.witness else []
    body += answer.explanation.lines() if answer.explanation else []
    return "".join(f"{line}\n" for line in [headline(answer), *(f"  {line}" for line in body)])

"""Answers as text. A witness reads as a story: each thread's source lines, and what each one did."""

import os
from itertools import groupby

from axiomatic.proofs.answers import Answer
from axiomatic.reports.captions import action, source_text
from axiomatic.reports.compilation import compilation_lines
from axiomatic.support import files
from axiomatic.witnesses.witness import Witness

_SOURCE_WIDTH = 56


def short_name(file: str) -> str:
    """Where the catalogue is installed is of no interest."""
    return os.path.basename(file) if files.is_shipped(file) else file


def story(execution: Witness) -> list[str]:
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
    for span in execution.failed_assertions:
        lines.append(f"Assertion fails at {span._replace(file=short_name(span.file))}: {span.text.strip()}")
    if state := execution.state:
        lines.append("State: " + " ".join(f"{name}={value};" for name, value in state.items()))
    return lines + [f"Flag: {flag}" for flag in execution.flags]


def undefined_lines(answer: Answer) -> list[str]:
    if answer.undefined is None:
        return []
    places = (f"  at {s._replace(file=short_name(s.file))}: {s.text.strip()}" for s in answer.undefined.spans)
    return [f"Undefined behaviour: {answer.undefined.message}", *places]


def headline(answer: Answer) -> str:
    bound = ", ".join(f"{name} {value}" for name, value in (answer.bound or {}).items())
    detail = f"nothing found with {bound}; {answer.method}" if answer.verdict == "bounded" else answer.method
    return f"{short_name(answer.program.source.file)}: {answer.verdict} under {answer.model.name} ({detail})"


def text(answer: Answer) -> str:
    body = [*(story(answer.witness) if answer.witness else []), *undefined_lines(answer)]
    body += answer.explanation.lines() if answer.explanation else []
    if answer.witness and answer.program.asks_about_crashes:
        from axiomatic.reports.crashes import crash_story

        if eras := crash_story(answer):
            body = eras + undefined_lines(answer)
    body = compilation_lines(answer.program, answer.model) + body
    return "".join(f"{line}\n" for line in [headline(answer), *(f"  {line}" for line in body)])

"""A witness as JSON, and as a story: each thread's source lines, and what each one did."""

import os
from itertools import groupby

from axiomatic.cat.model import UNDEFINED
from axiomatic.reports.captions import Record, action, source_text, spelled_state, step_record
from axiomatic.support import files
from axiomatic.support.errors import Span
from axiomatic.witnesses.witness import Witness

_SOURCE_WIDTH = 56


def short_name(file: str) -> str:
    """Where the catalogue is installed is of no interest."""
    return os.path.basename(file) if files.is_shipped(file) else file


def cited(span: Span) -> str:
    return f"{span._replace(file=short_name(span.file))}: {span.text.strip()}"


def story(execution: Witness) -> list[str]:
    lines = _c_story(execution) if execution.program.image else _source_story(execution)
    for span in execution.failed_assertions:
        lines.append(f"Assertion fails at {cited(span)}")
    if state := spelled_state(execution):
        lines.append(f"State: {state}")
    flags = (flag for flag in execution.flags if not (execution.program.image and flag == UNDEFINED))
    return lines + [f"Flag: {flag}" for flag in flags]


def _c_story(execution: Witness) -> list[str]:
    from axiomatic.reports.calls import call_story

    return call_story(execution)


def _source_story(execution: Witness) -> list[str]:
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
    return lines


def execution_record(execution: Witness) -> Record:
    relations = ["rf", *(["co"] if "co" in execution.model.definitions else [])]
    return {
        "events": [step_record(step) for step in execution.events],
        **{name: [[x.id, y.id] for x, y in execution.relation(name)] for name in relations},
        "state": execution.state,
        "flags": execution.flags,
        "failed_assertions": [span.line for span in execution.failed_assertions],
    } | (_c_record(execution) if execution.program.image else {})


def _c_record(execution: Witness) -> Record:
    from axiomatic.reports.calls import call_record

    return call_record(execution)

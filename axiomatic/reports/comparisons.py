"""Comparisons as JSON, and their records as a table in text, Markdown or CSV."""

import csv
import io
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, TypeAlias

from axiomatic.proofs.answers import Conclusion
from axiomatic.questions.compare import Column, Comparison
from axiomatic.reports.captions import Record, aligned, present

Rows: TypeAlias = Sequence[tuple[str, Mapping[str, Any]]]  # A file, and its record; empty if it was refused.
_LISTED = 8  # States for one test. CSV and JSON have them all.
_DIFFERS = {True: "yes", False: "no", None: "unknown"}
HEADING = "Final states that only some of the models allow:"


def comparison_record(comparison: Comparison[Column]) -> Record:
    columns = comparison.columns
    errors = {column.model.name: column.error for column in columns if column.error}
    cuts = {column.model.name: column.cut for column in columns if column.cut}
    failures = {c.model.name: found for c in columns if c.conclusion and (found := _failure(c.conclusion))}
    return {
        "verdicts": comparison.verdicts,
        "state_counts": {c.model.name: None if c.states is None else len(c.states) for c in columns},
        "differs": comparison.differs,
        "only": comparison.only,
        **present(errors=errors, cut=cuts, failures=failures),
    }


def _failure(answer: Conclusion) -> Record | None:
    """A C program has no final states to show how the models differ."""
    if not (answer.program.image and answer.witness):
        return None
    violation, message, spans = answer.undefined or (
        None,
        "an assertion fails",
        answer.witness.failed_assertions,
    )
    places = [{"file": span.file, "line": span.line} for span in spans]
    return present(violation=violation) | {"message": message, "places": places}


def failure_lines(record: Mapping[str, Any]) -> list[str]:
    models: dict[str, list[str]] = {}
    for model, failure in record.get("failures", {}).items():
        places = sorted({f"{os.path.basename(at['file'])}:{at['line']}" for at in failure["places"]})
        models.setdefault(f"{failure['message']}{', at ' * bool(places)}{' and '.join(places)}", []).append(
            model
        )
    return [f"under {', '.join(names)}: {what}" for what, names in models.items()]


def _notes(rows: Rows) -> Iterator[tuple[str, list[str]]]:
    """What follows the table: each heading with its lines."""
    for heading, lines_of in ((HEADING, only_lines), ("What fails:", failure_lines)):
        if lines := [f"{file}: {line}" for file, record in rows for line in lines_of(record)]:
            yield heading, lines


def only_lines(record: Mapping[str, Any]) -> list[str]:
    only = list(record.get("only", {}).items())
    lines = [f"{state}  only {', '.join(models)}" for state, models in only[:_LISTED]]
    if len(only) > _LISTED:
        lines.append(f"and {len(only) - _LISTED} more")
    return lines


def _grid(models: Sequence[str], rows: Rows) -> list[list[str]]:
    def verdicts(record: Mapping[str, Any]) -> list[str]:
        return [record.get("verdicts", {}).get(model, "error") for model in models]

    body = ([file, *verdicts(record), _DIFFERS[record.get("differs")]] for file, record in rows)
    return [["test", *models, "differs"], *body]


def as_text(models: Sequence[str], rows: Rows) -> str:
    lines = ["  ".join(row).rstrip() for row in aligned(_grid(models, rows))]
    for heading, notes in _notes(rows):
        lines += ["", heading, *(f"  {note}" for note in notes)]
    return "\n".join(lines) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$]", r"\\\g<0>", " ".join(text.splitlines()))


def as_markdown(models: Sequence[str], rows: Rows) -> str:
    head, *body = aligned([list(map(_markdown, row)) for row in _grid(models, rows)])
    lines = [f"| {' | '.join(row)} |" for row in (head, ["-" * len(cell) for cell in head], *body)]
    for heading, notes in _notes(rows):
        lines += ["", heading, "", *(f"- {_markdown(note)}" for note in notes)]
    return "\n".join(lines) + "\n"


def _inert(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula. An apostrophe makes it text."""
    return f"'{cell}" if re.match(r"\s*[=+\-@]|[\t\r\n]", cell) else cell


def as_csv(models: Sequence[str], rows: Rows) -> str:
    states = ["only", *(_only_cell(record) for _, record in rows)]
    text = io.StringIO()
    table = ([*row, extra] for row, extra in zip(_grid(models, rows), states, strict=True))
    # Some spreadsheets also split at a semicolon, unless it is between quotes.
    csv.writer(text, lineterminator="\n", quoting=csv.QUOTE_ALL).writerows(map(_inert, row) for row in table)
    return text.getvalue()


def _only_cell(record: Mapping[str, Any]) -> str:
    return " | ".join(f"{state} ({', '.join(models)})" for state, models in record.get("only", {}).items())


FORMATS: dict[str, Callable[[Sequence[str], Rows], str]] = {
    "text": as_text,
    "markdown": as_markdown,
    "csv": as_csv,
}

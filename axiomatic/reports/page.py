"""Results as one self-contained HTML page."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from typing import Any, Literal, NamedTuple, get_args

from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.reports.breaches import breach_lines
from axiomatic.reports.captions import present, source_files
from axiomatic.reports.pictures import illustrations
from axiomatic.reports.story import short_name
from axiomatic.reports.verdicts import answer_text, headline
from axiomatic.support import files
from axiomatic.support.clock import OutOfTimeError, grace
from axiomatic.support.errors import InputError

_PICTURES = 3  # For one answer.
_DRAWABLE = 400  # Events. A larger execution would make a page slow, and could not be read.
_DRAWING = 1.0  # Seconds for the pictures of a file that has used up its time.
Standing = Literal["failed", "refused", "undecided", "passed"]  # As the exit status has it.
Block = dict[str, str]  # It has one key: heading, text, picture or note.


class Row(NamedTuple):
    file: str
    outcome: str
    standing: Standing
    messages: str
    entry: Mapping[str, Any]  # Empty if the file was refused.


def entry(
    program: Program,
    answers: Sequence[Conclusion],
    more: str = "",
    first: Sequence[Block] = (),
    edited: Collection[tuple[str, int]] = (),
) -> dict[str, Any]:
    """What the page shows of one file, as JSON data. `more` follows the answers. `edited` has lines."""
    # The verdicts are in, and must not be lost to the time limit now.
    with grace(_DRAWING):
        blocks = [*first, *(block for answer in answers for block in _blocks(answer))]
    sources = [
        {"number": n, "file": short_name(path), "text": text}
        | present(
            edited=sorted(line for file, line in edited if os.path.realpath(file) == os.path.realpath(path))
        )
        for n, path, text in _sources(program, answers, {file for file, _ in edited})
    ]
    model = answers[0].model.name if answers else ""
    return {"model": model, "sources": sources, "blocks": [*blocks, {"text": more}] if more else blocks}


def _sources(
    program: Program, answers: Sequence[Conclusion], used: set[str]
) -> Iterator[tuple[int, str, str]]:
    """The input, and a C program's other files that matter here, with the numbers that pictures give them."""
    yield 0, program.source.file, program.source.text
    if not program.image:
        return
    for witness in filter(None, (answer.witness for answer in answers)):
        used |= {frame.span.file for step in witness.events if step.origin for frame in step.origin.stack}
        used |= {span.file for span in witness.failed_assertions}
    used |= {span.file for answer in answers if answer.undefined for span in answer.undefined.spans}
    paths = set(map(os.path.realpath, used))
    for n, path in enumerate(source_files(program)):
        if n and os.path.realpath(path) in paths and files.exists(path):
            yield n, path, files.read(path).text


def _blocks(answer: Conclusion) -> Iterator[Block]:
    """A breach is drawn after the lines that tell it. So is a C program's witness, which may be tall."""
    text = f"{headline(answer)}\n"
    try:
        text = answer_text(answer)
        for n, (events, breach, draw) in enumerate(illustrations(answer)):
            own = len(text) if answer.program.image else text.find("\n") + 1
            end = _after(text, breach_lines(breach)) if breach else own
            yield from [{"text": text[:end]}] if end else ()
            text = text[end:]
            if events > _DRAWABLE or n >= _PICTURES:
                why = (
                    f"it has {events:,} events"
                    if events > _DRAWABLE
                    else f"a page has {_PICTURES} for a test"
                )
                yield {"note": f"There is no picture of this, as {why}. axiomatic graph --reasons draws it."}
            else:
                yield {"picture": draw().svg}
    except OutOfTimeError:
        text += "  The time limit came before the rest could be shown. The verdict stands.\n"
    yield from [{"text": text}] if text else ()


def _after(text: str, lines: Sequence[str]) -> int:
    """Where the indented block with these lines ends."""
    end = 0
    for line in lines:
        end = text.find("\n", max(end, text.find(line.strip(), end))) + 1 or len(text)
    return end + len("".join(takewhile(lambda line: line.startswith("    "), text[end:].splitlines(True))))


def _details(row: Row) -> dict[str, Any]:
    details = {"file": row.file, "messages": row.messages, "standing": row.standing, **row.entry}
    if "sources" not in details and os.path.isfile(row.file):
        with suppress(InputError):
            details["sources"] = [{"number": 0, "file": row.file, "text": files.read(row.file).text}]
    return details


def render(title: str, columns: Sequence[str], results: Sequence[Row], options: str = "") -> bytes:
    """With `columns`, each entry has a verdict for each of them, under `cells`, unless it is `hidden`."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("axiomatic.reports"), autoescape=True, trim_blocks=True)
    rows = [row for row in results if not row.entry.get("hidden")]
    parts = zip(*(row.file.split(os.sep)[:-1] for row in rows), strict=False)
    folder = "".join(names[0] + os.sep for names in takewhile(lambda names: len(set(names)) == 1, parts))
    standings = Counter(row.standing for row in rows)
    page = environment.get_template("page.html").render(
        title=title,
        options=options,
        hidden=len(results) - len(rows),
        columns=columns,
        rows=rows,
        folder=folder,
        standings=[(name, standings[name]) for name in get_args(Standing) if name in standings],
        outcomes=Counter(row.outcome for row in rows).most_common(),
        details=list(map(_details, rows)),
    )
    return page.encode(errors="backslashreplace")

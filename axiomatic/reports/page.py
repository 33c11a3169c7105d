"""Results as one self-contained HTML page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import islice
from typing import Any, NamedTuple

from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.reports.captions import present, source_files
from axiomatic.reports.pictures import pictures
from axiomatic.reports.verdicts import answer_text, headline
from axiomatic.support import files
from axiomatic.support.clock import OutOfTimeError, grace

_PICTURES = 3  # For one answer.
_DRAWABLE = 400  # Events. A larger execution would make a page slow, and could not be read.
_DRAWING = 1.0  # Seconds for the pictures of a file that has used up its time.


class Row(NamedTuple):
    file: str
    outcome: str
    messages: str
    entry: Mapping[str, Any]  # Empty if the file was refused.


def entry(program: Program, answers: Sequence[Conclusion], more: str = "") -> dict[str, Any]:
    """What the page shows of one file, as JSON data. `more` follows the answers."""
    # The verdicts are in, and must not be lost to the time limit now.
    with grace(_DRAWING):
        sections = [_section(answer) for answer in answers]
    if more:
        sections.append({"text": more, "pictures": []})
    return {
        "source": program.source.text,
        "model": answers[0].model.name if answers else "",
        "sections": sections,
    } | present(headers=_headers(program, answers))


def _headers(program: Program, answers: Sequence[Conclusion]) -> list[dict[str, Any]]:
    """A C program's other files that a witness passes through, each with the number that pictures give it."""
    if not program.image:
        return []
    witnesses = [answer.witness for answer in answers if answer.witness]
    used = {
        frame.span.file for w in witnesses for step in w.events if step.origin for frame in step.origin.stack
    }
    used |= {span.file for witness in witnesses for span in witness.failed_assertions}
    used |= {span.file for answer in answers if answer.undefined for span in answer.undefined.spans}
    return [
        {"number": n, "file": path, "source": files.read(path).text}
        for n, path in enumerate(source_files(program))
        if n and path in used and files.exists(path)
    ]


def _section(answer: Conclusion) -> dict[str, Any]:
    text, drawn = f"{headline(answer)}\n", []
    try:
        text = answer_text(answer)
        for picture in islice(pictures(answer, most_events=_DRAWABLE), _PICTURES):
            drawn.append(picture.svg)
    except OutOfTimeError:
        text += "  The time limit came before the rest could be shown. The verdict stands.\n"
    return {"text": text, "pictures": drawn}


def render(title: str, columns: Sequence[str], rows: Sequence[Row]) -> bytes:
    """With `columns`, each entry has a verdict for each of them, under `cells`."""
    from jinja2 import Environment, PackageLoader

    environment = Environment(loader=PackageLoader("axiomatic.reports"), autoescape=True, trim_blocks=True)
    page = environment.get_template("page.html").render(
        title=title,
        columns=columns,
        rows=rows,
        outcomes=Counter(row.outcome for row in rows).most_common(),
        details=[{"file": row.file, "messages": row.messages, **row.entry} for row in rows],
    )
    return page.encode(errors="backslashreplace")

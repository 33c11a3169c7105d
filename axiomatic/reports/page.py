"""Results as one self-contained HTML page."""

from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from itertools import islice
from typing import Any, NamedTuple

from axiomatic.clock import unlimited
from axiomatic.program.program import Program
from axiomatic.questions.common import Answer
from axiomatic.reports import story
from axiomatic.reports.pictures import pictures

_PICTURES = 3  # For one answer.
_DRAWABLE = 400  # Events. A larger execution would make a page slow, and could not be read.


class Row(NamedTuple):
    file: str
    outcome: str
    messages: str
    entry: Mapping[str, Any]  # Empty if the file was refused.


def entry(program: Program, answers: Sequence[Answer], more: str = "") -> dict[str, Any]:
    """What the page shows of one file, as JSON data. `more` follows the answers."""
    # The verdicts are in, and must not be lost to the time limit now.
    sections = [unlimited(partial(_section, answer)) for answer in answers]
    sections += [{"text": more, "pictures": []}] * bool(more)
    return {
        "source": program.source.text,
        "model": answers[0].model.name if answers else "",
        "sections": sections,
    }


def _section(answer: Answer) -> dict[str, Any]:
    drawn = islice(pictures(answer, most_events=_DRAWABLE), _PICTURES)
    return {"text": story.text(answer), "pictures": [picture.svg for picture in drawn]}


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

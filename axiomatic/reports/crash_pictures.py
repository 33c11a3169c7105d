"""A witness with crashes as one picture: each era's threads, then the memory that it left."""

from collections.abc import Sequence

from axiomatic.reports.diagrams import diagram
from axiomatic.reports.drawing.diagram import Arrow, Box, Diagram
from axiomatic.reports.drawing.dot import to_dot
from axiomatic.reports.drawing.picture import Picture
from axiomatic.reports.histories import broken_claim
from axiomatic.witnesses.history import LOST, PERSISTED, History, Interrupted
from axiomatic.witnesses.witness import Witness


def history_picture(history: History, witness: Witness, show: Sequence[str], title: str) -> Picture:
    whole = Diagram([], [], [], [title, *broken_claim(history)])
    for index, era in enumerate(history.eras(witness)):
        lost = era.writes(LOST) if isinstance(era, Interrupted) else []
        part, column, first = diagram(era, show, (), lost, ()), len(whole.headings), len(whole.boxes)
        whole.headings.extend(part.headings)
        whole.boxes.extend(box._replace(column=box.column + column) for box in part.boxes)
        whole.arrows.extend(a._replace(source=a.source + first, target=a.target + first) for a in part.arrows)
        if isinstance(era, Interrupted):
            _add_memory(whole, era, f"crash {index + 1}")
    return Picture(to_dot(whole))


def _add_memory(whole: Diagram, era: Interrupted, heading: str) -> None:
    """The cells that the era wrote, each level with the write that it kept where there is room."""
    drawn = [step for step in era.events if step.thread]
    box = {step: len(whole.boxes) - len(drawn) + n for n, step in enumerate(drawn)}
    overwritten = {x for x, y in era.relation("co") if PERSISTED in y.tags}
    shown = {step.location: step for step in era.writes(LOST)}
    shown |= {step.location: step for step in era.writes(PERSISTED) if step not in overwritten}
    row = -1
    for step in sorted(shown.values(), key=lambda step: whole.boxes[box[step]].row):
        assert step.location
        row = max(row + 1, whole.boxes[box[step]].row)
        if PERSISTED in step.tags:
            whole.arrows.append(Arrow(box[step], "persists", len(whole.boxes)))
        whole.boxes.append(Box(f"{step.location}={era.state[step.location]}", len(whole.headings), row))
    whole.headings.append(heading)

"""Answers as pictures."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

from axiomatic.proofs.answers import Conclusion
from axiomatic.reports.captions import file_and_line, spelled_state
from axiomatic.reports.diagrams import diagram
from axiomatic.reports.drawing.diagram import Arrow, Box, Diagram
from axiomatic.reports.drawing.picture import Picture
from axiomatic.reports.drawing.scene import scene
from axiomatic.reports.explanations import stressed
from axiomatic.reports.histories import broken_claim
from axiomatic.witnesses.breaches import Breach
from axiomatic.witnesses.explanations import Account
from axiomatic.witnesses.history import LOST, PERSISTED, History, Interrupted
from axiomatic.witnesses.witness import Link, Step, Witness

_CAPTIONS = {"not-robust": "not robust", "impossible": "no fence forbids this"}
_CAPTIONS_IN_C = {"undefined": "undefined behaviour", "racy": "a race", "fails": "a hang"}


def picture(
    execution: Witness,
    show: Iterable[str],
    stress: Sequence[Link] = (),
    marked: Iterable[Step] = (),
    caption: Sequence[str] = (),
) -> Picture:
    """`show` names further relations of the model. The `stress` edges and `marked` events are bold."""
    return Picture(scene(diagram(execution, show, stress, marked, caption)))


class Illustration(NamedTuple):
    events: int
    breach: Breach | None  # That it shows, unless it shows the witness.
    draw: Callable[[], Picture]


def pictures(answer: Conclusion, show: Sequence[str] = ()) -> Iterator[Picture]:
    return (illustration.draw() for illustration in illustrations(answer, show))


def illustrations(answer: Conclusion, show: Sequence[str] = ()) -> Iterator[Illustration]:
    """The witness, or else a forbidden candidate for each reason; then the executions that raise flags."""
    explanation, name, model = answer.explanation, answer.program.name, os.path.basename(answer.model.name)
    if answer.witness and isinstance(explanation, History):
        events = sum(len(era.steps) for era in explanation.eras(answer.witness))
        title = f"{name}: allowed under {model}"
        yield Illustration(events, None, partial(_history_picture, explanation, answer.witness, show, title))
    elif witness := answer.witness:
        yield Illustration(len(witness.steps), None, partial(_witness_picture, answer, witness, show, model))
    if isinstance(explanation, Account):
        breaches = [(o, f"forbidden under {model} by {o.axiom.name}") for o in explanation.forbidden]
        breaches += [(o, f"{o.axiom.name} under {model}") for o in explanation.flags.values()]
        for breach, what in breaches:
            draw = partial(picture, breach.execution, show, breach.edges, breach.through, [f"{name}: {what}"])
            yield Illustration(len(breach.execution.steps), breach, draw)


def _witness_picture(answer: Conclusion, witness: Witness, show: Sequence[str], model: str) -> Picture:
    cycle = stressed(answer.explanation)
    weak = "; SC forbids the cycle" if cycle and answer.verdict == "reachable" else ""
    what = (_CAPTIONS_IN_C if answer.program.image else _CAPTIONS).get(answer.verdict, "allowed")
    caption = [f"{answer.program.name}: {what} under {model}{weak}"]
    marked = [step for step in witness.events if step.origin and (step.origin.culprit or step.origin.repeats)]
    return picture(
        witness, show, cycle, marked, caption + (_wrongs(answer, witness) if answer.program.image else [])
    )


def _wrongs(answer: Conclusion, witness: Witness) -> list[str]:
    """What is wrong with a C program's execution, which its boxes alone may not show."""
    if answer.undefined:
        return [f"{answer.undefined.message}, at {' and '.join(map(file_and_line, answer.undefined.spans))}"]
    if answer.verdict == "fails":
        return ["the bold events are repeated for ever"]
    return [f"the assertion at {file_and_line(span)} fails" for span in witness.failed_assertions]


def execution_picture(execution: Witness, show: Sequence[str] = ()) -> Picture:
    state = spelled_state(execution)
    return picture(execution, show, caption=[f"{execution.program.name} under {execution.model.name}", state])


def _history_picture(history: History, witness: Witness, show: Sequence[str], title: str) -> Picture:
    """Each era's threads, then the memory that it left."""
    whole = Diagram([], [], [], [title, *broken_claim(history)])
    for index, era in enumerate(history.eras(witness)):
        lost = era.writes(LOST) if isinstance(era, Interrupted) else []
        part, column, first = diagram(era, show, (), lost, ()), len(whole.headings), len(whole.boxes)
        whole.headings.extend(part.headings)
        whole.boxes.extend(box._replace(column=box.column + column) for box in part.boxes)
        whole.arrows.extend(a._replace(source=a.source + first, target=a.target + first) for a in part.arrows)
        if isinstance(era, Interrupted):
            _add_memory(whole, era, f"crash {index + 1}")
    return Picture(scene(whole))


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

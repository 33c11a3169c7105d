"""Answers as pictures."""

import os
from collections.abc import Iterable, Iterator, Sequence
from math import inf

from axiomatic.proofs.answers import Conclusion
from axiomatic.reports.captions import spelled_state
from axiomatic.reports.crash_pictures import history_picture
from axiomatic.reports.diagrams import diagram
from axiomatic.reports.drawing.dot import to_dot
from axiomatic.reports.drawing.picture import Picture
from axiomatic.reports.explanations import stressed
from axiomatic.witnesses.explanations import Account
from axiomatic.witnesses.history import History
from axiomatic.witnesses.witness import Link, Step, Witness

_CAPTIONS = {"not-robust": "not robust", "impossible": "no fence forbids this"}


def picture(
    execution: Witness,
    show: Iterable[str],
    stress: Sequence[Link] = (),
    marked: Iterable[Step] = (),
    caption: Sequence[str] = (),
) -> Picture:
    """`show` names further relations of the model. The `stress` edges and `marked` events are bold."""
    return Picture(to_dot(diagram(execution, show, stress, marked, caption)))


def pictures(answer: Conclusion, show: Sequence[str] = (), most_events: float = inf) -> Iterator[Picture]:
    """The witness, or else a forbidden candidate for each reason; then the executions that raise flags."""
    explanation, name, model = answer.explanation, answer.program.name, os.path.basename(answer.model.name)
    if answer.witness and isinstance(explanation, History):
        if sum(len(era.steps) for era in explanation.eras(answer.witness)) <= most_events:
            yield history_picture(explanation, answer.witness, show, f"{name}: allowed under {model}")
    elif (witness := answer.witness) and len(witness.steps) <= most_events:
        cycle = stressed(explanation)
        weak = "; SC forbids the cycle" if cycle and answer.verdict == "reachable" else ""
        what = _CAPTIONS.get(answer.verdict, "allowed")
        yield picture(witness, show, cycle, caption=[f"{name}: {what} under {model}{weak}"])
    if isinstance(explanation, Account):
        breaches = [(o, f"forbidden under {model} by {o.axiom.name}") for o in explanation.forbidden]
        breaches += [(o, f"{o.axiom.name} under {model}") for o in explanation.flags.values()]
        for breach, what in breaches:
            if len(breach.execution.steps) <= most_events:
                yield picture(breach.execution, show, breach.edges, breach.through, [f"{name}: {what}"])


def execution_picture(execution: Witness, show: Sequence[str] = ()) -> Picture:
    state = spelled_state(execution)
    return picture(execution, show, caption=[f"{execution.program.name} under {execution.model.name}", state])

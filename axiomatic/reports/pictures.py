"""Answers as pictures."""

import os
from collections.abc import Iterator, Sequence
from math import inf

from axiomatic.proofs.answers import Answer
from axiomatic.reports.crash_pictures import history_picture
from axiomatic.reports.drawing.picture import Picture
from axiomatic.witnesses.account import Account
from axiomatic.witnesses.history import History
from axiomatic.witnesses.witness import Witness

_CAPTIONS = {"not-robust": "not robust", "impossible": "no fence forbids this"}


def pictures(answer: Answer, show: Sequence[str] = (), most_events: float = inf) -> Iterator[Picture]:
    """The witness, or else a forbidden candidate for each reason; then the executions that raise flags."""
    explanation, name, model = answer.explanation, answer.program.name, os.path.basename(answer.model.name)
    if answer.witness and isinstance(explanation, History):
        if sum(len(era.steps) for era in explanation.eras(answer.witness)) <= most_events:
            yield history_picture(explanation, answer.witness, show, f"{name}: allowed under {model}")
    elif (witness := answer.witness) and len(witness.steps) <= most_events:
        cycle = explanation.cycle if explanation else ()
        weak = "; SC forbids the cycle" if cycle and answer.verdict == "reachable" else ""
        what = _CAPTIONS.get(answer.verdict, "allowed")
        yield witness.draw(show, cycle, caption=[f"{name}: {what} under {model}{weak}"])
    if isinstance(explanation, Account):
        breachs = [(o, f"forbidden under {model} by {o.axiom.name}") for o in explanation.forbidden]
        breachs += [(o, f"{o.axiom.name} under {model}") for o in explanation.flags.values()]
        for breach, what in breachs:
            if len(breach.execution.steps) <= most_events:
                yield breach.execution.draw(show, breach.edges, breach.through, [f"{name}: {what}"])


def execution_picture(execution: Witness, show: Sequence[str] = ()) -> Picture:
    state = " ".join(f"{name}={value};" for name, value in execution.state.items())
    return execution.draw(show, caption=[f"{execution.program.name} under {execution.model.name}", state])

"""The complete executions of a C program: their number, or each of them."""

from collections.abc import Iterator
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options
from axiomatic.proofs.enumerated.search import Exploration, blind_spot, refuse_engines
from axiomatic.proofs.enumerated.verdicts import error_of
from axiomatic.witnesses.runs.findings import Evidence
from axiomatic.witnesses.witness import Witness


class Count(NamedTuple):
    executions: int
    flags: set[str]
    assertion_fails: bool
    cut: bool  # By the loop bound.
    exhaustive: bool  # The enumeration has no blind spot under this model.


def count(program: Program, model: Model, options: Options) -> Count:
    refuse_engines(program, options)
    if len(model.flags) == len(model.undefined) <= 1:
        exploration = Exploration(program, model, "counting", options.unroll)
        if exploration.search.exact:
            return _counted(exploration, trusted=True)
    # The model must see each execution, to reject it or to raise its flags.
    return _counted(Exploration(program, model, "listing", options.unroll), trusted=False)


def _counted(exploration: Exploration, trusted: bool) -> Count:
    executions, flags, settled = 0, set[str](), set[str]()
    for evidence in _without_faults(exploration):
        kind = evidence.finding.kind
        if kind not in settled and (witness := evidence.witness):
            flags.update(witness.flags)
            executions += kind == "complete"
            if kind == "assertion" or (trusted and kind == "race"):
                settled.add(kind)
    progress = exploration.search.progress
    total = progress.complete if trusted else executions
    exhaustive = not (progress.sampled or progress.buffering or blind_spot(exploration.model))
    return Count(total, flags, "assertion" in settled, progress.cut, exhaustive)


def complete_executions(program: Program, model: Model, options: Options) -> Iterator[Witness]:
    refuse_engines(program, options)
    for evidence in _without_faults(Exploration(program, model, "listing", options.unroll)):
        if evidence.finding.kind == "complete" and evidence.witness:
            yield evidence.witness


def _without_faults(exploration: Exploration) -> Iterator[Evidence]:
    for evidence in exploration.evidence():
        if evidence is None:
            exploration.announce()
        elif error := error_of(evidence):
            raise error
        else:
            yield evidence

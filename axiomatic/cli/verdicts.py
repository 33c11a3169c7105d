"""From a verdict to a result, with its exit status."""

from collections.abc import Callable, Collection
from functools import partial
from typing import Any, NoReturn, TypeAlias

from axiomatic.api.answers import Answer
from axiomatic.batch.jobs import FAILED, OK, OPEN, Job, Result
from axiomatic.cat.model import Model
from axiomatic.cli.options import Given, ask_each
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion
from axiomatic.reports.verdicts import answer_record, answer_text
from axiomatic.support.clock import OutOfTimeError, grace

Lines: TypeAlias = Collection[tuple[str, int]]  # Each with its file.


def decide_each(question: Callable[..., Answer], given: Given) -> NoReturn:
    """Runs a command that only asks a function of the API."""
    ask_each(partial(verdict, question), given)


def verdict(
    question: Callable[..., Answer], job: Job, program: Program, model: Model, **arguments: Any
) -> Result:
    return answered(job, question(program, model, **arguments).conclusion)


def answered(job: Job, answer: Conclusion, more: str = "", edited: Lines = ()) -> Result:
    """The result for a verdict, judged against the program's claims or --expect. `more` ends its text."""
    # Explanations and witnesses are worked out as they are printed, which must not cost the verdict.
    try:
        with grace():
            return _reported(job, answer, more, edited)
    except OutOfTimeError:
        answer, missing = answer._replace(explanation=None), "explanation"
    try:
        with grace():
            result = _reported(job, answer, more, edited)
    except OutOfTimeError:
        result, missing = _reported(job, answer._replace(witness=None), more, edited), "witness"
    note = f"{answer.program.source.file}: the time limit came before the {missing}; the verdict stands\n"
    return result._replace(messages=note)


def _reported(job: Job, answer: Conclusion, more: str, edited: Lines) -> Result:
    refuted = answer.verdict != job.expect if job.expect else answer.refutes
    undecided = answer.verdict in UNDECIDED or not (answer.settled or job.expect)
    status = OPEN if undecided else FAILED if refuted else OK
    complaint = f"  Expected {job.expect}.\n" if job.expect and status == FAILED else ""
    entry = None
    if job.html:
        from axiomatic.reports import page

        first = [{"heading": complaint.strip()}] if complaint else []
        entry = page.entry(answer.program, [answer], more, first, edited)
    if job.as_json:
        return Result(answer.verdict, status, answer_record(answer), entry=entry)
    return Result(answer.verdict, status, text=answer_text(answer) + complaint + more, entry=entry)

"""`check --expect-comments`: one line for each test."""

from axiomatic.batch.jobs import FAILED, OK, OPEN, Job, Result
from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.questions import expectations
from axiomatic.reports.expectations import judgement_record, judgement_text


def judge(job: Job, program: Program, model: Model) -> Result:
    judgement = expectations.judge(program, model, job.options)
    status = FAILED if judgement.mismatch else OPEN if judgement.bound else OK
    return Result(judgement.verdict, status, judgement_record(judgement), judgement_text(judgement))

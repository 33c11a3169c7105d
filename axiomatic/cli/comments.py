"""`check --expect-comments`: one line for each test."""

from axiomatic.batch.jobs import FAILED, OK, OPEN, Job, Result
from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.questions.expectations import expectation_in, mismatch
from axiomatic.questions.run import DEFAULT_UNROLL, run


def judge(job: Job, program: Program, model: Model) -> Result:
    outcomes = run(program, model, job.options, count=False, every_state=False)
    expected = expectation_in(program.source)
    complaint = mismatch(expected, outcomes)
    missed = "Always" if outcomes.condition.quantifier == "forall" else "Never"
    reached = bool(outcomes.values) and outcomes.observation != missed
    verdict = "reachable" if reached else "unreachable" if outcomes.complete else "bounded"
    unroll = DEFAULT_UNROLL if job.options.unroll is None else job.options.unroll
    record = {
        "verdict": verdict,
        "method": "observation",
        **({"bound": {"unroll": unroll}} if verdict == "bounded" else {}),
        "observation": outcomes.observation,
        "flags": outcomes.flags,
        "expected": expected and str(expected),
        "mismatch": complaint,
    }
    if complaint:
        judgement = f"FAILED: expected {expected}, but {complaint}" if expected else f"FAILED: {complaint}"
    else:
        judgement = f"{expected}, as expected" + (f" (with unroll {unroll})" if verdict == "bounded" else "")
    status = FAILED if complaint else OPEN if verdict == "bounded" else OK
    return Result(verdict, status, record, f"{program.source.file}: {judgement}\n")

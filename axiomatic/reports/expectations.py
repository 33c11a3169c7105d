"""A test's outcomes beside its `Result:` comment, as a line of text and as JSON."""

from axiomatic.questions.expectations import OUTCOMES, Expectation, Judgement, Mismatch
from axiomatic.reports.captions import Record, present

_COMPLAINTS = {
    Mismatch.NO_COMMENT: "it has no Result: comment",
    Mismatch.BAD_COMMENT: f"its Result: comment must begin with one of {', '.join(OUTCOMES)}",
    Mismatch.RACE: "it has a data race",
    Mismatch.NO_RACE: "it has no data race",
    Mismatch.DEADLOCK: "no execution ends",
    Mismatch.NO_DEADLOCK: "some execution ends",
    Mismatch.NO_FLAG: "the flag is not raised",
    Mismatch.OBSERVATION: "the observation is {}",
}


def judgement_text(judgement: Judgement) -> str:
    expected, complaint = _spelled(judgement.expected), _complaint(judgement)
    if complaint:
        line = f"FAILED: expected {expected}, but {complaint}" if expected else f"FAILED: {complaint}"
        line += "" if judgement.outcomes.complete else " (within the loop bound, which --unroll sets)"
    elif judgement.bound:
        line = f"{expected}, as expected (with unroll {judgement.bound['unroll']})"
    else:
        line = f"{expected}, as expected"
    return f"{judgement.outcomes.program.source.file}: {line}\n"


def judgement_record(judgement: Judgement) -> Record:
    return {
        "verdict": judgement.verdict,
        "method": "observation",
        **present(bound=judgement.bound),
        "observation": judgement.outcomes.observation,
        "flags": judgement.outcomes.flags,
        "expected": _spelled(judgement.expected),
        "mismatch": _complaint(judgement),
    }


def _spelled(expected: Expectation | None) -> str | None:
    if expected is None:
        return None
    return " ".join(filter(None, [expected.outcome, expected.flag, "DATARACE" if expected.race else None]))


def _complaint(judgement: Judgement) -> str | None:
    mismatch = judgement.mismatch
    return _COMPLAINTS[mismatch].format(judgement.outcomes.observation) if mismatch else None

"""Does a test do what its `Result:` comment says? The rules are those of the kernel's judgelitmus.sh."""

import re
from enum import Enum
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options, refuse_image
from axiomatic.questions.run import Outcomes, listing_bound, run
from axiomatic.support.errors import Source

_COMMENT = re.compile(r"^[ \t]*(?:[(/]?\*+|//)[ \t]*Result:[ \t]*(.*)", re.MULTILINE)
OUTCOMES = ("Never", "Sometimes", "Always", "Maybe", "DEADLOCK", "Flag")
_RACE = "data-race"


class Expectation(NamedTuple):
    outcome: str
    race: bool
    flag: str | None  # The name after Flag.


Mismatch = Enum("Mismatch", "NO_COMMENT BAD_COMMENT RACE NO_RACE DEADLOCK NO_DEADLOCK NO_FLAG OBSERVATION")


class Judgement(NamedTuple):
    outcomes: Outcomes
    verdict: str
    bound: dict[str, int] | None
    expected: Expectation | None
    mismatch: Mismatch | None  # How the outcomes contradict the comment, if they do.


def _expectation_in(source: Source) -> Expectation | None:
    found = _COMMENT.search(source.text)
    words = re.findall(r"[\w-]+", found[1]) if found else []
    if not words:
        return None
    return Expectation(words[0], "DATARACE" in words, "".join(words[1:2]) if words[0] == "Flag" else None)


def judge(program: Program, model: Model, options: Options) -> Judgement:
    refuse_image(program, "--expect-comments")
    outcomes = run(program, model, options, count=False, every_state=False)
    expected = _expectation_in(program.source)
    missed = "Always" if outcomes.condition.quantifier == "forall" else "Never"
    reached = bool(outcomes.values) and outcomes.observation != missed
    verdict = "reachable" if reached else "unreachable" if outcomes.complete else "bounded"
    bound = {"unroll": listing_bound(program, options.unroll)} if verdict == "bounded" else None
    return Judgement(outcomes, verdict, bound, expected, _mismatch(expected, outcomes))


def _mismatch(expected: Expectation | None, outcomes: Outcomes) -> Mismatch | None:
    if expected is None:
        return Mismatch.NO_COMMENT
    if expected.outcome not in OUTCOMES:
        return Mismatch.BAD_COMMENT
    racy, deadlocks = _RACE in outcomes.flags, not outcomes.values
    if racy != expected.race and expected.flag != _RACE:
        return Mismatch.RACE if racy else Mismatch.NO_RACE
    if deadlocks != (expected.outcome == "DEADLOCK"):
        return Mismatch.DEADLOCK if deadlocks else Mismatch.NO_DEADLOCK
    if expected.flag is not None:
        raised = expected.flag in outcomes.flags if expected.flag else outcomes.flags
        return None if raised else Mismatch.NO_FLAG
    # After a data race the compiler may do anything, so no observation is wrong.
    if racy or expected.outcome in ("Maybe", "DEADLOCK", outcomes.observation):
        return None
    return Mismatch.OBSERVATION

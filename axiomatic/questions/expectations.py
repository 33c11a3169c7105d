"""Does a test do what its `Result:` comment says? The rules are those of the kernel's judgelitmus.sh."""

import re
from typing import NamedTuple

from axiomatic.questions.run import Outcomes
from axiomatic.support.errors import Source

_COMMENT = re.compile(r"^[ \t]*(?:[(/]?\*+|//)[ \t]*Result:[ \t]*(.*)", re.MULTILINE)
_OUTCOMES = ("Never", "Sometimes", "Always", "Maybe", "DEADLOCK", "Flag")
_RACE = "data-race"


class Expectation(NamedTuple):
    outcome: str
    race: bool
    flag: str | None  # The name after Flag.

    def __str__(self) -> str:
        return " ".join(filter(None, [self.outcome, self.flag, "DATARACE" if self.race else None]))


def expectation_in(source: Source) -> Expectation | None:
    found = _COMMENT.search(source.text)
    words = re.findall(r"[\w-]+", found[1]) if found else []
    if not words:
        return None
    return Expectation(words[0], "DATARACE" in words, "".join(words[1:2]) if words[0] == "Flag" else None)


def mismatch(expected: Expectation | None, outcomes: Outcomes) -> str | None:
    """How the outcomes contradict the comment, if they do."""
    if expected is None:
        return "it has no Result: comment"
    if expected.outcome not in _OUTCOMES:
        return f"its Result: comment must begin with one of {', '.join(_OUTCOMES)}"
    racy, deadlocks = _RACE in outcomes.flags, not outcomes.values
    if racy != expected.race and expected.flag != _RACE:
        return "it has a data race" if racy else "it has no data race"
    if deadlocks != (expected.outcome == "DEADLOCK"):
        return "no execution ends" if deadlocks else "some execution ends"
    if expected.flag is not None:
        raised = expected.flag in outcomes.flags if expected.flag else outcomes.flags
        return None if raised else "the flag is not raised"
    # After a data race the compiler may do anything, so no observation is wrong.
    if racy or expected.outcome in ("Maybe", "DEADLOCK", outcomes.observation):
        return None
    return f"the observation is {outcomes.observation}"

"""Final states, as herd7's log and as JSON."""

import re
from typing import Any

from axiomatic.cat.model import UNDEFINED
from axiomatic.loading import hash_of
from axiomatic.program.expressions import signed, unsigned
from axiomatic.questions.run import Outcomes
from axiomatic.targets.architectures import NARROW

_KINDS = {"exists": "Allowed", "~exists": "Forbidden", "forall": "Required"}
_CONSTANT = r"(?<=[={,])-?\d+(?![\w:])"


def log(outcomes: Outcomes, seconds: float, hexadecimal: bool = False) -> str:
    """Without counts, the lines and fields that would hold them are left out."""
    name, quantifier = outcomes.program.name, outcomes.condition.quantifier
    positive, negative = outcomes.positive, outcomes.negative
    ok = {
        "exists": outcomes.observation != "Never",
        "~exists": outcomes.observation == "Never",
        "forall": outcomes.observation == "Always" or not outcomes.values,
    }[quantifier]
    result = "Undef" if UNDEFINED in outcomes.flags else "Ok" if ok else "No"
    witnesses, counts = [], ""
    if positive is not None:
        first, second = (negative, positive) if quantifier == "~exists" else (positive, negative)
        witnesses, counts = ["Witnesses", f"Positive: {first} Negative: {second}"], f" {positive} {negative}"
    condition, narrow = outcomes.condition.text, outcomes.program.language in NARROW
    if hexadecimal or narrow:
        condition = re.sub(_CONSTANT, lambda found: _constant(int(found[0]), narrow, hexadecimal), condition)
    lines = [
        f"Test {name} {_KINDS[quantifier]}",
        f"States {len(outcomes.values)}",
        *outcomes.state_lines(hexadecimal),
        f"Loop {result}" if outcomes.loop else result,
        *witnesses,
        *[f"Flag {flag}" for flag in outcomes.flags],
        f"Condition {quantifier} ({condition})",
        f"Observation {name} {outcomes.observation}{counts}",
        f"Time {name} {seconds:.2f}",
    ]
    if hashed := hash_of(outcomes.program):
        lines.append(f"Hash={hashed}")
    return "\n".join(lines) + "\n\n"


def _constant(value: int, narrow: bool, hexadecimal: bool) -> str:
    """herd7 reads a condition's numbers at the width of a register, whatever they are compared with."""
    bits = 32 if narrow and -(1 << 31) <= value < 1 << 32 else 64 if value >= -(1 << 63) else 128
    if hexadecimal:
        return hex(unsigned(value, bits) if value < 0 else value)
    return str(signed(value, bits) if bits == 32 else value)


def outcomes_record(outcomes: Outcomes) -> dict[str, Any]:
    record: dict[str, Any] = {"states": outcomes.states, "observation": outcomes.observation}
    if outcomes.positive is not None:
        record |= {"positive": outcomes.positive, "negative": outcomes.negative}
    return record | {"flags": outcomes.flags, "loop": outcomes.loop}

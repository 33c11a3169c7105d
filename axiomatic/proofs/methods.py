"""How a verdict was reached. reports/methods.py has the words."""

from typing import Literal, NamedTuple, TypeAlias

Kind: TypeAlias = Literal[
    "named",  # An engine or an argument, by its name.
    "limit",  # What ended the search, for `unknown`.
    "forward",
    "backward",
    "fault",
    "crash cuts",
    "attacks",
    "monitor",
    "axioms monitored",
    "static cycles",
    "nothing can race",
    "uncontended",
    "found under sc",
    "hangs under sc",
    # These name another model.
    "backward under weaker",
    "safe under",
    "safe under weaker",
    "found under weaker",
    "found under stronger",
    # These build on other methods.
    "together",
    "only spins",
    "last retries",
    "safe under rc11",
    "causal by fences",
    "no write race",
    "robust against sc",
    "robust and safe",
    "robust and live",
    "claims open",
    "obstacle",
    "thin air",
    "fairness",
    "no load buffering",
    "some load buffering",
    "no rejected prefixes",
    "no dependencies",
    "untraced dependency",
    "torn accesses",
    "no blocked races",
    "sampled",
    "seeded",
]


class Method(NamedTuple):
    kind: Kind
    parts: "tuple[Method | str, ...]"


def by(kind: Kind, *parts: Method | str) -> Method:
    return Method(kind, parts)

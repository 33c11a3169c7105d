"""The explanation of a verdict about reachability."""

from collections.abc import Sequence
from typing import Any

from axiomatic.reports import explanations as wording
from axiomatic.witnesses.breaches import Breach
from axiomatic.witnesses.exclusions import Exclusion
from axiomatic.witnesses.witness import Step


class Account:
    """What was found out about a verdict in the time that there was."""

    def __init__(self) -> None:
        self.exclusions: list[Exclusion] = []  # Why forbidden: one for each target.
        self.weakness: Breach | None = None  # Why allowed: the witness's cycle that SC forbids.
        self.flags: dict[str, Breach] = {}  # For each flag, an allowed execution that raises it.
        self.notes: list[str] = []
        self.interrupted = False

    @property
    def complete(self) -> bool:
        """Otherwise a limit came first."""
        return not self.interrupted and all(exclusion.how != "partial" for exclusion in self.exclusions)

    @property
    def forbidden(self) -> list[Breach]:
        """Candidates that reach a target and break an axiom, the most telling first."""
        return [reason.example for exclusion in self.exclusions for reason in exclusion.reasons]

    @property
    def cycle(self) -> Sequence[tuple[Step, str, Step]]:
        return self.weakness.edges if self.weakness else []

    def lines(self) -> list[str]:
        return [
            *(wording.weakness_lines(self.weakness) if self.weakness else []),
            *(line for exclusion in self.exclusions for line in wording.exclusion_lines(exclusion)),
            *(line for name, raised in self.flags.items() for line in wording.flag_lines(name, raised)),
            *self.notes,
        ]

    def record(self) -> dict[str, Any]:
        parts = {
            "forbidden": [wording.exclusion_record(exclusion) for exclusion in self.exclusions],
            "sc_cycle": self.weakness and wording.breach_record(self.weakness),
            "flags": [{"flag": name, **wording.breach_record(raised)} for name, raised in self.flags.items()],
            "notes": self.notes,
        }
        return {"complete": self.complete} | {key: part for key, part in parts.items() if part}

    def __repr__(self) -> str:
        return f"<Account of {len(self.lines())} lines>"

    def __str__(self) -> str:
        return "\n".join(self.lines())

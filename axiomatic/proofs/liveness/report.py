"""What a verdict on liveness assumes and, if it fails, which thread is stuck where."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from axiomatic.support.errors import Span
from axiomatic.witnesses.witness import Link

_ASSUMPTIONS = {
    "unified": "transition and memory fairness: a step that keeps being possible is taken, and writes arrive",
    "memory": "memory fairness: every thread keeps running, and writes arrive",
}


class Stuck(NamedTuple):
    thread: str
    span: Span


class Liveness(NamedTuple):
    fairness: str
    visits: str | None = None  # As the user wrote it. None asks for termination.
    stuck: Sequence[Stuck] | None = None  # After the witness, the threads that have not ended.

    @property
    def cycle(self) -> Sequence[Link]:
        return ()

    def lines(self) -> list[str]:
        lines = []
        if self.stuck is not None:
            goal = f"passes {self.visits} again" if self.visits else "ends"
            lines.append(
                f"Once these writes have reached every thread, no run {goal}."
                if self.fairness == "unified"
                else "This can go on for ever: a thread that spins reads only the latest writes."
            )
            state = "is at" if self.visits else "is stuck at"
            lines += [f"{thread} {state} line {at.line}: {at.text.strip()}" for thread, at in self.stuck]
        return [*lines, f"This assumes {_ASSUMPTIONS[self.fairness]}."]

    def record(self) -> dict[str, Any]:
        record: dict[str, Any] = {"fairness": self.fairness, "goal": self.visits or "termination"}
        if self.stuck is not None:
            record["stuck"] = [{"thread": thread, "line": at.line} for thread, at in self.stuck]
        return record

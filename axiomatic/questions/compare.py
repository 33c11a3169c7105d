"""Where do these models differ on this program?"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.clock import LimitError, TimeLimit, remaining
from axiomatic.errors import InputError
from axiomatic.program.program import Program
from axiomatic.questions.check import check
from axiomatic.questions.common import UNDECIDED, Answer, Options
from axiomatic.questions.run import run


class Column(NamedTuple):
    """What one model makes of the program."""

    model: Model
    answer: Answer | None  # None if the model refuses the program.
    states: list[str] | None = None  # None if none are observed, or they could not all be listed.
    error: str | None = None

    @property
    def verdict(self) -> str:
        return self.answer.verdict if self.answer else "error"


class Comparison(NamedTuple):
    program: Program
    columns: list[Column]

    @property
    def verdicts(self) -> dict[str, str]:
        return {column.model.name: column.verdict for column in self.columns}

    @property
    def only(self) -> dict[str, list[str]]:
        """The final states that some models allow and others do not, each with those that do."""
        listed = {column.model.name: column.states for column in self.columns if column.states is not None}
        allowing: dict[str, list[str]] = {}
        for name, states in listed.items():
            for state in states:
                allowing.setdefault(state, []).append(name)
        return {state: names for state, names in allowing.items() if len(names) < len(listed)}

    @property
    def differs(self) -> bool:
        """Whether two models are known to disagree, on the verdict or on a final state."""
        return len(set(self.verdicts.values()) - {*UNDECIDED, "error"}) > 1 or bool(self.only)


def compare(
    program: Program,
    models: Sequence[Model],
    options: Options,
    decide: Callable[[Program, Model, Options], Answer] = check,
) -> Comparison:
    """Each model gets an equal share of the time that is left."""
    if len({model.name for model in models}) < len(models):
        raise InputError("error: two of the models have the same name")
    columns = []
    for n, model in enumerate(models):
        try:
            with TimeLimit(remaining() / (len(models) - n)):
                columns.append(
                    Column(model, decide(program, model, options), _states(program, model, options))
                )
        except InputError as error:
            columns.append(Column(model, None, error=str(error)))
    return Comparison(program, columns)


def _states(program: Program, model: Model, options: Options) -> list[str] | None:
    """Where a loop is cut, a state that is missing may only need more iterations. So none are compared."""
    if program.shown and any(claim.quantifier != "never" for claim in program.properties):
        with suppress(LimitError):
            outcomes = run(program, model, options, count=False)
            return None if outcomes.loop and options.unroll is None else outcomes.states
    return None

"""Where do these models differ on this program?"""

from collections.abc import Sequence
from typing import Generic, NamedTuple, TypeVar

from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options, ProgramError, unknown
from axiomatic.questions.check import check
from axiomatic.questions.explain import check_and_explain
from axiomatic.questions.run import run
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import InputError


class Column(NamedTuple):
    """What one model makes of the program."""

    model: Model
    conclusion: Conclusion | None  # None if the model refuses the program.
    states: list[str] | None = None  # None if none are observed, or they could not all be listed.
    error: str | None = None
    cut: str | None = None  # The limit or bound that kept the listing of states from being whole.

    @property
    def verdict(self) -> str:
        return self.conclusion.verdict if self.conclusion else "error"

    @property
    def complete(self) -> bool:
        answer = self.conclusion
        return answer is not None and answer.verdict not in UNDECIDED and answer.settled and not self.cut


C = TypeVar("C", bound=Column, covariant=True)


class Comparison(NamedTuple, Generic[C]):
    program: Program
    columns: Sequence[C]

    @property
    def verdicts(self) -> dict[str, str]:
        return {column.model.name: str(column.verdict) for column in self.columns}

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
    def differs(self) -> bool | None:
        """Whether two models disagree, on the verdict or on a final state. None if that is not known."""
        if len(set(self.verdicts.values()) - {*UNDECIDED, "error"}) > 1 or self.only:
            return True
        return False if all(column.complete for column in self.columns) else None


def columns(program: Program, models: Sequence[Model], options: Options, explain: bool) -> list[Column]:
    """Each model gets an equal share of the time that is left."""
    decide = check_and_explain if explain else check
    found = []
    for n, model in enumerate(models):
        try:
            with TimeLimit(remaining() / (len(models) - n)):
                found.append(_with_states(Column(model, decide(program, model, options)), program, options))
        except InputError as error:
            found.append(Column(model, None, error=str(error)))
        except LimitError as error:
            found.append(Column(model, unknown(program, model, error)))
    return found


def _with_states(column: Column, program: Program, options: Options) -> Column:
    if not (program.shown and any(claim.quantifier != "never" for claim in program.properties)):
        return column
    try:
        outcomes = run(program, column.model, options, count=False)
    except LimitError as error:
        return column._replace(cut=str(error))
    except ProgramError:  # The verdict has said so, and such a program has no states to speak of.
        return column
    if outcomes.complete:
        return column._replace(states=outcomes.states)
    # A state that is missing may only need more iterations. So they are compared only under the user's bound.
    return column._replace(states=None if options.unroll is None else outcomes.states, cut="a loop was cut")

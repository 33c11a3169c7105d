"""Checks candidates: counterexamples come from their trial form, and proofs from the text that users get."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from time import monotonic
from typing import TypeAlias

from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Options
from axiomatic.questions.fence.candidates import Candidate
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import SourceError

Decide: TypeAlias = Callable[[Program, Options], Conclusion]
_LEAST_PATIENCE = 0.15  # Seconds.


class Judge:
    """A candidate must pass all the questions."""

    def __init__(self, questions: Sequence[Decide], options: Options) -> None:
        self.questions, self.options = list(questions), options
        self._made, self._patience = monotonic(), 0.0
        self._answers: dict[object, Conclusion] = {}

    def answer(self, candidate: Candidate, hopeful: bool = True) -> Conclusion:
        """A counterexample, or else the least that any question has proved.

        If it is `hopeful`, the trial gets only a glance, so that a long proof is not done twice.
        """
        key = (*candidate.fences, *sorted(candidate.orders.items()))
        if key not in self._answers:
            self._answers[key] = self._answer(candidate, hopeful)
        return self._answers[key]

    def _answer(self, candidate: Candidate, hopeful: bool) -> Conclusion:
        # At first, as long as it took to prepare the candidates: that is what compiling the final text costs.
        self._patience = self._patience or max(_LEAST_PATIENCE, monotonic() - self._made)
        if candidate.is_final:
            return self.asked(candidate.program)
        with suppress(LimitError), TimeLimit(self._patience if hopeful else remaining() / 2):
            if (answer := self.asked(candidate.program)).witness:
                return answer
        if not (answer := self.asked(candidate.final)).witness:
            return answer
        # The glance was too short. Only a counterexample of the trial leads back to the source.
        if (answer := self.asked(candidate.program)).witness or answer.verdict in UNDECIDED:
            return answer if answer.witness else answer._replace(verdict="unknown", bound=None)
        raise _disagreement(candidate)

    def confirm(self, candidate: Candidate) -> None:
        """That the text has a counterexample too, if a verdict rests on that of its trial."""
        if (
            not candidate.is_final
            and strength(answer := self.asked(candidate.final)) > 1
            and not answer.witness
        ):
            raise _disagreement(candidate)

    def asked(self, program: Program) -> Conclusion:
        answers = []
        for n, decide in enumerate(self.questions):
            started = monotonic()
            with TimeLimit(remaining() / (len(self.questions) - n)):
                answers.append(decide(program, self.options))
            if answers[-1].witness:
                self._patience = max(self._patience, 2 * (monotonic() - started))
                return answers[-1]
        return min(answers, key=strength)


def _disagreement(candidate: Candidate) -> SourceError:
    message = "the program depends on its own text, as by __LINE__, so edits cannot be tried on it"
    return SourceError(candidate.editor.program.source.span(0), message)


def strength(answer: Conclusion) -> int:
    """How much an answer without a counterexample proves."""
    return {"unknown": 0, "bounded": 1}.get(answer.verdict, 2)

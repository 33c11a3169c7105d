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
            return self._asked(candidate.program)
        with suppress(LimitError), TimeLimit(self._patience if hopeful else remaining() / 2):
            if (answer := self._asked(candidate.program)).witness:
                return answer
        if not (answer := self._asked(candidate.final)).witness:
            return answer
        if (answer := self._asked(candidate.program)).witness or answer.verdict in UNDECIDED:
            return answer if answer.witness else answer._replace(verdict="unknown", bound=None)
        message = "the program depends on its own layout, as by __LINE__, so the edits that were found fail"
        raise SourceError(candidate.editor.program.source.span(0), message)

    def _asked(self, program: Program) -> Conclusion:
        answers = []
        for n, decide in enumerate(self.questions):
            started = monotonic()
            with TimeLimit(remaining() / (len(self.questions) - n)):
                answers.append(decide(program, self.options))
            if answers[-1].witness:
                self._patience = max(self._patience, 2 * (monotonic() - started))
                return answers[-1]
        return min(answers, key=lambda answer: (answer.verdict != "unknown", answer.verdict != "bounded"))

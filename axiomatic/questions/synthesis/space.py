"""The tests with threads of given lengths whose outcome one model forbids, and that meet other demands.

An outcome is forbidden only if all its executions are. So a second solver looks for one that the model
allows, with another order of writes or another of the model's own choices, and the first must then forbid
that too.
"""

from collections.abc import Sequence
from functools import cached_property

from axiomatic.cat.model import Model
from axiomatic.engines.sat.gates import Formula
from axiomatic.frontends.printing.names import renamings
from axiomatic.frontends.printing.tests import Language, Test
from axiomatic.graphs.algebra import TRUE, Bit, every
from axiomatic.questions.synthesis.executions import Execution, Judgement, Unobserved
from axiomatic.questions.synthesis.unknown import any_test
from axiomatic.questions.synthesis.vocabulary import Compilation


class _Side:
    def __init__(self, language: Language, lengths: Sequence[int], compilation: Compilation) -> None:
        self.formula = Formula()
        self.test = any_test(self.formula, language, lengths)
        self.unobserved = Unobserved(self.formula)
        self.judgement = Judgement(Execution(self.test, compilation, self.unobserved))

    def solves(self, bits: Sequence[Bit]) -> bool:
        return all(bits) and self.formula.solve([self.formula.literal(bit) for bit in bits if bit != TRUE])


class Space(_Side):
    """The formula has one forbidden execution, but an outcome is forbidden only if all of its executions are.

    So a second solver looks for an allowed one. What that has of the unobserved is then forbidden too.
    """

    def __init__(
        self, language: Language, lengths: Sequence[int], model: Model, compilation: Compilation
    ) -> None:
        super().__init__(language, lengths, compilation)
        self.language, self.lengths, self.model, self.compilation = language, lengths, model, compilation
        self.formula.require(~self.judgement.allows(model))

    @cached_property
    def _opponent(self) -> _Side:
        side = _Side(self.language, self.lengths, self.compilation)
        side.formula.require(side.judgement.allows(self.model))
        return side

    def find(self, *demands: Bit) -> Test | None:
        while self.solves(demands):
            test = self.test.solution(self.formula.holds)
            if not (
                self._has_other_executions(test) and self._opponent.solves(self._opponent.test.facts(test))
            ):
                return test
            known = Unobserved(self.formula, self._opponent.unobserved.solution())
            self.formula.require(~Judgement(Execution(self.test, self.compilation, known)).allows(self.model))
            self.exclude(test)
        return None

    def _has_other_executions(self, test: Test) -> bool:
        accesses = [access for thread in test.threads for access in thread]
        written = [access.location for access in accesses if access.written]
        orders_writes_only = len(self.unobserved.bits) <= len(accesses) * (len(accesses) - 1) // 2
        return not (orders_writes_only and self.model.ordered) or any(written.count(x) > 2 for x in written)

    def exclude(self, test: Test) -> None:
        """With every renaming of it."""
        for same in renamings(test):
            if tuple(map(len, same.threads)) == tuple(self.lengths):
                self.formula.require(~every(self.test.facts(same)))

"""The complete executions of a program without an image: their final states, or each of them."""

from collections import Counter
from collections.abc import Iterator
from functools import cache

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.findings import Finding
from axiomatic.engines.enumeration.threads.plain import State
from axiomatic.program.expressions import Expr, evaluate
from axiomatic.program.ops import Fault
from axiomatic.program.program import Program
from axiomatic.proofs.answers import program_error
from axiomatic.proofs.enumerated.plain import as_chosen, enumeration, error_in, refuse_gaps, state_of
from axiomatic.support.errors import Span
from axiomatic.witnesses.runs.rerun import rerun, reruns
from axiomatic.witnesses.witness import Witness


class Listing:
    """Those that the program's filter keeps, within a loop bound."""

    def __init__(self, program: Program, model: Model, bound: int) -> None:
        self.program, self.model = program, model
        with as_chosen(program):
            self.search = enumeration(program, model, "counting", bound)
        self.holds = cache(self._holds)
        self.states = Counter[State]()
        self.flags: set[str] = set()
        self.assertion_fails = False
        # Unless it has raced, the model has nothing to add to what the enumeration says of an execution.
        only_races = all(check in model.undefined for _, check in model.flags)
        self._trusted = self.search.exact and only_races and model.ordered and "FW" not in sets_used(model)
        self._racy = False

    def executions(self) -> Iterator[Witness]:
        self.search.watch = lambda state, ended: ended and self.holds(self.program.filter, state)
        for finding in self.search.findings():
            if finding and finding.kind == "complete":
                yield from self._witnesses(finding)
        with as_chosen(self.program):
            refuse_gaps(self.search)

    def count(self) -> None:
        """Fills in `states`, `flags` and `assertion_fails`."""
        self.search.watch = self._watch
        for finding in filter(None, self.search.findings()):
            with as_chosen(self.program):
                if error := error_in(self.program, self.model, finding):
                    raise error
            self._racy |= finding.kind == "race"
            if finding.kind == "assertion" and not self.assertion_fails:
                self.assertion_fails = bool(rerun(self.program, self.model, finding.run))
            for witness in self._witnesses(finding) if finding.kind == "complete" else ():
                self.states[state := state_of(witness)] += 1
                self.flags.update(witness.flags)
                if fault := self._fault_in(state):
                    raise program_error(*fault, witness)
        with as_chosen(self.program):
            refuse_gaps(self.search)

    def _watch(self, state: State, ended: bool) -> bool:
        if not (ended and self.holds(self.program.filter, state)):
            return False
        may_raise_a_flag = self._racy and len(self.flags) < len(self.model.flags)
        if not self._trusted or may_raise_a_flag or self._fault_in(state):
            return True
        self.states[state] += 1
        return False

    def _witnesses(self, finding: Finding) -> Iterator[Witness]:
        witnesses = reruns(self.program, self.model, finding.run)
        return (witness for witness in witnesses if self.holds(self.program.filter, state_of(witness)))

    def _fault_in(self, state: State) -> tuple[Span, Fault] | None:
        claims = (claim for claim in self.program.property_faults if claim.quantifier != "never")
        return next((claim.fault for claim in claims if self.holds(claim.condition, state)), None)

    def _holds(self, condition: Expr, state: State) -> bool:
        return evaluate(condition, dict(zip(self.program.observables, state, strict=True))) != 0

"""Termination under memory fairness (Lahav, Namakonov, Oberhauser, Podkopaev and Vafeiadis 2021).

A loop whose iteration only reads can spin for ever exactly when it can do so on writes that nothing follows.

Under wra, happens-before takes the place of coherence order.
"""

from collections.abc import Iterator
from functools import cache

from axiomatic.cat import nodes
from axiomatic.cat.compiler import library
from axiomatic.cat.model import Model
from axiomatic.engines.choose import EngineName
from axiomatic.engines.search import Evaluated
from axiomatic.graphs.algebra import TRUE, Bit, some
from axiomatic.graphs.events import Halt, UnrolledThread
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, refuse_faults
from axiomatic.proofs.bounded import BoundedSearch
from axiomatic.proofs.grace_periods import waiting_for_readers
from axiomatic.proofs.liveness import waits
from axiomatic.proofs.truncation import unrolling_for
from axiomatic.witnesses.explanations import Liveness, Stuck
from axiomatic.witnesses.witness import Witness


@cache
def _later_writes(has_coherence_order: bool) -> nodes.Node:
    fairness = library("memory-fairness.cat", {"co": nodes.CO})
    return fairness.definitions["co-later" if has_coherence_order else "hb-later"]


class Spinning(BoundedSearch):
    """In a program unrolled to one bound, each thread ends, halts for good, or is cut."""

    proved = "holds"

    def __init__(self, model: Model, engine: EngineName, bound: int, program: Program) -> None:
        super().__init__(Graph(program, unrolling_for(program, model, bound)), model, bound, engine)
        self.later = _later_writes(bool(model.ordered))
        self.causes = waits.causes(model) if waits.has_waits(program) else None
        if self.causes:
            self.later = nodes.union(self.later, self.causes.definitions["outdated"])

    def counterexample(self) -> Conclusion | None:
        graph, search, terms = self.graph, self.search, self.graph.terms
        refuse_faults(search)
        unfair = terms.some(term for run in graph.runs for term in self._spurious(run))
        hangs = terms.both(terms.apply("!", term) for term in (graph.done, graph.cut, unfair))
        if found := search.find(hangs, waiting_for_readers(search, self._lasts), symmetric=True):
            witness = Witness(found, search.model)
            stuck = [
                Stuck(thread.name, thread.sites[halt.site])
                for thread, run in zip(graph.program.threads, graph.runs, strict=True)
                for halt in run.halts
                if witness.holds(halt.guard)
            ]
            stuck = [waits.explained(one, witness) for one in stuck] if self.causes else stuck
            report = Liveness("memory", stuck=stuck)
            return self.conclude("fails", witness)._replace(explanation=report, refutes=True)
        return None

    def _spurious(self, run: UnrolledThread) -> Iterator[Term]:
        """Where a thread halts only by an attempt that cannot fail for ever."""
        for halt in run.halts:
            attempts = [c.guard for c in run.choices if c.store and c.store.index in halt.repeated]
            attempts += [guard for guard, index in run.spurious if index in halt.repeated]
            yield self.graph.terms.apply("&&", halt.guard, self.graph.terms.some(attempts))

    def _lasts(self, evaluator: Evaluated) -> Bit:
        caused = evaluator.holds(self.causes.axioms[0]) if self.causes else TRUE
        return caused & self._reads_latest(evaluator)

    def _reads_latest(self, evaluator: Evaluated) -> Bit:
        later, executed = evaluator.value(self.later), evaluator.base.executed

        def is_stale(run: UnrolledThread, halt: Halt) -> Bit:
            return evaluator.base.truth(halt.guard) & some(
                bit & executed.get(run.events[index], TRUE) & executed.get(write, TRUE)
                for index in halt.repeated
                for write, bit in later.get(run.events[index], {}).items()
            )

        return ~some(is_stale(run, halt) for run in self.graph.runs for halt in run.halts)

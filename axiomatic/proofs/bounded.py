"""The one bounded search: a question about the program unrolled to a loop bound."""

from abc import ABC, abstractmethod
from typing import ClassVar

from axiomatic.cat.model import Model
from axiomatic.engines.choose import EngineName, search_for
from axiomatic.graphs.graph import Graph
from axiomatic.proofs.answers import Conclusion, Verdict
from axiomatic.proofs.methods import by
from axiomatic.proofs.truncation import may_pass_bound
from axiomatic.witnesses.witness import Witness


class BoundedSearch(ABC):
    """The graph's program must be compiled for `model` already."""

    proved: ClassVar[Verdict]  # If there is no counterexample, and no execution passes the bound.

    def __init__(self, graph: Graph, model: Model, bound: int, engine: EngineName) -> None:
        self.graph, self.program, self.model = graph, graph.program, model
        self.bound, self.engine = bound, engine
        self.search = search_for(graph, model, engine)

    @abstractmethod
    def counterexample(self) -> Conclusion | None: ...

    def answer(self) -> Conclusion:
        if found := self.counterexample():
            return found
        if may_pass_bound(self.search):
            return self.conclude("bounded")._replace(bound={"unroll": self.bound})
        return self.conclude(self.proved)

    def conclude(self, verdict: Verdict, witness: Witness | None = None) -> Conclusion:
        return Conclusion(self.program, self.model, verdict, by("named", self.search.name), witness=witness)

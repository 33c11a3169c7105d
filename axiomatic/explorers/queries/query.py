"""Which memory systems implement each model, and how a question is put to them."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Generic

from axiomatic.explorers import values
from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Backward, Constraints, Goal, replay
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memories.buffers import StoreBuffers
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memories.load_buffers import LoadBuffers
from axiomatic.explorers.memories.potentials import LossyCausal
from axiomatic.explorers.memories.speculation import Speculative, SpeculativeQueues
from axiomatic.explorers.memory import Memory, Sequential, State
from axiomatic.explorers.results import Bounded, Proved
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import Watch
from axiomatic.program.expressions import Expr
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import R, Task


def watch_for(model: str) -> Watch:
    return Watch(fences=model not in ("sc", "ra", "sra", "wra"), flushes=model == "ex86")


class Query(ABC, Generic[R]):
    """A set of states to look for, forward or backward. It includes those where a thread has FAILED."""

    def __init__(self, system: System, model: str, speculation: int = 0) -> None:
        self.system = system
        self.model = model
        self.speculation = speculation
        self.conditions: list[Expr] = []  # Those that may tell equal threads apart.
        self.observed = 0  # The mask of the cells whose latest values matter.
        self.always_observed = 0  # Those of them that matter before all threads have ended.

    @abstractmethod
    def is_met(self, memory: Memory[Any, Any], state: State[Any, Any]) -> bool: ...

    @abstractmethod
    def goals(self, automata: Automata) -> Iterable[Goal | None]:
        """Enough of the states for a shortest run into the set to end in one."""

    @abstractmethod
    def witness(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Transition]) -> R: ...

    def memory(self) -> Memory[Any, Any]:
        """The forward memory system."""
        match self.model:
            case "sc":
                return Sequential(self.system)
            case "tso" | "pso":
                return StoreBuffers(self.system, partial=self.model == "pso")
            case "ra" | "sra" | "wra":
                return Causal(self.system, self.model, self.observed)
            case "speculative":
                return Speculative(self.system, self._guesses(), self.speculation)
        raise UnsupportedError(f"no explorer knows the model {self.model}")

    def constraints(self) -> Task[Constraints[Any]]:
        """The backward memory system."""
        if self.model not in ("sc", "tso", "pso", "sra", "wra", "speculative"):
            raise UnsupportedError(f"there is no backward search for {self.model}")
        self.system.refuse_lock("by the backward search")
        domains = self._guesses()
        automata = Automata(self.system, domains, (yield from values.infer(self.system, domains)))
        if self.model == "speculative":
            return SpeculativeQueues(automata, self.speculation)
        if self.model in ("sra", "wra"):
            return LossyCausal(automata, weak=self.model == "wra")
        return LoadBuffers(automata, self.model)

    def forward(self, bound: int | None = None, reduce: bool = True) -> Task[R | Proved | Bounded]:
        memory = self.memory()
        groups = self.system.symmetries(self.conditions) if reduce else ()
        explorer = Explorer(
            memory, symmetries=groups, reduce=reduce, observed=self.always_observed, bound=bound
        )
        found = yield from explorer.search(partial(self.is_met, memory))
        if found is not None:
            return self._report(memory, found, explorer.steps_to(found))
        return Bounded(bound) if explorer.cut and bound is not None else Proved(len(explorer.parents))

    def backward(self, reduce: bool = True) -> Task[R | Proved]:
        memory = self.memory()
        constraints = yield from self.constraints()
        search = Backward(constraints, reduce)
        script = yield from search.search(self.goals(constraints.automata))
        if script is None:
            return Proved(search.entries)
        state, steps = yield from replay(
            memory, script, partial(self.is_met, memory), constraints.keeps_order
        )
        return self._report(memory, state, steps)

    def _report(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Transition]) -> R:
        memory.raise_fault(steps)
        return self.witness(memory, state, steps)

    def _guesses(self) -> values.Domains:
        if self.model != "speculative" or self.speculation == 0:
            return []
        if self.system.program.language == "automata":
            raise UnsupportedError("speculation needs the memory cells to be declared")
        return values.guessable(self.system)

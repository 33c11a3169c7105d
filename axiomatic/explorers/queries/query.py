"""How a question is put to an operational model, forward or backward."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from copy import copy
from functools import partial
from typing import Any, Generic, Self

from axiomatic.explorers import values
from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Backward, Constraints, Goal, follow_script
from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.machines import machine_named
from axiomatic.explorers.memory import Memory, State
from axiomatic.explorers.results import Bounded, Proved
from axiomatic.explorers.system import System, Transition
from axiomatic.program.expressions import Expr
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import R, Task


class Query(ABC, Generic[R]):
    """A set of states to look for, forward or backward. It includes those where a thread has FAILED."""

    def __init__(self, system: System, model: str, speculation: int = 0) -> None:
        self.system = system
        self.model = model
        self.machine = machine_named(model)
        self.speculation = speculation
        self._limit = {"limit": speculation} if self.machine.speculates else {}
        self.conditions: list[Expr] = []  # Those that may tell equal threads apart.
        self.always_observed = 0  # The observed cells that matter before all threads have ended.
        self._automata: Automata | None = None

    @abstractmethod
    def is_met(self, memory: Memory[Any, Any], state: State[Any, Any]) -> bool: ...

    @abstractmethod
    def goals(self, automata: Automata) -> Iterable[Goal | None]:
        """Enough of the states for a shortest run into the set to end in one."""

    @abstractmethod
    def witness(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Transition]) -> R: ...

    def under(self, model: str) -> Self:
        """The same question, of a model that needs to see the same of the threads."""
        query = copy(self)
        query.model, query.machine = model, machine_named(model)
        return query

    def memory(self) -> Memory[Any, Any]:
        """The forward memory system."""
        if self.machine.forward is None:
            raise UnsupportedError(f"there is no forward search for {self.model}")
        return self.machine.forward(self.system, **self._limit)

    def automata(self) -> Task[Automata]:
        if self._automata is None:
            self.system.refuse_lock("by the backward search")
            domains = values.guessable(self.system) if self.machine.speculates and self.speculation else []
            self._automata = Automata(self.system, domains, (yield from values.infer(self.system, domains)))
        return self._automata

    def constraints(self) -> Task[Constraints[Any]]:
        """The backward memory system."""
        if self.machine.backward is None:
            raise UnsupportedError(f"there is no backward search for {self.model}")
        return self.machine.backward((yield from self.automata()), **self._limit)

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

    def backward(self, reduce: bool = True, refine: bool = False) -> Task[R | Proved]:
        """With `refine`, each load may read what it likes until a run that is found depends on that."""
        memory = self.memory()
        constraints = yield from self.constraints()
        heeded: set[tuple[int, int]] = set()
        while True:
            search = Backward(constraints, reduce, heeded if refine else None)
            script = yield from search.search(self.goals(constraints.automata))
            if script is None:
                return Proved(search.entries)
            free = [(step.thread, step.node.pc) for step in script if step.node and not search.heeds(step)]
            if not free:
                break
            heeded.add(free[-1])  # The nearer to the goal, the more likely a proof is to need it.
            yield
        state, steps = yield from follow_script(
            memory, script, partial(self.is_met, memory), constraints.keeps_order
        )
        return self._report(memory, state, steps)

    def _report(self, memory: Memory[Any, Any], state: State[Any, Any], steps: Sequence[Transition]) -> R:
        memory.raise_fault(steps)
        return self.witness(memory, state, steps)

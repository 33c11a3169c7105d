"""Is every execution, partial ones included, sequentially consistent?"""

from collections.abc import Callable, Collection, Iterable
from itertools import islice

from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memories import attacks, monitor
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memory import Memory, P, S, Sequential, State
from axiomatic.explorers.results import NotSequential, Place, Proved, UnsupportedError
from axiomatic.explorers.search import Task
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import Watch
from axiomatic.explorers.trace import Trace
from axiomatic.program.expressions import Address
from axiomatic.program.ops import Assert, Load, Op, Statement, Store, Update
from axiomatic.program.program import Program

_FAULT_SLICES = 200


class Robustness:
    """Decides a program's robustness against "tso", "pso" or "ra". What is RA-robust is SRA-robust too.

    Assertions and properties are ignored. Keep the object to try several sets of fences: the threads'
    transition systems are built once.
    """

    def __init__(self, program: Program, model: str, *, reduce: bool = True) -> None:
        if model not in ("tso", "pso", "ra"):
            raise UnsupportedError(f"no explorer decides robustness against {model}")
        self.model = model
        self.reduce = reduce
        self.system = System(program, [Watch(fences=model != "ra")] * len(program.threads))
        self._may_fault = program.language != "automata" and any(map(_may_fault, self.system.ops()))

    def search(
        self, fences: Collection[Place] = (), store_fences: Collection[Place] = ()
    ) -> Task[Proved | NotSequential]:
        """Searches as if the given Statements began with a fence, which only TSO and PSO allow.

        Attacks skip the runs that cannot lead to a violation, so only a short search looks for faults there.
        """
        if self.model != "ra":
            return self._attack(self._masks(fences), self._masks(store_fences))
        if fences or store_fences:
            raise UnsupportedError("under release/acquire, fences must be part of the program")
        return self._monitor()

    def _attack(self, full: list[int], light: list[int]) -> Task[Proved | NotSequential]:
        memory = attacks.Attacks(self.system, self.model == "pso", full, light)
        groups = self.system.symmetries(lambda a, b: (full[a], light[a]) == (full[b], light[b]))
        steps = yield from self._explore(memory, groups, lambda shared: shared[1] == attacks.CLOSED)
        if isinstance(steps, Proved):
            if self._may_fault:
                self._may_fault = False
                yield from islice(
                    self._explore(Sequential(self.system), groups, lambda _: False), _FAULT_SLICES
                )
            return steps
        trace = self.system.trace(steps, memory.explain(steps))
        attacker, sites = attacks.window(steps)
        places = frozenset(Place(attacker, site) for site in range(sites.bit_length()) if sites >> site & 1)
        return NotSequential(trace, trace.cycle(), places)

    def _monitor(self) -> Task[Proved | NotSequential]:
        groups = self.system.symmetries(lambda a, b: True)
        memory = monitor.Monitor(self.system)
        steps = yield from self._explore(memory, groups, lambda shared: shared is monitor.VIOLATED)
        if isinstance(steps, Proved):
            return steps
        machine = Causal(self.system, "ra")
        steps = monitor.weaken(machine, steps)
        trace = self.system.trace(steps, machine.explain(steps))
        return NotSequential(trace, trace.cycle(), frozenset(self._statements(trace)))

    def _explore(
        self, memory: Memory[S, P], groups: list[list[int]], violated: Callable[[S], bool]
    ) -> Task[Proved | list[Transition]]:
        def goal(state: State[S, P]) -> bool:
            return violated(state[1]) or any(node.fault for node in state[0])

        explorer = Explorer(memory, symmetries=groups if self.reduce else (), reduce=self.reduce)
        found = yield from explorer.search(goal)
        if found is None:
            return Proved(len(explorer.parents))
        steps = explorer.steps_to(found)
        if not violated(found[1]):
            memory.raise_fault(steps)
        return steps

    def _masks(self, places: Collection[Place]) -> list[int]:
        masks = [0] * len(self.system.start)
        for thread, site in places:
            masks[thread] |= 1 << site
        return masks

    def _statements(self, trace: Trace) -> Iterable[Place]:
        for thread, (run, process) in enumerate(zip(trace.runs, self.system.processes, strict=True)):
            ops = (process.code.ops[pc] for pc in run.path)
            yield from (Place(thread, op.site) for op in ops if isinstance(op, Statement))


def _may_fault(op: Op) -> bool:
    if isinstance(op, Load | Store | Update):
        return not isinstance(op.address, Address) or op.address.offset != 0
    return isinstance(op, Assert) and op.fault is not None

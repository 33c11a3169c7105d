"""Is every execution, partial ones included, sequentially consistent?"""

from collections.abc import Callable
from itertools import islice

from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.memories import attacks, monitor
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memory import Memory, P, S, Sequential, State
from axiomatic.explorers.results import NotSequential, Proved
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import Watch
from axiomatic.program.analysis import may_fault
from axiomatic.program.program import Program
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.scheduler import Task

_FAULT_SLICES = 200


def search_robustness(program: Program, model: str, *, reduce: bool = True) -> Task[Proved | NotSequential]:
    """Decides robustness against "tso", "pso" or "ra". What is RA-robust is SRA-robust too.

    Assertions and properties are ignored.
    """
    if model not in ("tso", "pso", "ra"):
        raise UnsupportedError(f"no explorer decides robustness against {model}")
    system = System(program, [Watch(fences=model != "ra")] * len(program.threads))
    return _by_monitor(system, reduce) if model == "ra" else _by_attacks(system, model == "pso", reduce)


def _by_attacks(system: System, partial: bool, reduce: bool) -> Task[Proved | NotSequential]:
    memory = attacks.Attacks(system, partial)
    found = yield from _explore(memory, attacks.is_closed, reduce)
    if not isinstance(found, Proved):
        return NotSequential(system.trace(found, memory.explain(found)))
    # Attacks skip the runs that cannot lead to a violation, so a short search looks for faults there.
    if system.program.language != "automata" and may_fault(system.program):
        yield from islice(_explore(Sequential(system), lambda _: False, reduce), _FAULT_SLICES)
    return found


def _by_monitor(system: System, reduce: bool) -> Task[Proved | NotSequential]:
    found = yield from _explore(monitor.Monitor(system), lambda rows: rows is monitor.VIOLATED, reduce)
    if isinstance(found, Proved):
        return found
    machine = Causal(system, "ra")
    steps = monitor.weaken(machine, found)
    return NotSequential(system.trace(steps, machine.explain(steps)))


def _explore(
    memory: Memory[S, P], violated: Callable[[S], bool], reduce: bool
) -> Task[Proved | list[Transition]]:
    """A run that ends in a violation. One that ends in a fault is raised."""

    def goal(state: State[S, P]) -> bool:
        nodes, shared, _ = state
        return violated(shared) or any(node.fault for node in nodes)

    groups = memory.system.symmetries() if reduce else ()
    explorer = Explorer(memory, symmetries=groups, reduce=reduce)
    found = yield from explorer.search(goal)
    if found is None:
        return Proved(len(explorer.parents))
    _, shared, _ = found
    steps = explorer.steps_to(found)
    if not violated(shared):
        memory.raise_fault(steps)
    return steps

"""Is every execution, partial ones included, sequentially consistent?"""

from collections.abc import Callable
from itertools import islice

from axiomatic.explorers.forward import Explorer
from axiomatic.explorers.machines import machine_named
from axiomatic.explorers.memory import Memory, P, S, Sequential, State
from axiomatic.explorers.results import NotSequential, Proved
from axiomatic.explorers.system import System, Transition
from axiomatic.explorers.threads import LOCAL
from axiomatic.program.analysis import may_fault
from axiomatic.program.program import Program
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import UnsupportedError
from axiomatic.support.limits import MAX_TOTAL_EVENTS
from axiomatic.support.scheduler import Task

_FAULT_SLICES = 200


def search_robustness(
    program: Program, model: str, *, reduce: bool = True, longest: int = MAX_TOTAL_EVENTS
) -> Task[Proved | NotSequential]:
    """Assertions and properties are ignored. What is robust against RA is so against SRA too."""
    machine = machine_named(model)
    if machine.robustness is None:
        raise UnsupportedError(f"no explorer decides robustness against {model}")
    detector = machine.robustness(System(program, [machine.watch] * len(program.threads)))
    found = yield from _explore(detector, detector.is_violated, reduce)
    if not isinstance(found, Proved):
        if (length := sum(step.node is not None and step.node.kind < LOCAL for step in found)) > longest:
            raise LimitError(f"an execution of {length:,} events was found, which is too long to confirm")
        return NotSequential(detector.violation(found))
    # A short search looks for faults in the runs that were skipped. Automata can use any address.
    if detector.skips_runs and program.language != "automata" and may_fault(program):
        yield from islice(_explore(Sequential(detector.system), lambda _: False, reduce), _FAULT_SLICES)
    return found


def _explore(
    memory: Memory[S, P], is_violated: Callable[[State[S, P]], bool], reduce: bool
) -> Task[Proved | list[Transition]]:
    """A run that ends in a violation. One that ends in a fault is raised."""

    def goal(state: State[S, P]) -> bool:
        nodes, _, _ = state
        return is_violated(state) or any(node.fault for node in nodes)

    explorer = Explorer(memory, symmetries=memory.system.symmetries() if reduce else (), reduce=reduce)
    found = yield from explorer.search(goal)
    if found is None:
        return Proved(len(explorer.parents))
    steps = explorer.steps_to(found)
    if not is_violated(found):
        memory.raise_fault(steps)
    return steps

"""The operational models, by name: which memory systems implement each."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from axiomatic.explorers.backward import Constraints
from axiomatic.explorers.memories.attacks import Attacks
from axiomatic.explorers.memories.buffers import StoreBuffers
from axiomatic.explorers.memories.causal import Causal
from axiomatic.explorers.memories.late_loads import LateLoads
from axiomatic.explorers.memories.load_buffers import LoadBuffers
from axiomatic.explorers.memories.monitor import Monitor
from axiomatic.explorers.memories.potentials import LossyCausal
from axiomatic.explorers.memories.speculation import Speculative, SpeculativeQueues
from axiomatic.explorers.memory import Detector, Memory, Sequential
from axiomatic.explorers.system import System
from axiomatic.explorers.threads import Watch
from axiomatic.support.errors import UnsupportedError


class Machine(NamedTuple):
    """One that `speculates` has memory systems that also take `limit`, the most reads that may be pending."""

    watch: Watch  # What it needs to see of the threads.
    forward: Callable[..., Memory[Any, Any]] | None = None  # From a System.
    backward: Callable[..., Constraints[Any]] | None = None  # From its Automata.
    robustness: Callable[[System], Detector[Any, Any]] | None = None
    speculates: bool = False


SC = "sc"  # Every machine has its runs.
_FENCES = Watch(fences=True)

MACHINES = {
    SC: Machine(Watch(), Sequential, partial(LoadBuffers, sequential=True)),
    "tso": Machine(_FENCES, StoreBuffers, LoadBuffers, Attacks),
    "pso": Machine(
        _FENCES,
        partial(StoreBuffers, partial=True),
        partial(LoadBuffers, partial=True),
        partial(Attacks, partial=True),
    ),
    "sra": Machine(Watch(), partial(Causal, strong=True), partial(LossyCausal, weak=False)),
    "ra": Machine(Watch(), Causal, robustness=Monitor),
    "wra": Machine(Watch(), partial(Causal, weak=True), partial(LossyCausal, weak=True)),
    "speculative": Machine(_FENCES, Speculative, SpeculativeQueues, speculates=True),
    "speculative-tso": Machine(_FENCES, partial(Speculative, in_order=True), LateLoads, speculates=True),
    "ex86": Machine(Watch(fences=True, flushes=True)),  # Its searches are in ex86/, as they need cache lines.
}


def machine_named(name: str) -> Machine:
    if name not in MACHINES:
        raise UnsupportedError(f"no explorer knows the model {name}")
    return MACHINES[name]

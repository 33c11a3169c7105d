"""The axiom that the kernel's model lacks for a read-side critical section that never ends."""

from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.compiler import library
from axiomatic.cat.model import Axiom, Model
from axiomatic.graphs.kernel import UNFINISHED


@lru_cache(maxsize=16)
def waiting_of(model: Model) -> Axiom | None:
    """No grace period ends that waits for such a section. None if the model has no grace periods."""
    if "rcu-link" not in model.definitions:
        return None
    given = {name: model.definitions.get(name, nodes.EMPTY) for name in ("rcu-link", "rcu-rscs", "srcu-rscs")}
    [axiom] = library("grace-periods.cat", given | {"Unfinished": nodes.tagged(UNFINISHED)}).axioms
    return axiom

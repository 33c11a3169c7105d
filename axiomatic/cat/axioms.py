"""The two axioms that every check may need, whatever its model. A .cat file would cost start-up time."""

from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.model import Axiom, Model, cheapest_form
from axiomatic.cat.nodes import CO, LOC, PO, RF
from axiomatic.support.errors import Span

_NOWHERE = Span("", 0, 0, "")
_PER_LOCATION = (nodes.intersection(PO, LOC), RF, CO, nodes.from_read(RF, CO))
COHERENCE = Axiom("coherence", "acyclic", nodes.union(*_PER_LOCATION), False, _NOWHERE)


def is_coherence(axiom: Axiom) -> bool:
    """Whether it says that, or a part of it."""
    cyclic, r = cheapest_form(axiom.test, axiom.relation)
    return cyclic and not axiom.negated and set(_PER_LOCATION).issuperset(nodes.alternatives(r))


@lru_cache(maxsize=64)
def sequential(model: Model) -> Model:
    """SC over the model's own rf and co, which in the kernel's include locks."""
    rf, co = model.definitions["rf"], model.definitions.get("co", CO)
    definitions = {"po": PO, "rf": rf, "co": co, "fr": nodes.from_read(rf, co)}
    names = {node: name for name, node in definitions.items()}
    edges = nodes.union(*names)
    if model.unsplit:  # An access takes one step, for all its pieces.
        siblings = nodes.primitive("siblings")
        edges = nodes.union(edges, nodes.sequence(nodes.union(rf, co, definitions["fr"]), siblings))
        names[siblings] = "siblings"
    axiom = Axiom("sc", "acyclic", edges, False, _NOWHERE)
    return Model("sc", axioms=(axiom,), ordered=frozenset({"W"}), definitions=definitions, names=names)

"""When the idle iterations of a spin loop can be left out."""

from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.mappings.compile import family_of

# The operators whose edge between two events depends on no third event.
_PAIRWISE = frozenset(
    {"primitive", "product", "union", "intersection", "difference"}
    | {"inverse", "from", "to", "external", "internal"}
)
_OVERWRITTEN = nodes.sequence(nodes.inverse(nodes.RF), nodes.CO)  # Its third event is a write.


@lru_cache(maxsize=64)
def allows_fewer_spins(model: Model) -> bool:
    """Whether an execution stays allowed without some of its reads and fences.

    It may not if the model subtracts a relation that passes through them. The built-in models and the
    kernel's subtract none that a spin can add to.
    """
    if any(axiom.negated for axiom in model.axioms):
        return False
    if model.builtin or family_of(model) == "Linux":
        return True
    used = nodes.descendants(axiom.relation for axiom in model.axioms)
    subtracted = nodes.descendants(node.operands[1] for node in used if node.operator == "difference")
    return all(node.operator in _PAIRWISE or node is _OVERWRITTEN for node in subtracted)

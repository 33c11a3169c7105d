"""The thread automata's global lock, as axioms."""

from copy import copy

from axiomatic.cat import nodes
from axiomatic.cat.facts import PER_LOCATION
from axiomatic.cat.model import Axiom, Model, Test
from axiomatic.cat.nodes import IDENTITY, PO, Node, difference, inverse, sequence, union
from axiomatic.program.ops import Effect
from axiomatic.program.program import Program
from axiomatic.support.errors import SourceError


def has_lock(program: Program) -> bool:
    return program.language == "automata" and any(
        isinstance(op, Effect) and "LOCK" in op.tags for thread in program.threads for op in thread.code.ops
    )


def with_lock(program: Program, model: Model) -> Model:
    """The model, extended if the program needs it: a locked section is one step of the global order."""
    if not has_lock(program):
        return model
    if model.builtin not in ("sc", "tso", "pso"):
        message = f"lock and unlock have a meaning under sc, tso and pso, but not under {model.name}"
        raise SourceError(program.source.span(0), message)
    locked: Model | None = model.cache.get(with_lock)
    if locked is None:
        locked = model.cache[with_lock] = copy(model)
        locked.axioms, locked.cache = [*model.axioms, *_axioms(model)], {}
        locked.cache[with_lock] = locked
    return locked


def _axioms(model: Model) -> list[Axiom]:
    cyclic = (axiom for axiom in model.axioms if axiom.test == "acyclic")
    order = next(axiom for axiom in cyclic if set(nodes.alternatives(axiom.relation)) != set(PER_LOCATION))
    lock, unlock = (nodes.primitive(name, is_set=True) for name in ("LOCK", "UNLOCK"))
    inside = union(lock, sequence(lock, difference(PO, sequence(PO, unlock, PO))))
    section = sequence(inverse(inside), inside)
    ends = union(lock, unlock)
    ordered = union(order.relation, sequence(PO, ends), sequence(ends, PO))
    held = difference(lock, nodes.domain(sequence(inside, unlock)))  # By a thread that stopped.
    # After that, other threads' buffered stores may still land, but nothing else of theirs happens.
    running = difference(IDENTITY, nodes.primitive("W", is_set=True))
    seen = nodes.intersection(sequence(held, inside, nodes.plus(ordered), running), nodes.EXT)
    checks: dict[str, tuple[Test, Node]] = {
        "locked-sections": ("acyclic", sequence(difference(ordered, section), nodes.optional(section))),
        "held-lock": ("empty", union(seen, difference(nodes.product(held, held), IDENTITY))),
    }
    return [Axiom(name, test, r, False, order.span) for name, (test, r) in checks.items()]

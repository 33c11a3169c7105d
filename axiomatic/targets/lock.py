"""The thread automata's global lock, as axioms."""

from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.axioms import is_coherence
from axiomatic.cat.compiler import library
from axiomatic.cat.model import Model
from axiomatic.program.ops import Effect
from axiomatic.program.program import Program
from axiomatic.support.errors import SourceError
from axiomatic.targets.profiles import profile_of


def has_lock(program: Program) -> bool:
    return program.language == "automata" and any(
        isinstance(op, Effect) and "LOCK" in op.tags for thread in program.threads for op in thread.code.ops
    )


def with_lock(program: Program, model: Model) -> Model:
    """The model, extended if the program needs it: a locked section is one step of the global order."""
    if not has_lock(program) or model.stands_for:
        return model
    if not profile_of(model).global_order:
        message = f"lock and unlock have a meaning under sc, tso and pso, but not under {model.name}"
        raise SourceError(program.source.span(0), message)
    return _locked(model)


@lru_cache(maxsize=16)
def _locked(model: Model) -> Model:
    order = next(axiom for axiom in model.axioms if axiom.test == "acyclic" and not is_coherence(axiom))
    given = {"order": order.relation, "LOCK": nodes.tagged("LOCK"), "UNLOCK": nodes.tagged("UNLOCK")}
    added = (axiom._replace(span=order.span) for axiom in library("global-lock.cat", given).axioms)
    return model.with_axioms([*model.axioms, *added]).standing_for(model)

"""Models as they judge mixed-size programs, whose accesses they see in pieces.

aarch64 and tso mean what herd7 7.58's aarch64.cat and x86tso-mixed.cat do. Under sc, pso, ex86 and riscv an
access has one place in the global order. Under power a write reaches a thread whole, and a read takes at once
all that is not forwarded to it.
"""

from dataclasses import replace
from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.compiler import library
from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.support.errors import SourceError, Span
from axiomatic.targets.profiles import twin_of

_SIBLINGS = {"siblings": nodes.primitive("siblings")}


def for_pieces(model: Model, span: Span) -> Model:
    """The model compiled again, with `siblings` no longer empty. `span` is an access that needs it."""
    if model.unsplit:
        return model
    if (found := split(model)) is None:
        raise SourceError(span, f"mixed-size accesses have no meaning under {model.name}")
    return found


@lru_cache(maxsize=64)
def split(model: Model) -> Model | None:
    """None for a built-in model that says nothing of mixed sizes."""
    if model.again is None:
        return None
    whole = model.again(_SIBLINGS)
    if not twin_of(model.whole):
        whole = replace(whole, axioms=(*whole.axioms, *library("untorn.cat", _SIBLINGS).axioms))
    elif "siblings" not in sets_used(whole):
        return None
    whole = replace(whole, mapping=model.mapping, macros=model.macros, refusal=model.refusal)
    whole = replace(whole, dartagnans=model.dartagnans)
    if model.original is None:
        return replace(whole, unsplit=model)
    whole = replace(whole, unsplit=model.whole)
    skipped = _checks(model.whole) - _checks(model)
    kept = whole.with_axioms(axiom for axiom in whole.axioms if axiom.name not in skipped)
    kept = kept.with_flags(flag for flag in whole.flags if flag[1].name not in skipped)
    return replace(kept, unsplit=model)


def _checks(model: Model) -> set[str]:
    return {axiom.name for axiom in model.axioms} | {check.name for _, check in model.flags}

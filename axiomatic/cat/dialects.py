"""Other people's models as they are. A model's dialect shows in the names that it uses."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from axiomatic.cat.compiler import compile_model
from axiomatic.cat.content import primitives_of, sees_registers
from axiomatic.cat.expressions import UndefinedError
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.graphs.kernel import LOCK_READ
from axiomatic.program.variants import refusal_of
from axiomatic.support.errors import Source, SourceError

_COMMUNICATION = frozenset({"co", "coe", "coi", "fr", "fre", "fri"})
_DARTAGNANS = _COMMUNICATION | {"casdep", "NAL", "STRONG", "UB", "mfence", "sync", "lwsync", "isync"}
_NO_LOCKS = "Dartagnan's form of the kernel's model leaves locks to the tool; use the kernel's own files"


def compile_foreign(
    name: str,
    sources: Sequence[Source],
    given: Mapping[str, Node],
    variants: frozenset[str] = frozenset(),
    search: Sequence[str] = (),
) -> Model:
    """As `compile_model`, after the files of catalogs/library that make the model's dialect."""

    def compiled(*preludes: str) -> Model:
        return compile_model(name, sources, given, variants, search, ("predefined.cat", *preludes))

    try:
        model = _herds(compiled)
    except UndefinedError as error:
        if error.name not in _DARTAGNANS:
            raise
        model = _dartagnans(compiled, error)
    return replace(model, refusal=reason) if (reason := refusal_of(variants)) else model


def _herds(compiled: Callable[..., Model]) -> Model:
    model = compiled()
    preludes = ["exclusives-apart.cat"] if {"EX", "X"} <= primitives_of(model) else []
    if sees_registers(model) and not model.computes_dependencies:
        preludes.append("hidden-registers.cat")
    return compiled(*preludes) if preludes else model


def _dartagnans(compiled: Callable[..., Model], first: UndefinedError) -> Model:
    try:
        model = compiled("dartagnan.cat")
    except SourceError:
        if first.name in _COMMUNICATION:
            raise
        raise first from None  # More likely, it is herd7's and lacks an include.
    refusal = _NO_LOCKS if LOCK_READ in primitives_of(model) and model.ordered == {"W"} else None
    return replace(model, dartagnans=True, refusal=refusal)

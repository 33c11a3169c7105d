"""Which architecture a model is for. That follows from the sets that it names, and from what it forbids."""

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.targets.architectures import (
    ARCHITECTURES,
    CAUSAL,
    LINUX,
    NEUTRAL,
    PSO,
    SPECULATIVE,
    X86,
    Architecture,
    C,
)

_KERNEL_MARKS = {"'once", "'mb", "'rmb", "'wmb"}


def named_by(model: Model) -> list[Architecture]:
    return [architecture for architecture in ARCHITECTURES if architecture.sets & sets_used(model)]


def recognised(model: Model) -> Architecture:
    named, used = named_by(model), sets_used(model)
    if C in named:
        return C
    if any(name.lower() in _KERNEL_MARKS for name in used):
        return LINUX
    if named == [X86]:
        return _with_x86_fences(model)
    if named:
        return named[0] if len(named) == 1 else NEUTRAL
    sees_more_than_accesses = used & {"F", "A", "X", *model.annotations}
    return CAUSAL if not sees_more_than_accesses and _is_causal(model) else NEUTRAL


def _with_x86_fences(model: Model) -> Architecture:
    """The one whose scheme has the fewest fences, and still gives release and acquire their meaning."""
    from axiomatic.targets.probes import STORE_ORDER, forbids_all

    if forbids_all(model, *STORE_ORDER):
        return X86
    return PSO if forbids_all(model, *STORE_ORDER, release="SFENCE") else SPECULATIVE


def _is_causal(model: Model) -> bool:
    """Every access releases or acquires, a full fence is needed, and an update serves as one."""
    from axiomatic.targets.probes import RELEASE_ACQUIRE, SB, SB_WITH_UPDATES, forbids_all

    return not forbids_all(model, SB) and forbids_all(model, *RELEASE_ACQUIRE, SB_WITH_UPDATES)

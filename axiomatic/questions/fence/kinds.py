"""The fences that a repair may use, and what they cost."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import NamedTuple

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.frontends.edits.spellings import fence_text, flush_text
from axiomatic.program.ops import streams
from axiomatic.program.orders import ORDERS
from axiomatic.program.program import Program
from axiomatic.support.errors import InputError
from axiomatic.targets.architectures import (
    ARCHITECTURES,
    CAUSAL,
    HOMES,
    LINUX,
    LISA,
    NEUTRAL,
    PSO,
    X86,
    Architecture,
    C,
)
from axiomatic.targets.families import architecture_of, needs_no_fences
from axiomatic.targets.profiles import profile_of
from axiomatic.targets.schemes import HIDDEN


class Kind(NamedTuple):
    """One instruction that can be inserted, as the program at hand spells it."""

    name: str
    cost: int
    text: str
    tag: str  # The set that the model sees it in.
    key: str  # What a compilation scheme calls it.
    order: str | None = None  # That of the fence in C which gives it, or the kernel's annotation.


_FLUSHES = ("flushopt", "flush")
RAISED = {
    order: f"to-{name}" for name, order in C.repairs.items() if order
}  # The kinds that change an order.
_FENCES = dict.fromkeys(name for architecture in ARCHITECTURES for name in architecture.repairs)
NAMES = (*_FENCES, *_FLUSHES, *RAISED.values())


def check_costs(costs: Mapping[str, int], names: Sequence[str] = NAMES) -> None:
    for name, cost in costs.items():
        if name not in names:
            raise InputError(f"error: there is no fence {name}; the kinds are {', '.join(names)}")
        if cost < 1:
            raise InputError(f"error: the cost of {name} must be at least 1")


def kinds_for(program: Program, model: Model, costs: Mapping[str, int]) -> list[Kind]:
    if program.language in LISA.native:
        return _declared_kinds(model, costs)
    architecture = profile_of(model).architecture
    is_native = program.language in architecture_of(model).native
    if architecture in (NEUTRAL, C) or (architecture is CAUSAL and is_native):  # It is seen as it is written.
        architecture = HOMES[program.language]
    if architecture is X86 and "NT" in sets_used(model) and any(streams(t.code) for t in program.all_threads):
        architecture = PSO  # Which has sfence too.
    kinds = _fences(architecture, program.language, model, costs)
    return [kind for kind in kinds if kind.order or not program.image]


def _declared_kinds(model: Model, costs: Mapping[str, int]) -> list[Kind]:
    """Each fence that the bell file declares and the model sees. Of the kernel's, only its barriers."""
    architecture, seen, kinds = architecture_of(model), sets_used(model.whole), []
    barriers = set(architecture.scheme.fences.values()) if architecture.name == LINUX.name else None
    for way in model.bell.instructions.get("F", ((),)):
        for tags in product(*way):
            name = ",".join(tags).replace("'", "")
            if not seen.isdisjoint(("F", *tags)) and (barriers is None or tags in barriers):
                text = fence_text(LISA.name, name, "SC", kernel=False) or ""
                kinds.append(Kind(name or "f", costs.get(name, 1), text.format(name), ",".join(tags), "FULL"))
    check_costs(costs, [kind.name for kind in kinds])
    return kinds


def kernel_kinds(model: Model, costs: Mapping[str, int]) -> list[Kind]:
    """For a C program that has the kernel's barriers. Empty if the model does not know them."""
    check_costs(costs)
    architecture, kinds = architecture_of(model), []
    ported = architecture.port.scheme.fences if architecture.port else {}
    for name, order in LINUX.repairs.items():
        for tag in (
            architecture.scheme.fences[name]
            if architecture.name == LINUX.name
            else ported.get(f"'{name}", ())
        ):
            cost = costs.get(name, 2 if order == "SC" else 1)
            kinds.append(
                Kind(
                    name,
                    cost,
                    fence_text("C", name, order, kernel=True) or "",
                    tag,
                    "FULL" if order == "SC" else name,
                    f"'{name}",
                )
            )
    return kinds


def persistent_kinds(program: Program, model: Model, costs: Mapping[str, int]) -> list[Kind]:
    """With flushes, whose text lacks an operand. A flushopt does less than a flush, so it must cost less."""
    flushopt, flush = (Kind(name, costs.get(name, 1), name, name.upper(), name) for name in _FLUSHES)
    kinds = [*_fences(PSO, program.language, model, costs), flush]
    return [flushopt, *kinds] if flushopt.cost < flush.cost else kinds


def _fences(architecture: Architecture, language: str, model: Model, costs: Mapping[str, int]) -> list[Kind]:
    """A full fence costs 2 and a lighter one 1, unless `costs` says otherwise."""
    check_costs(costs)
    scheme = architecture_of(model).scheme if architecture is LINUX else architecture.scheme
    kernel = architecture is LINUX and model.macros is not None  # Nothing else defines smp_mb() and its like.
    kinds = []
    for name, order in architecture.repairs.items():
        key, cost = ("FULL", 2) if order == "SC" else (ORDERS.get(name, name), 1)
        [tag] = scheme.fences[key]
        seen = tag == HIDDEN or {"F", tag} & sets_used(model.whole) or needs_no_fences(model)
        if seen and (text := fence_text(language, name, order, kernel)):
            kinds.append(Kind(name, costs.get(name, cost), text, tag, key, order))
    return kinds


def flush_of(kind: Kind, operand: str, language: str) -> Kind:
    return kind._replace(text=flush_text(language, kind.name, operand))

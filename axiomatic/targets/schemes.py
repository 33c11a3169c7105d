"""The compilation schemes, one for each family of models, and the mappings that a scheme covers.

The hardware ones follow Arm's C/C++ Atomics ABI, the RISC-V Atomics ABI, and the compilers for x86 and Power.
Where there are several mappings, the scheme orders only what all of them order, and any mixture of them.
"""

from typing import Literal, NamedTuple

HIDDEN = "hidden update"  # The causal models' fence.
BRANCH = "branch"  # On the value just read, for the control dependency.


class Recipe(NamedTuple):
    """The fences before an access, the tags of its read and of its write, and the fences after it."""

    before: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    between: tuple[str, ...] = ()  # Fences before it, if a seq_cst access or an acquire may have come first.


class Scheme(NamedTuple):
    name: str
    fences: dict[str, tuple[str, ...]]  # From a fence's kind or memory order to the fences that implement it.
    loads: dict[str | None, Recipe]  # By memory order. A missing order needs nothing; None is a bare access.
    stores: dict[str | None, Recipe]
    updates: dict[str | None, Recipe]
    update_tags: tuple[str, ...] = ("RMW",)
    paired: bool = False  # Whether an update is two events.
    exclusive: bool = False  # Whether those are a load-linked and a store-conditional.
    # The orders of the updates after which later events depend on the store-conditional's success.
    controlling: tuple[str | None, ...] = ()
    # How the operands of a conditional update's test reach its write, besides as a pick.
    comparison: Literal["branch", "data", None] = None
    fails_alike: bool = True  # Whether an update that fails has begun as one that succeeds, fences and all.
    implied: frozenset[str] = frozenset()  # Fences that the axioms need not name to give them their meaning.
    hardware: bool = False  # It sees compiled code: operands are ordered, and a branch has no end.
    native: tuple[str, ...] = ()  # The languages that need no compiling.
    hosts: tuple[str, ...] = ()  # Other assembly languages that it gives a meaning to.


_NOTHING = Recipe()
ORDERS = ("NA", "RLX", "CON", "ACQ", "REL", "ACQ_REL", "SC")
ACQUIRING, _RELEASING = ("CON", "ACQ", "ACQ_REL", "SC"), ("REL", "ACQ_REL", "SC")
ORDER_NAMES = {"relaxed": "RLX", "consume": "CON", "acquire": "ACQ", "release": "REL", "acq_rel": "ACQ_REL"}
ORDER_NAMES["seq_cst"] = "SC"


def _fences(
    full: str, acquire: str = "", release: str = "", both: str = "", **own: str
) -> dict[str, tuple[str, ...]]:
    kinds = {
        "FULL": full,
        "SC": full,
        "RLX": "",
        "CON": acquire,
        "ACQ": acquire,
        "REL": release,
        "ACQ_REL": both,
    }
    return {kind: (fence,) if fence else () for kind, fence in (kinds | own).items()}


def _by_order(
    acquire: Recipe = _NOTHING, release: Recipe = _NOTHING, **exact: Recipe
) -> dict[str | None, Recipe]:
    """Orders that both acquire and release get both recipes, unless `exact` has one for them."""
    table: dict[str | None, Recipe] = {}
    for order in ORDERS:
        parts = [acquire] * (order in ACQUIRING) + [release] * (order in _RELEASING)
        table[order] = exact.get(order) or combined(parts)
    return table


def combined(recipes: list[Recipe]) -> Recipe:
    return Recipe(*(tuple(dict.fromkeys(sum(field, ()))) for field in zip(*recipes, strict=True)))


_X86_FENCES = {"mfence": "MFENCE", "sfence": "SFENCE", "lfence": "LFENCE"}
_X86 = Scheme(
    "x86",
    _fences("MFENCE", **_X86_FENCES),
    {},
    {"SC": Recipe(after=("MFENCE",))},
    {},
    update_tags=("X",),
    paired=True,
    implied=frozenset({"SFENCE", "LFENCE"}),
    hardware=True,
    native=("X86", "X86_64", "automata"),
)
_STBAR = Recipe(before=("SFENCE",))
_PSO = _X86._replace(
    name="PSO",
    implied=frozenset({"LFENCE"}),
    fences=_fences("MFENCE", release="SFENCE", both="SFENCE", **_X86_FENCES),
    stores=_by_order(release=_STBAR, SC=_STBAR._replace(after=("MFENCE",))),
    updates=_by_order(release=_STBAR),
)
# There is only the full fence.
_FENCE_BEFORE, _FENCE_AFTER = Recipe(before=("MFENCE",)), Recipe(after=("MFENCE",))
_SPECULATIVE = _X86._replace(
    name="full fences",
    implied=frozenset(),
    fences=_fences("MFENCE", "MFENCE", "MFENCE", "MFENCE", mfence="MFENCE"),
    loads=_by_order(acquire=_FENCE_AFTER),
    stores=_by_order(_FENCE_AFTER, _FENCE_BEFORE),
    updates=_by_order(_FENCE_AFTER, _FENCE_BEFORE),
)

_LWSYNC, _SYNC = Recipe(before=("LWSYNC",)), Recipe(before=("SYNC",))


def _power(*acquire: str) -> Scheme:
    own = {tag.lower(): tag for tag in ("SYNC", "LWSYNC", "ISYNC", "EIEIO")}
    orders = _by_order(Recipe(after=acquire), _LWSYNC, SC=_SYNC._replace(after=acquire))
    return Scheme(
        "Power",
        _fences("SYNC", "LWSYNC", "LWSYNC", "LWSYNC", **own),
        orders,
        _by_order(release=_LWSYNC, SC=_SYNC),
        orders,
        update_tags=("X",),
        paired=True,
        exclusive=True,
        comparison="branch",
        hardware=True,
        native=("PPC",),
    )


_POWER_MAPPINGS = {"isync": _power(BRANCH, "ISYNC"), "lwsync": _power("LWSYNC")}
# The leading fence may also come after the comparison, where a failure skips it.
_POWER = _POWER_MAPPINGS["isync"]._replace(fails_alike=False)

_LDAR, _STLR = Recipe(read=("A",)), Recipe(write=("L",))
_ARM_FENCES = {tag.lower(): tag for tag in ("DMB.SY", "DMB.LD", "DMB.ST", "DSB.SY", "ISB")}
_LSE = Scheme(
    "AArch64",
    _fences("DMB.SY", "DMB.LD", "DMB.SY", "DMB.SY", **_ARM_FENCES),
    _by_order(acquire=_LDAR),
    _by_order(release=_STLR),
    _by_order(_LDAR, _STLR),
    update_tags=(),
    paired=True,
    hardware=True,
    native=("AArch64",),
)
_ARM_MAPPINGS = {
    "llsc": _LSE._replace(exclusive=True, comparison="branch"),
    "lse": _LSE,
    "rcpc": _LSE._replace(loads=_by_order(Recipe(read=("Q",)), SC=_LDAR)),
}
# An update has neither the barrier of an LSE instruction nor the branch of a loop.
_AARCH64 = _ARM_MAPPINGS["rcpc"]._replace(
    fences=_LSE.fences | {"REL": ("DMB.LD", "DMB.ST")}, exclusive=True, fails_alike=False
)

_RISCV_FENCES = {f"{a}.{b}": f"Fence.{a}.{b}" for a in ("r", "w", "rw") for b in ("r", "w", "rw")}
_AQ, _RL, _AQRL = Recipe(read=("Acq",)), Recipe(write=("Rel",)), Recipe(read=("AcqRel",))
# RISC-V's models have no set for RCsc, but count an AMO's annotations as such.
_RCSC_AQ, _RCSC_RL = Recipe(read=("Acq", "AMO")), Recipe(write=("Rel", "AMO"))
_R_RW, _RW_W = Recipe(after=("Fence.r.rw",)), Recipe(before=("Fence.rw.w",))
_AMO = Scheme(
    "RISC-V",
    _fences("Fence.rw.rw", "Fence.r.rw", "Fence.rw.w", "Fence.tso", tso="Fence.tso", **_RISCV_FENCES),
    _by_order(_R_RW, SC=_R_RW._replace(before=("Fence.rw.rw",))),
    _by_order(release=_RW_W, SC=_RW_W._replace(after=("Fence.rw.rw",))),
    _by_order(_AQ, _RL),
    update_tags=("X", "AMO"),
    comparison="data",
    hardware=True,
    native=("RISCV",),
)
_RISCV_MAPPINGS = {
    "amo": _AMO,
    "lrsc": _AMO._replace(
        updates=_by_order(_AQ, _RL, SC=combined([_AQRL, _RL])),
        update_tags=("X",),
        paired=True,
        exclusive=True,
        controlling=(None, *ORDERS),
        comparison="branch",
    ),
    "zalasr": _AMO._replace(loads=_by_order(acquire=_RCSC_AQ), stores=_by_order(release=_RCSC_RL)),
}
# An annotation orders less than a fence, and is RCsc only where seq_cst needs that. A loop orders its write
# before all later ones, which an AMO does only if it acquires.
_RISCV = _RISCV_MAPPINGS["lrsc"]._replace(
    loads=_by_order(_AQ, SC=_RCSC_AQ),
    stores=_by_order(release=_RL, SC=_RCSC_RL),
    updates=_AMO.updates,
    controlling=ACQUIRING,
    fails_alike=False,
    comparison="data",
)

# Every access releases or acquires already, as on x86.
_SEPARATED: dict[str | None, Recipe] = {"SC": Recipe(between=(HIDDEN,))}
_CAUSAL = Scheme(
    "release/acquire",
    _fences(HIDDEN),
    _SEPARATED,
    _SEPARATED,
    _SEPARATED,
    implied=frozenset(_X86_FENCES.values()),
    hosts=("X86", "X86_64", "automata"),
)

_AS_WRITTEN: dict[str | None, Recipe] = {
    order: Recipe((), *[("NA",) if order == "NA" else (order or "RLX", "A")] * 2) for order in (None, *ORDERS)
}
_C11 = Scheme(
    "C",
    {"FULL": ("SC",)} | {o: (o,) for o in ORDERS[1:]},
    _AS_WRITTEN,
    _AS_WRITTEN,
    _AS_WRITTEN,
    native=("C",),
)

_ONCE = Recipe(read=("'once",), write=("'once",))
_ACQUIRE_RELEASE = Recipe(read=("'acquire",), write=("'release",))
_MARKED: dict[str | None, Recipe] = {
    **dict.fromkeys((None, "RLX", "CON"), _ONCE),
    "ACQ": _ONCE._replace(read=("'acquire",)),
    "REL": _ONCE._replace(write=("'release",)),
    "ACQ_REL": _ACQUIRE_RELEASE,
    "SC": _ACQUIRE_RELEASE._replace(between=("'mb",)),
}
# The kernel has no acquire or release fence: smp_rmb() and smp_wmb() order less, and smp_mb() more.
_KERNEL_FENCES = {"FULL": "'mb", "SC": "'mb", "mb": "'mb", "rmb": "'rmb", "wmb": "'wmb"}
_LINUX = Scheme(
    "Linux",
    {kind: (tag,) for kind, tag in _KERNEL_FENCES.items()} | {"RLX": ()},
    _MARKED,
    _MARKED,
    _MARKED,
    paired=True,
    fails_alike=False,
)

MAPPINGS = {"PPC": _POWER_MAPPINGS, "AArch64": _ARM_MAPPINGS, "RISCV": _RISCV_MAPPINGS}
SCHEMES = {
    "X86": _X86,
    "X86_64": _X86,
    "PSO": _PSO,
    "SPECULATIVE": _SPECULATIVE,
    "PPC": _POWER,
    "AArch64": _AARCH64,
    "RISCV": _RISCV,
    "RA": _CAUSAL,
    "C": _C11,
    "Linux": _LINUX,
}

# For a model that names no one family's sets, such as SC: it sees every program as it is written.
NEUTRAL = _C11._replace(
    fences={kind: f for scheme in (*SCHEMES.values(), _C11) for kind, f in scheme.fences.items()},
    native=("C", "X86", "X86_64", "PPC", "AArch64", "RISCV", "automata"),
)

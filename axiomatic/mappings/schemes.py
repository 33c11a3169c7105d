"""The standard compilation schemes, one for each family of models.

The hardware ones follow Sewell's table of C/C++11 mappings and the RISC-V manual's appendix A.
"""

from typing import NamedTuple

HIDDEN = "hidden update"  # The causal models' fence.
BRANCH = "branch"  # On the value just read, for the control dependency.


class Recipe(NamedTuple):
    """The fences before an access, the tags of its read and of its write, and the fences after it."""

    before: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    after: tuple[str, ...] = ()


class Scheme(NamedTuple):
    fences: dict[str, tuple[str, ...]]  # From a fence's kind or memory order to the fences that implement it.
    loads: dict[str | None, Recipe]  # By memory order. A missing order needs nothing; None is a bare access.
    stores: dict[str | None, Recipe]
    updates: dict[str | None, Recipe]
    update_tags: tuple[str, ...] = ("RMW",)
    paired: bool = False  # Whether an update is two events.
    hardware: bool = False  # It sees compiled code: operands are ordered, and a branch has no end.
    native: tuple[str, ...] = ()  # The languages that need no compiling.
    hosts: tuple[str, ...] = ()  # Other assembly languages that it gives a meaning to.


_NOTHING = Recipe()
ORDERS = ("NA", "RLX", "CON", "ACQ", "REL", "ACQ_REL", "SC")
_ACQUIRING, _RELEASING = ("CON", "ACQ", "ACQ_REL", "SC"), ("REL", "ACQ_REL", "SC")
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
        parts = [acquire] * (order in _ACQUIRING) + [release] * (order in _RELEASING)
        table[order] = exact.get(order) or combined(parts)
    return table


def combined(recipes: list[Recipe]) -> Recipe:
    return Recipe(*(tuple(dict.fromkeys(sum(field, ()))) for field in zip(*recipes, strict=True)))


_X86_FENCES = {"mfence": "MFENCE", "sfence": "SFENCE", "lfence": "LFENCE"}
_X86 = Scheme(
    _fences("MFENCE", **_X86_FENCES),
    {},
    {"SC": Recipe(after=("MFENCE",))},
    {},
    update_tags=("X",),
    paired=True,
    hardware=True,
    native=("X86", "X86_64", "automata"),
)
_STBAR = Recipe(before=("SFENCE",))
_PSO = _X86._replace(
    fences=_fences("MFENCE", release="SFENCE", both="SFENCE", **_X86_FENCES),
    stores=_by_order(release=_STBAR, SC=_STBAR._replace(after=("MFENCE",))),
    updates=_by_order(release=_STBAR),
)
# There is only the full fence, and every update acts as one.
_SPECULATIVE = _X86._replace(
    fences=_fences("MFENCE", "MFENCE", "MFENCE", "MFENCE", mfence="MFENCE"),
    loads=_by_order(acquire=Recipe(after=("MFENCE",))),
    stores=_by_order(release=Recipe(before=("MFENCE",)), SC=Recipe(before=("MFENCE",), after=("MFENCE",))),
)

_ISYNC, _LWSYNC, _SYNC = Recipe(after=(BRANCH, "ISYNC")), Recipe(before=("LWSYNC",)), Recipe(before=("SYNC",))
_POWER = Scheme(
    _fences("SYNC", "LWSYNC", "LWSYNC", "LWSYNC", sync="SYNC", lwsync="LWSYNC", isync="ISYNC", eieio="EIEIO"),
    _by_order(acquire=_ISYNC, SC=combined([_SYNC, _ISYNC])),
    _by_order(release=_LWSYNC, SC=_SYNC),
    _by_order(_ISYNC, _LWSYNC, SC=combined([_SYNC, _ISYNC])),
    update_tags=("X",),
    paired=True,
    hardware=True,
    native=("PPC",),
)

_ARM_ORDERS = _by_order(Recipe(read=("A",)), Recipe(write=("L",)))
_ARM_FENCES = {tag.lower(): tag for tag in ("DMB.SY", "DMB.LD", "DMB.ST", "DSB.SY", "ISB")}
_AARCH64 = Scheme(
    _fences("DMB.SY", "DMB.LD", "DMB.SY", "DMB.SY", **_ARM_FENCES),
    _ARM_ORDERS,
    _ARM_ORDERS,
    _ARM_ORDERS,
    update_tags=(),
    paired=True,
    hardware=True,
    native=("AArch64",),
)

_RISCV_FENCES = {f"{a}.{b}": f"Fence.{a}.{b}" for a in ("r", "w", "rw") for b in ("r", "w", "rw")}
_BOTH = Recipe(read=("AcqRel",))
_RISCV = Scheme(
    _fences("Fence.rw.rw", "Fence.r.rw", "Fence.rw.w", "Fence.tso", tso="Fence.tso", **_RISCV_FENCES),
    _by_order(Recipe(after=("Fence.r.rw",)), SC=Recipe(before=("Fence.rw.rw",), after=("Fence.r.rw",))),
    _by_order(release=Recipe(before=("Fence.rw.w",))),
    _by_order(Recipe(read=("Acq",)), Recipe(write=("Rel",)), ACQ_REL=_BOTH, SC=_BOTH),
    update_tags=("X", "AMO"),
    hardware=True,
    native=("RISCV",),
)

# Every access releases or acquires already, as on x86.
_LEADING: dict[str | None, Recipe] = {"SC": Recipe(before=(HIDDEN,))}
_CAUSAL = Scheme(_fences(HIDDEN), _LEADING, _LEADING, _LEADING, hosts=("X86", "X86_64", "automata"))

_AS_WRITTEN: dict[str | None, Recipe] = {
    order: Recipe((), *[("NA",) if order == "NA" else (order or "RLX", "A")] * 2) for order in (None, *ORDERS)
}
_C11 = Scheme(
    {"FULL": ("SC",)} | {o: (o,) for o in ORDERS[1:]}, _AS_WRITTEN, _AS_WRITTEN, _AS_WRITTEN, native=("C",)
)

_ONCE, _MB = Recipe(read=("'once",), write=("'once",)), ("'mb",)
_MARKED: dict[str | None, Recipe] = {
    **dict.fromkeys((None, "RLX", "CON"), _ONCE),
    "ACQ": _ONCE._replace(read=("'acquire",)),
    "REL": _ONCE._replace(write=("'release",)),
    "ACQ_REL": Recipe(read=("'acquire",), write=("'release",)),
    "SC": _ONCE._replace(before=_MB, after=_MB),
}
_LINUX = Scheme(
    _fences(*_MB * 4, mb="'mb", rmb="'rmb", wmb="'wmb"), _MARKED, _MARKED, _MARKED, paired=True, native=("C",)
)

# By the word that begins a model's file.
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

# For a model that names no family's fences, such as SC: it sees every program as it is written.
NEUTRAL = _C11._replace(
    fences={kind: f for scheme in (*SCHEMES.values(), _C11) for kind, f in scheme.fences.items()},
    native=("C", "X86", "X86_64", "PPC", "AArch64", "RISCV", "automata"),
)

"""How Linux 6.12 implements its primitives on each architecture, as its headers in arch/ say.

Where the kernel chooses at boot, as between LSE and exclusives, a port orders only what both choices order.
"""

from typing import NamedTuple

from axiomatic.targets.schemes import BRANCH, Recipe, Recipes, Scheme

# The orders of the primitives. FULL is that of xchg(), and NO_RETURN that of atomic_inc().
ONCE, ACQUIRE, RELEASE, FULL, NO_RETURN, LOCK = "'once", "'acquire", "'release", "'mb", "'noreturn", "lock"


class Port(NamedTuple):
    """Its schemes go by those orders. An update that fails skips the fences after it, and no others."""

    scheme: Scheme
    conditional: Scheme | None = None  # For cmpxchg() and its like, if they take other instructions.


def _fences(mb: str = "", rmb: str = "", wmb: str = "", *, as_mb: str = "") -> dict[str, tuple[str, ...]]:
    """`as_mb` lists those of the smp_mb__…() that are full barriers. The others do nothing."""
    others = ("before-atomic", "after-atomic", "after-spinlock", "after-unlock-lock")
    kinds = {"mb": mb, "rmb": rmb, "wmb": wmb, "barrier": "", "rb_dep": ""}
    kinds |= {kind: mb if kind in as_mb.split() else "" for kind in others}
    return {f"'{kind}": (fence,) if fence else () for kind, fence in kinds.items()}


_USUAL = "before-atomic after-atomic after-spinlock"

SEQUENTIAL = Port(Scheme("", _fences(), {}, {}, {}))

X86 = Port(Scheme("x86", _fences("MFENCE"), {}, {}, {}, update_tags=("X",), paired=True, hardware=True))

_LDAR, _STLR = Recipe(read=("A",)), Recipe(write=("L",))
ARM64 = Port(
    Scheme(
        "arm64",
        _fences("DMB.SY", "DMB.LD", "DMB.ST", as_mb=_USUAL),
        loads={ACQUIRE: _LDAR},
        stores={RELEASE: _STLR},
        updates={
            ACQUIRE: _LDAR,
            LOCK: _LDAR,
            RELEASE: _STLR,
            FULL: _STLR._replace(after=("DMB.SY",)),
            NO_RETURN: Recipe(read=("NoRet",)),
        },
        update_tags=(),
        paired=True,
        exclusive=True,
        hardware=True,
    )
)

_LWSYNC, _ISYNC = Recipe(before=("LWSYNC",)), Recipe(after=(BRANCH, "ISYNC"))
POWERPC = Port(
    Scheme(
        "powerpc",
        _fences("SYNC", "LWSYNC", "LWSYNC", as_mb=f"{_USUAL} after-unlock-lock"),
        loads={ACQUIRE: Recipe(after=("LWSYNC",))},
        stores={RELEASE: _LWSYNC},
        updates={
            ACQUIRE: _ISYNC,
            LOCK: Recipe(after=("LWSYNC",)),
            RELEASE: _LWSYNC,
            FULL: Recipe(before=("SYNC",), after=("SYNC",)),
        },
        update_tags=("X",),
        paired=True,
        exclusive=True,
        comparison="branch",
        hardware=True,
    )
)

_R_RW, _RW_W = Recipe(after=("Fence.r.rw",)), Recipe(before=("Fence.rw.w",))
_FENCED: Recipes = {ACQUIRE: _R_RW, RELEASE: _RW_W}
_AMO = Scheme(
    "riscv",
    _fences("Fence.rw.rw", "Fence.r.r", "Fence.w.w", as_mb=_USUAL),
    loads=_FENCED,
    stores=_FENCED,
    updates=_FENCED | {FULL: Recipe(read=("Acq",), write=("Rel",))},
    update_tags=("X", "AMO"),
    hardware=True,
)
RISCV = Port(
    _AMO,
    _AMO._replace(
        # Its ticket lock is taken by a fully ordered update.
        updates=_FENCED | dict.fromkeys((FULL, LOCK), Recipe(write=("Rel",), after=("Fence.rw.rw",))),
        update_tags=("X",),
        paired=True,
        exclusive=True,
        controlling=(ONCE, ACQUIRE, RELEASE, FULL, LOCK),
        comparison="branch",
    ),
)

# Before lkmmv2 the kernel's model has no fully ordered update, but one between two fences.
FENCED_UPDATES = Port(
    Scheme(
        "Linux",
        {},
        {},
        {},
        updates={FULL: Recipe((FULL,), (ONCE,), (ONCE,), (FULL,)), ONCE: Recipe(read=(ONCE,))},
        paired=True,
        fails_alike=False,
    )
)

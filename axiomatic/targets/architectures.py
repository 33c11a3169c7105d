"""One record for each architecture: all that the rest of the product knows of it, but for its mnemonics.

The hardware schemes follow Arm's C/C++ Atomics ABI, the RISC-V Atomics ABI, and compilers for x86 and Power.
Where there are several mappings, the scheme orders only what all of them order, and any mixture of them.

On x86, xchg for a seq_cst store gives the same states as the scheme's store and mfence. Under the mapping
lse, an update never discards its result.
"""

from collections.abc import Mapping
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.graphs.kernel import FOUND_LOCKED
from axiomatic.program.orders import ACQUIRING, ATOMIC_ORDERS, ORDERS
from axiomatic.program.program import Bytewise
from axiomatic.targets import ports
from axiomatic.targets.schemes import BRANCH, HIDDEN, Recipe, Recipes, Scheme, by_order, combined, fences


class Architecture(NamedTuple):
    """What programs are compiled for, when a model is of its family. As in herd7, C counts as one."""

    name: str  # In lower case, it names the module of frontends/assembly that reads its assembly.
    scheme: Scheme
    # The kinds of fence that a repair may insert, weakest first, each with the order of C that gives it.
    repairs: Mapping[str, str | None]
    native: tuple[str, ...] = ()  # The languages that need no compiling.
    model: str | None = None  # The default for those languages.
    sets: frozenset[str] = frozenset()  # Its own tags. A model whose axioms use them is of its family.
    full_fences: frozenset[str] = frozenset()  # The tags of the fences that order everything.
    ordering: frozenset[str] = frozenset()  # The tags by which an access orders others.
    mappings: Mapping[str, Scheme] = {}  # The choices of --mapping, all of which `scheme` covers.
    hosts: tuple[str, ...] = ()  # Languages of other architectures that it gives a meaning to.
    port: ports.Port | None = None  # How Linux implements its own primitives.
    bytewise: Bytewise = Bytewise()


_X86_FENCES = {"mfence": "MFENCE", "sfence": "SFENCE", "lfence": "LFENCE"}
_MFENCE_BEFORE, _MFENCE_AFTER = Recipe(before=("MFENCE",)), Recipe(after=("MFENCE",))
X86 = Architecture(
    "X86",
    Scheme(
        "x86",
        fences("MFENCE", **_X86_FENCES),
        loads={},
        stores={"SC": _MFENCE_AFTER},
        updates={},
        update_tags=("X",),
        paired=True,
        implied=frozenset({"SFENCE", "LFENCE"}),
        hardware=True,
    ),
    repairs={"mfence": "SC"},
    native=("X86", "X86_64", "automata"),
    model="tso",
    bytewise=Bytewise(atomic_within=8, aligns=False),
    sets=frozenset({*_X86_FENCES.values(), "NT", "FLUSH", "FLUSHOPT"}),
    full_fences=frozenset({"MFENCE"}),
    port=ports.X86,
)

_STBAR = Recipe(before=("SFENCE",))
PSO = Architecture(
    "PSO",
    X86.scheme._replace(
        name="PSO",
        implied=frozenset({"LFENCE"}),
        fences=fences("MFENCE", release="SFENCE", both="SFENCE", **_X86_FENCES),
        stores=by_order(release=_STBAR, SC=combined([_STBAR, _MFENCE_AFTER])),
        updates=by_order(release=_STBAR),
    ),
    repairs={"sfence": "REL", "mfence": "SC"},
    native=X86.native,
)

SPECULATIVE = Architecture(
    "SPECULATIVE",
    X86.scheme._replace(
        name="full fences",
        implied=frozenset(),
        fences=fences("MFENCE", "MFENCE", "MFENCE", "MFENCE", mfence="MFENCE"),
        loads=by_order(acquire=_MFENCE_AFTER),
        stores=by_order(_MFENCE_AFTER, _MFENCE_BEFORE),
        updates=by_order(_MFENCE_AFTER, _MFENCE_BEFORE),
    ),
    repairs=X86.repairs,
    native=X86.native,
)

_POWER_FENCES = {tag.lower(): tag for tag in ("SYNC", "LWSYNC", "ISYNC", "EIEIO")}
_LWSYNC, _SYNC = Recipe(before=("LWSYNC",)), Recipe(before=("SYNC",))


def _power(*acquire: str) -> Scheme:
    orders = by_order(Recipe(after=acquire), _LWSYNC, SC=_SYNC._replace(after=acquire))
    return Scheme(
        "Power",
        fences("SYNC", "LWSYNC", "LWSYNC", "LWSYNC", **_POWER_FENCES),
        loads=orders,
        stores=by_order(release=_LWSYNC, SC=_SYNC),
        updates=orders,
        update_tags=("X",),
        paired=True,
        exclusive=True,
        comparison="branch",
        hardware=True,
    )


_ISYNC = _power(BRANCH, "ISYNC")
POWER = Architecture(
    "PPC",
    _ISYNC._replace(fails_alike=False),  # The leading fence may follow the comparison: a failure skips it.
    repairs={"lwsync": "ACQ_REL", "sync": "SC"},
    native=("PPC",),
    model="power",
    bytewise=Bytewise(big_endian=True),
    sets=frozenset(_POWER_FENCES.values()),
    full_fences=frozenset({"SYNC"}),
    mappings={"isync": _ISYNC, "lwsync": _power("LWSYNC")},
    port=ports.POWERPC,
)

_LDAR, _STLR = Recipe(read=("A",)), Recipe(write=("L",))
_ARM_FENCES = {tag.lower(): tag for tag in ("DMB.SY", "DMB.LD", "DMB.ST", "DSB.SY", "ISB")}
_DOMAINS = ("SY", "LD", "ST", *(area + kind for area in ("ISH", "OSH", "NSH") for kind in ("", "LD", "ST")))
_LSE = Scheme(
    "AArch64",
    fences("DMB.SY", "DMB.LD", "DMB.SY", "DMB.SY", **_ARM_FENCES),
    loads=by_order(acquire=_LDAR),
    stores=by_order(release=_STLR),
    updates=by_order(_LDAR, _STLR),
    update_tags=(),
    paired=True,
    hardware=True,
)
_RCPC = _LSE._replace(loads=by_order(Recipe(read=("Q",)), SC=_LDAR))
AARCH64 = Architecture(
    "AArch64",
    # An update has neither the barrier of an LSE instruction nor the branch of a loop.
    _RCPC._replace(fences=_LSE.fences | {"REL": ("DMB.LD", "DMB.ST")}, exclusive=True, fails_alike=False),
    repairs={"dmb.st": None, "dmb.ld": "ACQ", "dmb.sy": "SC"},
    native=("AArch64",),
    model="aarch64",
    sets=frozenset({"L", "Q", "NoRet", "ISB", *(f"{b}.{d}" for b in ("DMB", "DSB") for d in _DOMAINS)}),
    full_fences=frozenset({"DMB.SY", "DMB.ISH", "DSB.SY", "DSB.ISH"}),
    ordering=frozenset({"A", "Q", "L"}),  # Elsewhere A only says that an access is atomic.
    mappings={"llsc": _LSE._replace(exclusive=True, comparison="branch"), "lse": _LSE, "rcpc": _RCPC},
    port=ports.ARM64,
)

_RISCV_FENCES = {f"{a}.{b}": f"Fence.{a}.{b}" for a in ("r", "w", "rw") for b in ("r", "w", "rw")}
_AQ, _RL, _AQRL = Recipe(read=("Acq",)), Recipe(write=("Rel",)), Recipe(read=("AcqRel",))
# RISC-V's models have no set for RCsc, but count an AMO's annotations as such.
_RCSC_AQ, _RCSC_RL = Recipe(read=("Acq", "AMO")), Recipe(write=("Rel", "AMO"))
_R_RW, _RW_W = Recipe(after=("Fence.r.rw",)), Recipe(before=("Fence.rw.w",))
_AMO = Scheme(
    "RISC-V",
    fences("Fence.rw.rw", "Fence.r.rw", "Fence.rw.w", "Fence.tso", tso="Fence.tso", **_RISCV_FENCES),
    loads=by_order(_R_RW, SC=_R_RW._replace(before=("Fence.rw.rw",))),
    stores=by_order(release=_RW_W, SC=_RW_W._replace(after=("Fence.rw.rw",))),
    updates=by_order(_AQ, _RL),
    update_tags=("X", "AMO"),
    comparison="data",
    hardware=True,
)
_LRSC = _AMO._replace(
    updates=by_order(_AQ, _RL, SC=combined([_AQRL, _RL])),
    update_tags=("X",),
    paired=True,
    exclusive=True,
    controlling=(None, *ORDERS.values()),
    comparison="branch",
)
_ZALASR = _AMO._replace(loads=by_order(acquire=_RCSC_AQ), stores=by_order(release=_RCSC_RL))
RISCV = Architecture(
    "RISCV",
    # An annotation orders less than a fence, and is RCsc only where seq_cst needs that. A loop orders its
    # write before all later ones, which an AMO does only if it acquires.
    _LRSC._replace(
        loads=by_order(_AQ, SC=_RCSC_AQ),
        stores=by_order(release=_RL, SC=_RCSC_RL),
        updates=_AMO.updates,
        controlling=ACQUIRING,
        fails_alike=False,
        comparison="data",
    ),
    repairs={"w.w": None, "r.r": None, "rw.w": "REL", "r.rw": "ACQ", "tso": "ACQ_REL", "rw.rw": "SC"},
    native=("RISCV",),
    model="riscv",
    sets=frozenset({"Acq", "Rel", "AcqRel", "Sc", "Fence.tso", "Fence.i", *_RISCV_FENCES.values()}),
    full_fences=frozenset({"Fence.rw.rw"}),
    ordering=frozenset({"Acq", "Rel", "AcqRel"}),
    mappings={"amo": _AMO, "lrsc": _LRSC, "zalasr": _ZALASR},
    port=ports.RISCV,
)

_AARCH32_FENCES = {tag.lower(): tag for tag in ("DMB", "DMB.ST", "DSB", "ISB")}
_DMB_BEFORE, _DMB_AFTER = Recipe(before=("DMB",)), Recipe(after=("DMB",))
ARM = Architecture(
    "ARM",
    Scheme(
        "ARMv7",
        fences("DMB", "DMB", "DMB", "DMB", **_AARCH32_FENCES),
        loads=by_order(acquire=_DMB_AFTER),
        stores=by_order(release=_DMB_BEFORE, SC=combined([_DMB_BEFORE, _DMB_AFTER])),
        updates=by_order(_DMB_AFTER, _DMB_BEFORE),
        update_tags=("X",),
        paired=True,
        exclusive=True,
        comparison="branch",
        fails_alike=False,  # Clang puts the leading barrier after the comparison.
        fails_as_load=True,
        hardware=True,
    ),
    repairs={"dmb.st": None, "dmb": "SC"},
    native=("ARM",),
    model="arm",
    sets=frozenset({"DMB", "DSB"}),  # Its other sets are AArch64's too.
    full_fences=frozenset({"DMB", "DSB"}),
    ordering=frozenset({"A", "L"}),
)
AARCH32 = Architecture(
    "AArch32",
    _LSE._replace(
        name="AArch32",
        fences=fences("DMB", "DMB.LD", "DMB", "DMB", **_AARCH32_FENCES, **{"dmb.ld": "DMB.LD"}),
        exclusive=True,
        comparison="branch",
    ),
    repairs={"dmb.st": None, "dmb.ld": "ACQ", "dmb": "SC"},
    native=ARM.native,
    ordering=ARM.ordering,
)

# BPF has no fence, and Clang has no mapping for seq_cst. A barrier stands for a private atomic operation.
_BARRIER, _FETCH = "BPF.MB", Recipe(read=("SC",))
_AQ_LOAD, _RL_STORE = Recipe(read=("AQ",)), Recipe(write=("BPF.RL",))
BPF = Architecture(
    "BPF",
    Scheme(
        "BPF",
        fences(_BARRIER, _BARRIER, _BARRIER, _BARRIER, mb=_BARRIER),
        loads=by_order(acquire=_AQ_LOAD, SC=_AQ_LOAD._replace(before=(_BARRIER,))),
        stores=by_order(release=_RL_STORE, SC=_RL_STORE._replace(before=(_BARRIER,))),
        updates=by_order(_FETCH, _FETCH),
        update_tags=("X",),
        hardware=True,
    ),
    repairs={"mb": "SC"},
    native=("BPF",),
    model="bpf",
    sets=frozenset({"AQ", "BPF.RL", _BARRIER}),  # It shares SC with C.
    full_fences=frozenset({_BARRIER}),
    ordering=frozenset({"AQ", "BPF.RL"}),
)
# herd7 gives BPF's releases the name of a set of the kernel's. A model with no other of those means BPF's.
BPF_NAMES = {FOUND_LOCKED: nodes.tagged("BPF.RL")}

# A bell file gives its fences, and no program is compiled for it.
LISA = Architecture("LISA", Scheme("LISA", {}, {}, {}, {}), repairs={}, native=("LISA",))

# Every access releases or acquires already, as on x86.
_SEPARATED: Recipes = {"SC": Recipe(between=(HIDDEN,))}
CAUSAL = Architecture(
    "RA",
    Scheme(
        "release/acquire",
        fences(HIDDEN),
        loads=_SEPARATED,
        stores=_SEPARATED,
        updates=_SEPARATED,
        implied=frozenset(_X86_FENCES.values()),
    ),
    repairs={"fence": "SC"},
    hosts=X86.native,
)

_AS_WRITTEN: Recipes = {
    order: Recipe(read=(order, "A"), write=(order, "A")) for order in ATOMIC_ORDERS.values()
}
_AS_WRITTEN |= {None: _AS_WRITTEN["RLX"], "NA": Recipe(read=("NA",), write=("NA",))}
_C_FENCES: dict[str, tuple[str, ...]] = {"FULL": ("SC",)} | {tag: (tag,) for tag in ATOMIC_ORDERS.values()}
C = Architecture(
    "C",
    Scheme("C", _C_FENCES, loads=_AS_WRITTEN, stores=_AS_WRITTEN, updates=_AS_WRITTEN),
    repairs={name: ORDERS[name] for name in ("acquire", "release", "acq_rel", "seq_cst")},
    native=("C",),
    model="rc11",
    sets=frozenset(ORDERS.values()),
    ordering=frozenset({"ACQ", "REL", "ACQ_REL", "SC"}),
)

_ONCE = Recipe(read=("'once",), write=("'once",))
_ACQUIRE_RELEASE = Recipe(read=("'acquire",), write=("'release",))
_MARKED: Recipes = {
    **dict.fromkeys((None, "RLX", "CON"), _ONCE),
    "ACQ": _ONCE._replace(read=("'acquire",)),
    "REL": _ONCE._replace(write=("'release",)),
    "ACQ_REL": _ACQUIRE_RELEASE,
    "SC": _ACQUIRE_RELEASE._replace(between=("'mb",)),
}
# The kernel has no acquire or release fence: smp_rmb() and smp_wmb() order less, and smp_mb() more.
_SMP = {"FULL": ("'mb",), "SC": ("'mb",), "mb": ("'mb",), "rmb": ("'rmb",), "wmb": ("'wmb",), "RLX": ()}
LINUX = Architecture(
    "Linux",
    Scheme("Linux", _SMP, loads=_MARKED, stores=_MARKED, updates=_MARKED, paired=True, fails_alike=False),
    repairs={"wmb": None, "rmb": None, "mb": "SC"},
    native=LISA.native,
)

ARCHITECTURES = (X86, PSO, SPECULATIVE, POWER, AARCH64, RISCV, ARM, AARCH32, BPF, CAUSAL, C, LINUX)
# Any model can name any architecture's sets.
SETS = {tag: nodes.tagged(tag) for architecture in ARCHITECTURES for tag in architecture.sets}
# The architecture that each language is written for.
HOMES = {language: home for home in ARCHITECTURES if home.model for language in home.native}
HOMES |= {"ax": C, "LISA": LISA}
ASSEMBLIES = tuple(language for language in HOMES if language not in ("C", "ax", "automata"))
NARROW = ("X86", "ARM")  # The languages whose registers have 32 bits.

# For a model that names no one architecture's sets, such as SC: it sees every program as it is written.
_ALL_FENCES = {kind: tags for other in (*ARCHITECTURES, C) for kind, tags in other.scheme.fences.items()}
NEUTRAL = Architecture(
    "neutral", C.scheme._replace(fences=_ALL_FENCES), repairs={}, native=("C", "automata", *ASSEMBLIES)
)

"""What is proved of each built-in model, and so of every model that has the same content."""

from functools import cache, lru_cache
from typing import NamedTuple

from axiomatic.cat.compiler import compile_model
from axiomatic.cat.content import same_content
from axiomatic.cat.model import Model
from axiomatic.support import files
from axiomatic.targets.architectures import (
    AARCH32,
    AARCH64,
    ARM,
    BPF,
    CAUSAL,
    NEUTRAL,
    POWER,
    PSO,
    RISCV,
    SETS,
    SPECULATIVE,
    X86,
    Architecture,
    C,
)
from axiomatic.targets.recognition import recognised


class Profile(NamedTuple):
    """Each field is a theorem about a model, which docs/proofs.md relies on. Each default claims nothing."""

    architecture: Architecture = NEUTRAL  # It has the scheme and the kinds of fence.
    machine: str | None = None  # The explorers' operational model that has the same executions.
    extends: bool = False  # A thread can always take its next step.
    includes_sc: bool = False  # It allows every execution of sequential consistency.
    sequential: bool = False  # It allows no others.
    # rf and the dependencies, a branch's on all later writes included, have no cycle, though po | rf may.
    orders_dependencies: bool = False
    orders_overwrites: bool = False  # Nor have they with the edges from a read to its thread's writes there.
    implements_rc11: bool = False  # RC11 allows each compiled execution that has no cycle in po | rf.
    has_backward_search: bool = False  # Its machine is well structured, so that reachability is decidable.
    speculates: bool = (
        False  # Its machine's loads guess, and that holds for each bound on how many are pending.
    )
    weaker: str | None = None  # A machine that has all of its executions.
    stronger: str | None = None  # A machine that has the same executions, up to a write-write race.
    robust_as: str | None = None  # The machine whose proof of robustness against SC carries over to it.
    robust_as_needs_no_race: bool = False  # It carries over only if no two writes race.
    causal: bool = False  # Up to the first write-write race, it has the executions of SRA.
    release_acquire: bool = False  # With Power's fences for release and acquire, it allows no more than RA.
    without_crashes: str | None = None  # The model that it is for a program with no crash and no NT store.
    unified_fairness: bool = False  # Its machine has plain configurations, and a size that bounds the others.
    stutters: bool = False  # An execution stays allowed without a write that repeats the one before it in co.
    global_order: bool = False  # One axiom orders all events, and a locked section can be one step of it.


_BUILT_IN = Profile(extends=True, includes_sc=True)
_DECIDABLE = _BUILT_IN._replace(has_backward_search=True)
_BUFFERED = _DECIDABLE._replace(unified_fairness=True, global_order=True, stutters=True)
_CAUSAL = _DECIDABLE._replace(architecture=CAUSAL, unified_fairness=True, causal=True, robust_as="ra")
_SPECULATIVE = _DECIDABLE._replace(architecture=SPECULATIVE, speculates=True)
_HARDWARE = _BUILT_IN._replace(orders_dependencies=True, implements_rc11=True, orders_overwrites=True)

PROFILES = {
    "sc": _BUFFERED._replace(machine="sc", sequential=True),
    "tso": _BUFFERED._replace(architecture=X86, machine="tso", robust_as="tso", weaker="pso"),
    "ex86": _BUILT_IN._replace(architecture=X86, machine="ex86", without_crashes="tso"),
    "pso": _BUFFERED._replace(architecture=PSO, machine="pso", robust_as="pso"),
    "speculative": _SPECULATIVE._replace(machine="speculative"),
    "speculative-tso": _SPECULATIVE._replace(machine="speculative-tso"),
    "ra": _CAUSAL._replace(
        machine="ra", has_backward_search=False, weaker="wra", stronger="sra", stutters=True
    ),
    "sra": _CAUSAL._replace(machine="sra", weaker="wra", stutters=True),
    "wra": _CAUSAL._replace(machine="wra", stronger="sra", robust_as_needs_no_race=True),
    "power": _HARDWARE._replace(architecture=POWER, release_acquire=True),
    "aarch64": _HARDWARE._replace(architecture=AARCH64),
    "riscv": _HARDWARE._replace(architecture=RISCV),
    "riscv-tso": _HARDWARE._replace(architecture=RISCV),
    "arm": _HARDWARE._replace(architecture=ARM, orders_overwrites=False),
    "aarch32": _HARDWARE._replace(architecture=AARCH32),
    "bpf": _BUILT_IN._replace(architecture=BPF),
    "rc11": _BUILT_IN._replace(architecture=C, stutters=True),
    "c11": Profile(architecture=C),
}


@lru_cache(maxsize=256)
def profile_of(model: Model) -> Profile:
    if model.stands_for:
        return profile_of(model.stands_for)
    if model.unsplit:  # The other theorems are about accesses of one size.
        whole = profile_of(model.unsplit)
        return Profile(
            whole.architecture,
            extends=whole.extends,
            orders_dependencies=whole.orders_dependencies,
            orders_overwrites=whole.orders_overwrites,
        )
    twin = twin_of(model)
    return PROFILES[twin.name] if twin else Profile(_architecture(model.whole))


def twin_of(model: Model) -> Model | None:
    """The built-in model with the same content. Only those of its architecture are compiled to find it."""
    if _is_as_named(model):
        return built_in(model.name)
    architecture = _architecture(model.whole)
    relatives = (built_in(name) for name, profile in PROFILES.items() if profile.architecture is architecture)
    return next((other for other in relatives if same_content(model, other)), None)


@cache
def built_in(name: str) -> Model:
    return compile_model(name, [files.read(files.shipped("catalogs", "models", f"{name}.cat"))], SETS)


def _is_as_named(model: Model) -> bool:
    """Trying its name first saves probing it and compiling its relatives at each start."""
    return model.name in PROFILES and same_content(model, built_in(model.name))


@lru_cache(maxsize=256)
def _architecture(model: Model) -> Architecture:
    return PROFILES[model.name].architecture if _is_as_named(model) else recognised(model)

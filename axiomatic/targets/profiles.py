"""What is proved of each built-in model, and so of every model that has the same content."""

from typing import NamedTuple

from axiomatic.cat.model import Model


class Profile(NamedTuple):
    """Each field is a theorem about a model, proved in docs/proofs.md. Each default claims nothing."""

    machine: str | None = None  # The explorers' operational model that has the same executions.
    extends: bool = False  # A thread can always take its next step.
    includes_sc: bool = False  # It allows every execution of sequential consistency.
    sequential: bool = False  # It allows no others.
    # rf and the dependencies, a branch's on all later writes included, have no cycle, though po | rf may.
    orders_dependencies: bool = False
    has_backward_search: bool = False  # Its machine is well structured, so that reachability is decidable.
    weaker: str | None = None  # A machine that has all of its executions.
    stronger: str | None = None  # A machine that has the same executions, up to a write-write race.
    robust_as: str | None = None  # The machine whose proof of robustness against SC carries over to it.
    robust_as_needs_no_race: bool = False  # It carries over only if no two writes race.
    causal: bool = False  # Up to the first write-write race, it has the executions of SRA.
    release_acquire: bool = False  # With Power's fences for release and acquire, it allows no more than RA.
    without_crashes: str | None = None  # The model that it is for a program with no crash and no NT store.
    unified_fairness: bool = False  # Its machine has a notion of transition and memory fairness.
    global_order: bool = False  # One axiom orders all events, and a locked section can be one step of it.


_BUILT_IN = Profile(extends=True, includes_sc=True)
_DECIDABLE = _BUILT_IN._replace(has_backward_search=True)
_BUFFERED = _DECIDABLE._replace(unified_fairness=True, global_order=True)
_CAUSAL = _DECIDABLE._replace(unified_fairness=True, causal=True, robust_as="ra")
_HARDWARE = _BUILT_IN._replace(orders_dependencies=True)

PROFILES = {
    "sc": _BUFFERED._replace(machine="sc", sequential=True),
    "tso": _BUFFERED._replace(machine="tso", robust_as="tso", weaker="pso"),
    "ex86": _BUILT_IN._replace(machine="ex86", without_crashes="tso"),
    "pso": _BUFFERED._replace(machine="pso", robust_as="pso"),
    "speculative": _DECIDABLE._replace(machine="speculative"),
    "ra": _CAUSAL._replace(machine="ra", has_backward_search=False, weaker="wra", stronger="sra"),
    "sra": _CAUSAL._replace(machine="sra", weaker="wra"),
    "wra": _CAUSAL._replace(machine="wra", stronger="sra", robust_as_needs_no_race=True),
    "power": _HARDWARE._replace(release_acquire=True),
    "aarch64": _HARDWARE,
    "riscv": _HARDWARE,
    "rc11": _BUILT_IN,
}


def profile_of(model: Model) -> Profile:
    return PROFILES[model.builtin] if model.builtin else Profile()

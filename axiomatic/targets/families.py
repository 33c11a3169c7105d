"""Which scheme compiles for a model. That follows from its axioms alone, before any is skipped."""

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.cat.primitives import FAMILY_SETS
from axiomatic.support.errors import InputError
from axiomatic.targets.schemes import MAPPINGS, NEUTRAL, SCHEMES, Recipe, Scheme

# What `family_of` would find, which saves the work at each start.
BUILTIN_FAMILIES = {
    "sc": None,
    **dict.fromkeys(("tso", "ex86"), "X86"),
    "pso": "PSO",
    "speculative": "SPECULATIVE",
    **dict.fromkeys(("ra", "sra", "wra"), "RA"),
    "power": "PPC",
    "aarch64": "AArch64",
    "riscv": "RISCV",
    "rc11": "C",
}
_KERNEL_MARKS = {"'once", "'mb", "'rmb", "'wmb"}


def family_of(model: Model) -> str | None:
    """The key of the model's scheme, or None if it sees every program as it is written."""
    whole = model.whole
    if family_of not in whole.cache:
        whole.cache[family_of] = BUILTIN_FAMILIES[whole.builtin] if whole.builtin else _derived(whole)
    family: str | None = whole.cache[family_of]
    return family


def _named(model: Model) -> list[str]:
    return [family for family, sets in FAMILY_SETS.items() if sets & sets_used(model)]


def _derived(model: Model) -> str | None:
    named, used = _named(model), sets_used(model)
    if "C" in named:
        return "C"
    if any(name.lower() in _KERNEL_MARKS for name in used):
        return "Linux"
    if named == ["X86"]:
        return _with_x86_fences(model)
    if named:
        return named[0] if len(named) == 1 else None
    sees_more_than_accesses = used & {"F", "A", "X", *model.annotations}
    return "RA" if not sees_more_than_accesses and _is_causal(model) else None


def _with_x86_fences(model: Model) -> str:
    """The scheme with the fewest fences that still gives release and acquire their meaning."""
    from axiomatic.targets.probes import STORE_ORDER, forbids

    if forbids(model, *STORE_ORDER):
        return "X86"
    return "PSO" if forbids(model, *STORE_ORDER, release="SFENCE") else "SPECULATIVE"


def _is_causal(model: Model) -> bool:
    """Every access releases or acquires, a full fence is needed, and an update serves as one."""
    from axiomatic.targets.probes import RELEASE_ACQUIRE, SB, SB_WITH_UPDATES, forbids

    return not forbids(model, SB) and forbids(model, *RELEASE_ACQUIRE, SB_WITH_UPDATES)


def needs_no_fences(model: Model) -> bool:
    """Whether it forbids the weak outcome of every classic test, as sequential consistency does."""
    whole = model.whole
    if whole.builtin or scheme_of(whole) is not NEUTRAL:
        return whole.builtin == "sc"
    if needs_no_fences not in whole.cache:
        from axiomatic.targets.probes import SB, STORE_ORDER, forbids

        whole.cache[needs_no_fences] = forbids(whole, SB, *STORE_ORDER)
    return bool(whole.cache[needs_no_fences])


def scheme_of(model: Model) -> Scheme:
    scheme: Scheme | None = model.cache.get(Scheme)
    if scheme is None:
        scheme = model.cache[Scheme] = _scheme(model)
    return scheme


def _scheme(model: Model) -> Scheme:
    family = family_of(model)
    if family is None:
        return NEUTRAL
    scheme = MAPPINGS[family][model.mapping] if model.mapping else SCHEMES[family]
    if family == "C":  # It also runs the code, and has the fences, of any architecture that it names.
        for other in map(SCHEMES.__getitem__, _named(model.whole)):
            scheme = scheme._replace(fences=other.fences | scheme.fences, native=scheme.native + other.native)
    elif family == "RA" and not model.builtin:  # No explorer then has to understand the other assemblies.
        scheme = scheme._replace(native=("PPC", "AArch64", "RISCV"))
    elif family == "Linux":
        scheme = _respelled(scheme, {annotation.lower(): annotation for annotation in model.annotations})
    return scheme


def _respelled(scheme: Scheme, spellings: dict[str, str]) -> Scheme:
    """Newer kernels write 'MB and 'ONCE."""

    def tags(old: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(spellings.get(tag, tag) for tag in old)

    loads, stores, updates = (
        {order: Recipe._make(map(tags, recipe)) for order, recipe in table.items()}
        for table in (scheme.loads, scheme.stores, scheme.updates)
    )
    fences = {kind: tags(old) for kind, old in scheme.fences.items()}
    return scheme._replace(fences=fences, loads=loads, stores=stores, updates=updates)


def mappings_of(model: Model) -> list[str]:
    return list(MAPPINGS.get(family_of(model) or "", ()))


def check_mapping(model: Model, mapping: str) -> None:
    if mapping not in (known := mappings_of(model)):
        choice = f"it has {', '.join(known)}" if known else "only Power, AArch64 and RISC-V have a choice"
        raise InputError(f"error: the model {model.name} has no mapping {mapping}; {choice}")

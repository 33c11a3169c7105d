"""How programs are compiled for a model: by its architecture's record, adjusted to what the model names."""

from functools import lru_cache

from axiomatic.cat.model import Model
from axiomatic.support.errors import InputError
from axiomatic.targets.architectures import AARCH64, ARM, ASSEMBLIES, CAUSAL, LINUX, NEUTRAL, Architecture, C
from axiomatic.targets.profiles import profile_of
from axiomatic.targets.recognition import named_by, seems_sequential
from axiomatic.targets.schemes import Recipe, Scheme


@lru_cache(maxsize=256)
def architecture_of(model: Model) -> Architecture:
    profile = profile_of(model)
    architecture = profile.architecture
    scheme = architecture.mappings[model.mapping] if model.mapping else architecture.scheme
    native = architecture.native
    if architecture is C:  # It also runs the code, and has the fences, of any architecture that it names.
        for other in named_by(model.whole):
            scheme = scheme._replace(fences=other.scheme.fences | scheme.fences)
            native += other.native
    elif architecture is CAUSAL and not profile.machine:  # No explorer then has to understand other assembly.
        native = tuple(language for language in ASSEMBLIES if language not in CAUSAL.hosts)
    elif architecture is AARCH64 and ARM in named_by(model.whole):
        native += ARM.native
    elif architecture is LINUX:
        scheme = _respelled(scheme, {annotation.lower(): annotation for annotation in model.annotations})
    return architecture._replace(scheme=scheme, native=native)


def is_neutral(model: Model) -> bool:
    """Whether it sees every program as it is written."""
    return profile_of(model).architecture is NEUTRAL


@lru_cache(maxsize=256)
def needs_no_fences(model: Model) -> bool:
    model = model.unsplit or model
    return profile_of(model.whole).sequential or (is_neutral(model) and seems_sequential(model.whole))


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
    return list(profile_of(model).architecture.mappings)


def check_mapping(model: Model, mapping: str) -> None:
    if mapping not in (known := mappings_of(model)):
        choice = f"it has {', '.join(known)}" if known else "only Power, AArch64 and RISC-V have a choice"
        raise InputError(f"error: the model {model.name} has no mapping {mapping}; {choice}")

"""herd7's variants that ask for more than an application-level machine, or change what its events are."""

from collections.abc import Iterable

TRANSLATION, TAGS = "translation tables", "memory tags"
FETCH = "instruction fetch and self-modifying code"
_UNMODELLED = {
    **dict.fromkeys(("vmsa", "kvm", "pte2"), TRANSLATION),
    **dict.fromkeys(("memtag", "mte", "tagmem"), TAGS),
    **dict.fromkeys(("ifetch", "self"), FETCH),
    **dict.fromkeys(("pauth1", "pauth2"), "authenticated pointers"),
    "morello": "capabilities",
    "shadowstack": "guarded control stacks",
    **dict.fromkeys(("normw", "splittedrmw", "specialx0", "amox0", "x0"), "other events for updates"),
    **dict.fromkeys(("notweakpredicated", "notweakpred"), "other dependencies for selections"),
    "acqrelasfence": "fences in place of annotations",
    "lrscdiffok": "exclusive pairs with two addresses",
    "cutoff": "the final states of executions that are cut",
    "oota": "executions with unsolved values",
}


def refusal_of(variants: Iterable[str]) -> str | None:
    for variant in sorted(variants):
        if feature := _UNMODELLED.get(variant.lower()):
            return f"the variant {variant}: {feature} are not supported"
    return None

"""herd7's variants that ask for more than an application-level machine."""

from collections.abc import Iterable

_UNMODELLED = {
    **dict.fromkeys(("vmsa", "kvm", "pte2"), "translation tables"),
    **dict.fromkeys(("memtag", "mte", "tagmem"), "memory tags"),
    **dict.fromkeys(("ifetch", "self"), "instruction fetch and self-modifying code"),
    **dict.fromkeys(("pauth1", "pauth2"), "authenticated pointers"),
    "morello": "capabilities",
    "shadowstack": "guarded control stacks",
}


def refusal_of(variants: Iterable[str]) -> str | None:
    for variant in sorted(variants):
        if feature := _UNMODELLED.get(variant.lower()):
            return f"the variant {variant}: {feature} are not supported"
    return None

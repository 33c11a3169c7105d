"""Finds the fences, memory orders and annotations of compiled code that no axiom can see."""

from collections.abc import Iterator

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.targets.architectures import HOMES
from axiomatic.targets.families import architecture_of, needs_no_fences

# These order no access under any model.
_IDLE = frozenset({"RLX", "CON", "Fence.i", "'barrier", "'once", "'ONCE"})


def unseen(code: ops.Code, language: str, model: Model) -> Iterator[tuple[int, str]]:
    """The site of each, and what to say of it."""
    if needs_no_fences(model):
        return
    architecture = architecture_of(model)
    seen = sets_used(model.whole) | _IDLE | architecture.scheme.implied
    ordering = architecture.ordering | HOMES[language].ordering
    hint = (
        "; --mapping names another" if architecture.mappings and language not in architecture.native else ""
    )
    for op in code.ops:
        if not isinstance(op, ops.Load | ops.Store | ops.StoreConditional | ops.Update | ops.Effect):
            continue
        if "F" in op.tags:
            what, lost = "fence", op.tags - {"F"} if op.tags.isdisjoint(seen) else frozenset()
        else:
            tags = (
                op.tags.union(op.failure_tags, op.write_tags or ()) if isinstance(op, ops.Update) else op.tags
            )
            what, lost = "access's order", frozenset(t for t in tags - seen if t in ordering or t[0] == "'")
        if lost:
            name = ORDER_NAMES.get(min(lost), min(lost))
            yield op.site, f"no axiom of {model.name} can see this {what} ({name}){hint}"

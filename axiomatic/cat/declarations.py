"""The statements of a bell file: `enum`, `instructions` and `default`."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, product
from typing import Any

from axiomatic.cat import bell, values
from axiomatic.cat.expressions import Expressions, Names
from axiomatic.cat.values import CatError, Members, Tag
from axiomatic.support.errors import SourceError


def _tags(value: Any) -> tuple[str, ...]:
    """Of a tag, or of a set of tags."""
    tags = value.items if isinstance(value, Members) else (value,)
    if not all(isinstance(tag, Tag) for tag in tags):
        raise CatError("expected tags")
    return tuple(tag.name for tag in tags)


class Declarations:
    def __init__(self) -> None:
        self.instructions: dict[str, tuple[tuple[tuple[str, ...], ...], ...]] = {}
        self.defaults: dict[str, frozenset[str]] = {}
        self.enums: dict[str, tuple[str, ...]] = {}

    def enum(self, name: str, tags: Sequence[Tag]) -> Names:
        """What it defines. As in herd7, three enums are known by their names."""
        self.enums[name] = tuple(tag.name for tag in tags)
        defined = {name: values.members(list(tags))}
        for tag in tags:
            members = values.of_node(bell.region(tag.name)) if name == "regions" else values.tagged(tag)
            defined[tag.name[1].upper() + tag.name[2:]] = members
            if name in ("scopes", "levels"):
                defined[tag.name[1:]] = values.scope(tag)
        if name == "levels":
            defined["next-level"] = values.of_node(bell.same_number(bell.LEVEL, bell.PARENT))
        return defined

    def allow(self, kind: str, positions: Sequence[Any]) -> None:
        self.instructions[kind] = (*self.instructions.get(kind, ()), tuple(map(_tags, positions)))

    def default(self, kind: str, positions: Sequence[Any]) -> None:
        self.defaults[kind] = frozenset(chain(*map(_tags, positions)))

    def bell(self, expressions: Expressions, names: Names) -> bell.Bell:
        """The functions `wider` and `narrower` order the scopes, and need not have a clause for each."""
        wider: dict[str, str] = {}
        for scope, name in product(self.enums.get("scopes", ()), ("narrower", "wider")):
            with suppress(CatError, SourceError):
                for other in _tags(expressions.call(names.get(name), Tag(scope))):
                    wider |= {scope: other} if name == "wider" else {other: scope}
        return bell.Bell(self.instructions, self.defaults, self.enums, wider)

"""herd7's .def files, which define the kernel's API in terms of a few primitives."""

from collections.abc import Iterable, Mapping
from typing import Any

from axiomatic.frontends.c.syntax import GRAMMAR, Macro
from axiomatic.frontends.structured.expressions import check_arity
from axiomatic.frontends.structured.syntax import Block, Call, Expression, Name
from axiomatic.support.errors import Source
from axiomatic.support.limits import MAX_DEPTH
from axiomatic.support.parsing import ParseError


class Macros:
    """The definitions of one file. It hashes by identity, which makes it a cheap key for caches."""

    __slots__ = ("definitions", "file", "lkmmv2")

    def __init__(self, file: str, definitions: Iterable[Macro], lkmmv2: bool) -> None:
        self.file = file
        self.definitions = {macro.name: macro for macro in definitions}
        self.lkmmv2 = lkmmv2


def expand(macro: Macro, call: Call) -> Expression | Block:
    """The macro's body, with its arguments in place and all the rest positioned at the call."""
    check_arity(call, len(macro.parameters))
    arguments = dict(zip(macro.parameters, call.arguments, strict=True))
    body: Expression | Block = _substitute(macro.body, arguments, call.at, 0)
    return body


def load(source: Source, lkmmv2: bool = False) -> Macros:
    """Under `lkmmv2` an update keeps its annotation, and the model supplies the fences that it implies."""
    try:
        return Macros(source.file, GRAMMAR.parse(source.text, "macros"), lkmmv2)
    except ParseError as error:
        raise error.within(source) from None


def _substitute(part: Any, arguments: Mapping[str, Expression], at: int, depth: int) -> Any:
    if isinstance(part, Name) and part.name in arguments:
        return arguments[part.name]
    if depth > MAX_DEPTH:
        raise ParseError(at, f"this macro is nested more than {MAX_DEPTH} deep")
    if type(part) is tuple:
        return tuple([_substitute(item, arguments, at, depth + 1) for item in part])
    if not hasattr(part, "at"):
        return part
    fields = [
        _substitute(item, arguments, at, depth + 1) if isinstance(item, tuple) else item for item in part
    ]
    fields[part._fields.index("at")] = at
    return part._make(fields)

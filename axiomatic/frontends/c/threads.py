"""Finds the thread functions of a C litmus test."""

import re
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from axiomatic.frontends.c.function import Arrays, Function, compile_function
from axiomatic.frontends.c.kernel import SRCU_COOKIE
from axiomatic.frontends.c.macros import Macros
from axiomatic.frontends.c.outline import outline
from axiomatic.frontends.c.structs import DEFINITION, Layouts
from axiomatic.frontends.structured.types import initially
from axiomatic.program.expressions import Address, Register, Value
from axiomatic.program.program import Thread, Variable
from axiomatic.support.errors import Sites, Source, SourceError
from axiomatic.support.limits import MAX_STEPS, MAX_THREADS
from axiomatic.support.parsing import ParseError

_HEAD = re.compile(r"[\s;]*(?:(?:static\s+)?void\b[\s*]*)?P([0-9]{1,9})\s*(?=\()")
# klitmus copies such a block into its module. The primitives that we know need no header.
_BLOCK = re.compile(r"[\s;]*+\{(.*)\}", re.DOTALL)
_NO_INCLUDE = re.compile(
    r"(?:(?<=\{)|^)[^\S\n]*+(?!#[ \t]*include[ \t]*[<\"][^\n>\"]+[>\"][^\S\n]*$)(\S)", re.MULTILINE
)


class CThreads(NamedTuple):
    threads: tuple[Thread, ...]
    variables: dict[str, Variable]  # Those that parameters name, and locals whose address is taken.
    functions: tuple[tuple[int, Function], ...]  # With the offsets that their own count from.


def parse_threads(
    source: Source,
    start: int,
    macros: Macros | None,
    arrays: Arrays,
    initial: Mapping[int, Iterable[tuple[Register, Value]]],
    layouts: Layouts = frozenset(),
    extends: bool = False,
) -> CThreads:
    """Reads from `start` on. The initial state declares `arrays`, and sets `initial` variables."""
    found: dict[int, tuple[Thread, tuple[int, Function]]] = {}
    variables: dict[str, Variable] = {}
    steps = 0
    for number, offset, text in _functions(source, start):
        name = f"P{number}"
        if number in found or number >= MAX_THREADS:
            problem = (
                "is defined twice" if number in found else f"is past the limit of {MAX_THREADS:,} threads"
            )
            raise SourceError(source.span(offset), f"{name} {problem}")
        try:
            function = compile_function(text, macros, arrays, layouts, extends)
        except ParseError as error:
            raise error.within(source, offset) from None
        if (steps := steps + function.steps) > MAX_STEPS:
            raise SourceError(source.span(offset), f"the program expands to more than {MAX_STEPS:,} terms")
        registers = dict(initial.get(number, ()))
        for local in registers.keys() & function.variables.keys():
            registers[local] = initially(registers[local], function.variables[local].type)
        for unset, (at, message) in function.unset.items():
            if unset not in registers:
                raise SourceError(source.span(offset + at), message)
        variables.update(dict.fromkeys(function.parameters, Variable()))
        # What differs between threads is in registers, so that they can share their code.
        if function.uses_srcu:
            registers[SRCU_COOKIE] = 307 * (number + 1)
        for local, length in function.in_memory:
            cells = (registers.get(local, 0),) if length is None else (0,) * length
            variables[f"{name}.{local}"] = Variable(cells, array=length is not None)
            registers[f"&{local}"] = Address(f"{name}.{local}")
        thread = Thread(name, function.code, tuple(registers.items()), Sites(source, function.sites, offset))
        found[number] = thread, (offset, function)
    missing = next(number for number in range(len(found) + 1) if number not in found)
    if missing < len(found) or not found:
        raise SourceError(
            source.span(start), f"there is no function P{missing}: threads are P0, P1 and so on"
        )
    threads, functions = zip(*(found[number] for number in range(len(found))), strict=True)
    return CThreads(threads, variables, functions)


def _functions(source: Source, start: int) -> Iterator[tuple[int, int, str]]:
    """Each function's number, and the offset and the text of what follows its name."""
    try:
        text, ends = outline(source.text, start)
    except ParseError as error:
        raise error.within(source) from None
    position = 0
    for stop in [*ends, None]:
        head = _HEAD.match(text, position)
        if not head and stop and DEFINITION.fullmatch(text[position:stop].lstrip("; \t\r\n\f\v")):
            position = stop
            continue
        if not head and stop and (block := _BLOCK.fullmatch(text, position, stop)):
            if other := _NO_INCLUDE.search(text, *block.span(1)):
                message = "a block outside the functions may hold only #include lines"
                raise SourceError(source.span(start + other.start(1)), message)
            position = stop
            continue
        if head is None or stop is None:
            rest = text[position:].lstrip("; \t\r\n\f\v")
            if not rest:
                return
            message = (
                "this function has no body" if head else "expected a function such as P0(int *x) { ... }"
            )
            raise SourceError(source.span(start + len(text) - len(rest)), message)
        yield int(head[1]), start + head.end(), text[head.end() : stop]
        position = stop

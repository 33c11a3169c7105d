"""The header lines of a litmus test that speak of persistent memory."""

import re

from axiomatic.frontends.assembly.instructions import InstructionSet
from axiomatic.frontends.litmus.conditions import conditions
from axiomatic.frontends.litmus.state import Types
from axiomatic.program.expressions import Address, Apply, Expr, evaluate, registers_of
from axiomatic.program.program import Program, Property
from axiomatic.support.clock import tick
from axiomatic.support.errors import SourceError
from axiomatic.support.parsing import ParseError

_LINE = re.compile(r"^[ \t]*(CacheLine|Volatile|NeverCrashed|Recover)[ \t]*=[ \t]*(.*)", re.MULTILINE)
_WORD = re.compile(r"[^\s,]+")
_EXISTS = "exists "


def declare(program: Program, header: str, architecture: InstructionSet | None, types: Types) -> Program:
    """`header` is the text of the test up to its initial state."""
    recovery = None
    for line in _LINE.finditer(header):
        tick()
        key, text, start = line[1], line[2].rstrip(), line.start(2)
        try:
            if program.language not in ("X86", "X86_64"):
                raise ParseError(0, f"{key} applies only to x86 tests")
            if key == "NeverCrashed":
                claim = _claim(program, text, architecture, types)
                program = program._replace(crash_claims=(*program.crash_claims, claim))
            elif key == "Volatile":
                names = {cell.name for cell in _cells(program, text)}
                program = program._replace(volatile=program.volatile | names)
            elif key == "CacheLine":
                cells = _cells(program, text)
                if clash := next((cell for cell in cells if len(program.line(cell)) > 1), None):
                    raise ParseError(0, f"{program.spell(clash)} is already in a cache line")
                program = program._replace(lines=(*program.lines, cells))
            elif len(program.threads) < 2 or text != program.threads[-1].name:
                raise ParseError(0, "the recovery thread must be the last of two or more")
            else:
                recovery = start
            if any(cell.name in program.volatile for cells in program.lines for cell in cells):
                raise ParseError(0, "a cache line can be declared only in persistent memory")
        except ParseError as error:
            raise error.within(program.source, start) from None
    return program if recovery is None else _with_recovery(program, recovery)


def _cells(program: Program, text: str) -> tuple[Address, ...]:
    known = {program.spell(cell): [cell] for cell in program.cells()}
    known |= {name: program.cells(name) for name in program.variables}
    cells: list[Address] = []
    for word in _WORD.finditer(text):
        if word[0] not in known:
            raise ParseError(word.start(), f"{word[0]} is not a location of this test")
        cells += known[word[0]]
    return tuple(dict.fromkeys(cells))


def _claim(program: Program, text: str, architecture: InstructionSet | None, types: Types) -> Property:
    try:
        asked = conditions(architecture, _EXISTS + text, types)
    except ParseError as error:
        raise ParseError(max(0, error.offset - len(_EXISTS)), error.message) from None
    for thread, name, at, _ in asked.mentions:
        if thread is not None or name not in program.variables:
            raise ParseError(at - len(_EXISTS), f"{name} is not a location of this test")

    def over_cells(expression: Expr) -> Expr:
        if isinstance(expression, Apply):
            return Apply(expression.operator, tuple(map(over_cells, expression.operands)))
        if not isinstance(expression, str):
            return expression
        _, cell, bits, signed, *_ = asked.observables[expression]
        return Apply("signed" if signed else "unsigned", (program.spell(evaluate(cell, {})), bits))

    return Property("never", over_cells(asked.property.condition), asked.property.text)


def _with_recovery(program: Program, at: int) -> Program:
    """The last thread becomes a program of its own. A condition that names its registers goes with it."""
    last = len(program.threads) - 1
    named = {*registers_of(program.properties[0].condition), *registers_of(program.filter)}
    owners = {program.observables[name].thread for name in named} - {None}
    if last in owners and len(owners) > 1:
        message = "a condition cannot mix the recovery thread's registers with those of other threads"
        raise SourceError(program.source.span(at), message)

    def part(threads: range, asked: bool) -> Program:
        observables = {
            name: seen if seen.thread is None else seen._replace(thread=threads.index(seen.thread))
            for name, seen in program.observables.items()
            if seen.thread is None or seen.thread in threads
        }
        return program._replace(
            threads=program.threads[threads.start : threads.stop],
            observables=observables,
            shown=tuple(name for name in program.shown if name in observables),
            properties=program.properties if asked else (),
            filter=program.filter if asked else 1,
        )

    return part(range(last), last not in owners)._replace(
        recovery=part(range(last, last + 1), last in owners)
    )

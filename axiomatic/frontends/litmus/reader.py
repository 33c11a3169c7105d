"""Puts the sections of a litmus test together into a program."""

import re
from collections.abc import Iterable, Sequence, Set
from functools import cache
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, TypeAlias

from axiomatic.frontends.assembly.assembler import Assembled, CellError, assemble
from axiomatic.frontends.assembly.instructions import CODE, InstructionSet
from axiomatic.frontends.litmus.conditions import Conditions, conditions
from axiomatic.frontends.litmus.sections import Section, Sections, settings_of, split
from axiomatic.frontends.litmus.state import State, initial_state
from axiomatic.frontends.litmus.table import Column, columns
from axiomatic.program.program import NO_CELLS, Observable, Program, Thread, Variable
from axiomatic.program.variants import TRANSLATION, refusal_of
from axiomatic.support.errors import Sites, Source, SourceError
from axiomatic.support.parsing import ParseError
from axiomatic.targets.architectures import ASSEMBLIES, HOMES

if TYPE_CHECKING:
    from axiomatic.frontends.c.macros import Macros

_DEFINES_A_STRUCT = re.compile(r"struct\s+\w+\s*[{/]")
_WORD = Variable(stride=4)
_PERSISTENCY = ("CacheLine", "Volatile", "NeverCrashed", "Recover")  # Keys of header lines.

# The threads, the locations that they name, and the registers that each of them uses.
_Threads: TypeAlias = tuple[list[Thread], dict[str, Variable], Sequence[Set[str]]]


def parse(source: Source, macros: "Macros | None" = None) -> Program:
    """Reads a litmus test. `macros` are those of a .def file, for C tests."""
    try:
        sections = split(source.text)
    except ParseError as error:
        raise error.within(source) from None
    try:
        return _program(source, sections, macros)
    except SourceError as error:
        from axiomatic.frontends.litmus.system import beyond_applications

        if sections.architecture.text.upper() == "C" or "not supported" in error.message:
            raise
        raise better.within(source) if (better := beyond_applications(sections)) else error from None


def _program(source: Source, sections: Sections, macros: "Macros | None") -> Program:
    used: Sequence[Set[str]]
    start = 0  # Of the section that a ParseError counts from.
    try:
        start, word = sections.architecture
        architecture = instruction_set(word)
        start, structs = 0, None
        variants, unroll = _settings(source.text, sections)
        if architecture is None and _DEFINES_A_STRUCT.search(source.text):
            from axiomatic.frontends.litmus.structs import Structs

            structs = Structs(source, sections)
        start, text = sections.state
        state = initial_state(architecture, structs.rest_of_state if structs else text)
        if architecture is None:
            from axiomatic.frontends.litmus import functions

            found, state = functions.read(source, sections.threads.start, state, macros, structs)
            threads, variables = list(found.threads), dict(found.variables)
            used = [function.locals for _, function in found.functions]
        else:
            threads, variables, used = _table(source, sections.threads, state, architecture)
        for name in state.variables:
            if name.startswith("pte_") and architecture and name[4:] in state.variables:
                raise ParseError(text.find(name), f"{name}: {TRANSLATION} are not supported")
            if name.startswith(CODE) and name not in variables:
                thread, _, label = name.split('"')[1].partition(":")
                raise ParseError(max(0, text.find(f":{label}")), f"{thread} has no label {label}")
        last, at = state.last_thread
        if last >= len(threads):
            raise ParseError(at, f"there is no thread P{last}")
        placement = None
        if sections.placement:
            from axiomatic.frontends.assembly import lisa

            start, placement = 0, lisa.placement(sections.placement.text, sections.placement.start)
        start, text = sections.ending
        asked = conditions(architecture, text, state.types)
        asked = structs.asked(asked) if structs else asked
    except ParseError as error:
        raise error.within(source, start) from None
    variables.update(state.variables)
    program = Program(
        sections.name,
        architecture.language if architecture else "C",
        source,
        tuple(threads),
        variables,
        asked.observables,
        asked.shown,
        (asked.property,),
        asked.filter,
        placement=placement,
        variants=variants,
        unroll=unroll,
    )
    program = _check_names(program, asked, used, start)
    if architecture is None and (warnings := functions.check_names(source, found, state, asked, start)):
        program = program._replace(warnings=(*program.warnings, *warnings))
    header = source.text[: sections.state.start]
    if any(key in header for key in _PERSISTENCY):
        from axiomatic.frontends.litmus.persistency import declare

        return declare(program, header, architecture, state.types)
    return program


def _settings(text: str, sections: Sections) -> tuple[tuple[str, ...], int | None]:
    """What the lines Variant= and Unroll= say."""
    if not (settings := settings_of(text, sections)):
        return (), None
    at, listed = settings.get("variant", (0, ""))
    variants = tuple(listed.lower().replace(",", " ").split())
    if reason := refusal_of(variants):
        raise ParseError(at, reason)
    at, bound = settings.get("unroll", (0, None))
    if bound is not None and not re.fullmatch(r"[0-9]{1,6}\s*", bound):
        raise ParseError(at, "expected how often a loop may repeat, as a whole number")
    return variants, None if bound is None else int(bound)


@cache
def instruction_set(word: str) -> InstructionSet | None:
    """The front end for a test that begins with this word, imported when it is needed. None is for C."""
    if word.upper() == "C":
        return None
    language = next((name for name in ASSEMBLIES if name.upper() == word.upper()), None)
    if language is None:
        raise ParseError(0, f"the architecture {word} is not supported; expected C, {', '.join(ASSEMBLIES)}")
    module = import_module(f"axiomatic.frontends.assembly.{HOMES[language].name.lower()}")
    found: InstructionSet = getattr(module, word.upper())
    return found


def _table(source: Source, section: Section, state: State, architecture: InstructionSet) -> _Threads:
    try:
        table = columns(section.text)
    except ParseError as error:
        raise error.within(source, section.start) from None
    threads: list[Thread] = []
    variables: dict[str, Variable] = {}
    used: list[Set[str]] = []
    for index, ((code, registers, locations), offsets) in enumerate(
        _assembled(source, section, state, table, architecture)
    ):
        initial = state.registers.get(index, ())
        if state.symbolic:
            initial += tuple((name, value) for name, value in state.symbolic if name in registers)
        threads.append(Thread(f"P{index}", code, initial, Sites(source, offsets, section.start)))
        used.append(registers)
        for name in locations:
            variables[name] = NO_CELLS if name.startswith(CODE) else _WORD
    return threads, variables, used


def _assembled(
    source: Source, section: Section, state: State, table: list[tuple[str, ...]], architecture: InstructionSet
) -> list[tuple[Assembled, Iterable[int]]]:
    """Each thread's code, with the offsets of its sites."""
    threads: list[tuple[Assembled, Iterable[int]]] = []
    places = [Column(section.text, index) for index in range(len(table))]
    given = [name for name in state.variables if name.startswith(CODE)]
    within = places  # The columns through which a site counts.
    try:
        for column, cells in zip(places, table, strict=True):
            within = [column]
            if alone := assemble(architecture, cells):
                threads.append((alone, column))
        if len(threads) == len(table) and not given:
            return threads
        from axiomatic.frontends.assembly.linker import Linker

        within = places
        linker = Linker(architecture, table, given)
        return [(linker.thread(index), tuple(chain(*places))) for index in range(len(table))]
    except CellError as error:
        at, _ = [cell for column in within for cell in column.cells][error.site]
        raise error.within(source, section.start + at) from None


def _check_names(program: Program, asked: Conditions, used: Sequence[Set[str]], start: int) -> Program:
    """A misspelt name must not turn into the verdict Never."""
    variables, observables, warnings = {}, {}, []
    for thread, name, at, required in asked.mentions:
        real = False
        if thread is None:
            if name in program.variables:
                continue
            fault = f"{name} is not a location of this test"
            variables[name] = Variable()
        elif thread >= len(used):
            fault = f"there is no thread P{thread}"
            observables[f"{thread}:{name}"] = Observable(0, 0)
        elif name in used[thread] or name in dict(program.threads[thread].registers):
            continue
        elif program.language == "C":
            fault = f"P{thread} has no variable {name}"
        else:
            fault, real = f"P{thread} does not use {name}", name[0] != "%"
        span = program.source.span(start + at)
        if required and not real:
            raise SourceError(span, fault)
        warnings.append(f"{span}: warning: {fault}; it reads 0")
    if not warnings:
        return program
    return program._replace(
        variables={**program.variables, **variables},
        observables={**program.observables, **observables},
        warnings=tuple(warnings),
    )

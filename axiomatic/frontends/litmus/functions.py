"""Joins the functions of a C test to its initial state and its conditions."""

from typing import TYPE_CHECKING

from axiomatic.frontends.c.locations import location_types
from axiomatic.frontends.c.macros import Macros
from axiomatic.frontends.c.threads import CThreads, parse_threads
from axiomatic.frontends.c.variables import REGISTER_NAME
from axiomatic.frontends.litmus import datatypes
from axiomatic.frontends.litmus.conditions import Conditions
from axiomatic.frontends.litmus.state import Key, State
from axiomatic.frontends.structured.places import Local
from axiomatic.frontends.structured.types import BEYOND_64_BITS, INT, WORD, Type, initially, integer
from axiomatic.program.program import Variable
from axiomatic.support.errors import Source, SourceError, suggest
from axiomatic.support.parsing import ParseError

if TYPE_CHECKING:
    from axiomatic.frontends.litmus.structs import Structs


def read(
    source: Source, start: int, state: State, macros: Macros | None, structs: "Structs | None"
) -> tuple[CThreads, State]:
    """The functions, and the state with the types that only they give."""
    declared = {
        name: WORD if type.opaque else integer(type.bits, type.signed)
        for (thread, name), type in state.declared.items()
        if thread is None
    }
    arrays = frozenset((name, type) for name, type in declared.items() if state.variables[name].array)
    layouts = frozenset(structs.layouts.items() if structs else ())
    found = parse_threads(source, start, macros, arrays, state.registers, layouts)
    if structs:
        found, state = structs.folded(found, state)
    variables = {**found.variables, **state.variables}
    used = location_types(source, found, variables, declared, structs.instances if structs else {})
    if any(len(types) > 1 for types in used.values()):
        found = parse_threads(source, start, macros, arrays, state.registers, layouts, extends=True)
    given: dict[Key, Type] = {(None, name): types[0] for name, types in used.items()}
    for n, (_, function) in enumerate(found.functions):
        given |= {(n, name): v.type for name, v in function.variables.items() if isinstance(v, Local)}
    for key, at in state.large.items():
        if given.get(key, INT).bits > 64:
            raise ParseError(at, BEYOND_64_BITS)
    types = state.types.union(
        (key, datatypes.Type(type.bits, type.low < 0, short=type.bits > 64))
        for key, type in given.items()
        if type != INT and type.kind != "word" and key not in state.declared
    )
    variables = {name: _as(used[name][0], v) if name in used else v for name, v in state.variables.items()}
    return found, state._replace(types=types, variables=variables)


def _as(type: Type, variable: Variable) -> Variable:
    if not any(variable.initial):
        return variable
    return variable._replace(initial=tuple(initially(value, type) for value in variable.initial))


def check_names(source: Source, found: CThreads, state: State, asked: Conditions, start: int) -> list[str]:
    """Refuses the assignments to undeclared names that must be mistakes. Gives warnings."""
    named = {(mention.thread, mention.name): mention.at for mention in asked.mentions}
    warnings = []
    for n, (offset, function) in enumerate(found.functions):
        declared = [name for name in function.variables if name not in function.undeclared]
        initial = dict(state.registers.get(n, ()))
        for name, at in function.undeclared.items():
            if name in initial or (n, name) in named or REGISTER_NAME.fullmatch(name):
                continue
            if name in found.variables or name in state.variables:
                message = f"the location {name} is not a parameter of P{n}"
                raise SourceError(source.span(offset + at), message)
            hint = suggest(name, [*declared, *function.parameters])
            if name not in function.used and (declared or hint):
                raise SourceError(source.span(offset + at), f"'{name}' is neither declared nor used{hint}")
        for name in declared:
            if f"{name}.2" in function.variables and (n, name) in named:
                span = source.span(start + named[n, name])
                warnings.append(f"{span}: warning: P{n} has several variables {name}; this is the outermost")
    return warnings

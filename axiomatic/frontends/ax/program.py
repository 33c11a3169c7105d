"""Assembles an .ax file's declarations, threads and properties into a program."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence

from axiomatic.frontends.ax import syntax
from axiomatic.frontends.ax.builtins import BUILTINS
from axiomatic.frontends.ax.persistency import Crashed, cache_lines
from axiomatic.frontends.ax.properties import Instance, Properties, Pure
from axiomatic.frontends.ax.syntax import GRAMMAR, Claim, Constant, Function, Item, Template
from axiomatic.frontends.ax.threads import ThreadBody
from axiomatic.frontends.structured.places import Cell, SharedArray
from axiomatic.frontends.structured.statements import initialisers
from axiomatic.frontends.structured.syntax import Block, Declarator, Labelled, walk
from axiomatic.frontends.structured.types import LONG, Typed, wrap
from axiomatic.program.expressions import Address, Value, evaluate, registers_of, signed
from axiomatic.program.ops import Code, Op
from axiomatic.program.program import Program, Property, Quantifier, Thread, Variable
from axiomatic.support.errors import InputError, Sites, Source, suggest
from axiomatic.support.limits import MAX_CELLS, MAX_THREADS
from axiomatic.support.parsing import ParseError

_SPACE = re.compile(r"(?:\s|//[^\n]*|/\*.*?\*/)+", re.DOTALL)


def parse(source: Source, defines: Mapping[str, int]) -> Program:
    """`defines` overrides the values of consts."""
    try:
        return _assemble(source, GRAMMAR.parse(source.text), defines)
    except ParseError as error:
        raise error.within(source) from None


def _assemble(source: Source, items: Sequence[Item], defines: Mapping[str, int]) -> Program:
    scope = Pure({"true": Typed(1, LONG), "false": Typed(0, LONG)})
    _define_constants(scope, [item for item in items if isinstance(item, Constant)], defines, source.file)
    volatile = [d for item in items if isinstance(item, syntax.Volatile) for d in item.declarators]
    variables = _define_shared(scope, [item for item in items if isinstance(item, Declarator)] + volatile)
    threads, instances = _lower_threads(source, scope, items)

    observer = Properties(scope.names, variables, instances)
    claims = [item for item in items if isinstance(item, Claim)]
    properties, faults = _properties(source, observer, [claim for claim in claims if not claim.crashed])
    final = [claim.condition for claim in properties if claim.quantifier != "never"]
    if final:
        shown = {key for condition in final for key in registers_of(condition)}
    else:
        observer.observe_all()
        shown = {key for key, observable in observer.observables.items() if observable.label is None}
    used = shown.union(*(registers_of(claim.condition) for claim in properties + faults))
    observables = {key: observable for key, observable in observer.observables.items() if key in used}

    def position(key: str) -> tuple[int, str, int]:
        """As in herd7's states: locals by thread, then memory."""
        thread = observables[key].thread
        name, _, index = key.rstrip("]").partition("[")
        return len(threads) if thread is None else thread, name, int(index or 0)

    name = os.path.splitext(os.path.basename(source.file))[0]
    in_order = tuple(sorted(shown, key=position))
    lost = frozenset(declarator.name for declarator in volatile)
    after_crash = Crashed(scope.names, variables, ())
    lines = cache_lines(scope, [item for item in items if isinstance(item, syntax.CacheLine)], lost)
    memory = Program(name, "ax", source, (), variables, {}, lines=lines, volatile=lost)
    crash_claims, crash_faults = _properties(source, after_crash, [c for c in claims if c.crashed])
    recovery = _lower_recovery(source, scope, items)
    return memory._replace(
        threads=tuple(threads),
        observables=observables,
        shown=in_order,
        defines=tuple(defines.items()),
        properties=properties,
        property_faults=faults,
        crash_claims=crash_faults + crash_claims,
        recovery=memory._replace(threads=recovery) if recovery else None,
    )


def _properties(
    source: Source, observer: Properties, claims: Sequence[Claim]
) -> tuple[tuple[Property, ...], tuple[Property, ...]]:
    """The claims, and a further one against each error that evaluating them might make."""
    properties, faults = [], []
    for claim in claims:
        text = _SPACE.sub(" ", source.text[claim.condition.at : claim.end]).strip()
        properties.append(Property(claim.quantifier, observer.condition(claim), text))
        quantifier: Quantifier = "never" if claim.quantifier == "never" else "~exists"
        for when, at, fault in observer.faults:
            faults.append(Property(quantifier, when, fault.message, (source.span(at), fault)))
    return tuple(properties), tuple(faults)


def _lower_recovery(source: Source, scope: Pure, items: Sequence[Item]) -> tuple[Thread, ...]:
    blocks = [item.thread for item in items if isinstance(item, syntax.Recovery)]
    if len(blocks) > 1:
        raise ParseError(blocks[1].at, "there is already a recover block")
    functions = [item for item in items if isinstance(item, Function)]
    return tuple(_lower_threads(source, scope, [*functions, *blocks])[0]) if blocks else ()


def _define_constants(scope: Pure, constants: list[Constant], defines: Mapping[str, int], file: str) -> None:
    names = [constant.name for constant in constants]
    for name, value in defines.items():
        if name not in names:
            raise InputError(f"{file}: error: -D {name}: the program has no such const{suggest(name, names)}")
        if value != signed(value):
            raise InputError(f"{file}: error: -D {name}: the value does not fit in 64 bits")
    for constant in constants:
        given = defines.get(constant.name)
        fixed = scope.fixed(constant.value) if given is None else given
        scope.define(constant.name, Typed(fixed, LONG), constant.at)


def _define_shared(scope: Pure, declarators: list[Declarator]) -> dict[str, Variable]:
    # All names come first, so that an initial value can point to a later variable.
    shapes, cells = [], 0
    for declarator in declarators:
        type, length = scope.declared_type(declarator), scope.array_length(declarator, MAX_CELLS)
        start = Address(declarator.name)
        meaning = Cell(start, type) if length is None else SharedArray(start, type, length)
        scope.define(declarator.name, meaning, declarator.at)
        shapes.append((type, length))
        cells += length or 1
        if cells > MAX_CELLS:
            raise ParseError(declarator.at, f"a program can have at most {MAX_CELLS:,} shared cells")
    variables = {}
    for declarator, (type, length) in zip(declarators, shapes, strict=True):
        initial: tuple[Value, ...] = (0,) * (length or 1)
        if declarator.initial is not None:
            nodes = initialisers(declarator, length)
            distinct = {id(node): node for node in nodes}  # One value may fill the array.
            values = {key: evaluate(wrap(scope.fixed(node), type), {}) for key, node in distinct.items()}
            initial = tuple(values[id(node)] for node in nodes)
        variables[declarator.name] = Variable(initial, array=length is not None)
    return variables


def _lower_threads(source: Source, scope: Pure, items: Sequence[Item]) -> tuple[list[Thread], list[Instance]]:
    functions: dict[str, Function] = {}
    for item in items:
        if isinstance(item, Function):
            if item.name in functions or item.name in BUILTINS:
                raise ParseError(item.at, f"there is already a function '{item.name}'")
            functions[item.name] = item
    in_functions = [label for function in functions.values() for label in _labels(function.body)]
    names = dict(scope.names)
    threads: dict[str, Thread] = {}
    instances = []
    codes: dict[tuple[Op, ...], Code] = {}
    steps = 0
    for template in (item for item in items if isinstance(item, Template)):
        labels = _labels(template.body) + in_functions
        for name, argument in _instances(scope, template):
            if name in threads:
                raise ParseError(template.at, f"there is already a thread '{name}'")
            if len(threads) == MAX_THREADS:
                raise ParseError(template.at, f"a program can have at most {MAX_THREADS:,} threads")
            body = ThreadBody(names, functions)
            body.spend(steps + len(labels), template.at)
            if template.parameter is not None:
                body.define(template.parameter, Typed(argument, LONG), template.at)
            body.lower(template.body)
            steps = body.steps
            code = codes.setdefault(tuple(body.ops), Code(body.ops))
            callers = tuple(caller for _, caller in body.sites)
            threads[name] = Thread(name, code, (), Sites(source, body.offsets), callers)
            live = {label: label in body.labels for label in labels}
            instances.append(Instance(name, template.name, body.locals, live))
    if not threads:
        raise ParseError(len(source.text.rstrip()), "the program has no thread")
    return list(threads.values()), instances


def _labels(body: Block) -> list[str]:
    return [node.label for node in walk(body) if isinstance(node, Labelled)]


def _instances(scope: Pure, template: Template) -> Iterator[tuple[str, int]]:
    """The name and the argument of each of a template's threads."""
    if template.range is None:
        yield template.name, 0
    else:
        low, high = map(scope.constant, template.range)
        yield from ((f"{template.name}{argument}", argument) for argument in range(low, high + 1))

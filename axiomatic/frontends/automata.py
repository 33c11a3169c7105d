"""Trencher's thread automata; see docs/automata.md."""

import os
from collections.abc import Hashable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from lark import Token

from axiomatic.frontends.numerals import integer
from axiomatic.frontends.structured.emitter import Emitter, negate
from axiomatic.frontends.structured.syntax import offset
from axiomatic.program.expressions import Apply, Expr, apply, signed
from axiomatic.program.ops import Assign, Assume, Choose, Code, Effect, Label, Load, Op, Statement, Store
from axiomatic.program.program import Observable, Program, Thread
from axiomatic.support.errors import Sites, Source
from axiomatic.support.limits import MAX_DEPTH, MAX_THREADS
from axiomatic.support.parsing import Grammar, ParseError

# The user's names can be anything without a space, so ours have one.
_CHOICE, _END = "$ choice", "$ end"
_EFFECTS = {"mfence": {"F", "MFENCE"}, "lock": {"LOCK"}, "unlock": {"UNLOCK"}}


class _Term(NamedTuple):
    expr: Expr
    depth: int = 0


class _Transition(NamedTuple):
    source: str
    target: str
    instruction: str
    operands: tuple[Any, ...]
    at: int


class _Automaton(NamedTuple):
    name: str
    initial: str
    outgoing: dict[str, list[_Transition]]
    at: int


class _Builder:
    start = list

    def thread(self, parts: list[Any]) -> _Automaton:
        name, initial = parts[0], [part for part in parts[1:] if isinstance(part, Token)]
        if len(initial) != 1:
            at = offset(initial[1] if initial else name)
            raise ParseError(at, f"thread {name} needs exactly one 'initial' state")
        outgoing: dict[str, list[_Transition]] = {}
        for part in parts:
            if isinstance(part, _Transition):
                outgoing.setdefault(part.source, []).append(part)
        return _Automaton(name.value, initial[0].value, outgoing, offset(name))

    def transition(self, parts: list[Any]) -> _Transition:
        keyword, source, target, (instruction, *operands) = parts
        return _Transition(source.value, target.value, instruction, tuple(operands), offset(keyword))

    def instruction(self, parts: list[Token | _Term]) -> list[Expr]:
        return [part.expr if isinstance(part, _Term) else part.value for part in parts]

    def number(self, parts: list[Token]) -> _Term:
        return _Term(signed(integer(parts[0].value, offset(parts[0]))))

    def register(self, parts: list[Token]) -> _Term:
        return _Term(parts[0].value)

    def expression(self, parts: list[Any]) -> _Term:
        operator, operands = parts[0].value, parts[1:]
        depth = 1 + max(operand.depth for operand in operands)
        if depth > MAX_DEPTH:
            raise ParseError(offset(parts[0]), f"this is nested more than {MAX_DEPTH} deep")
        if operator.startswith(">"):
            operator, operands = operator.replace(">", "<"), operands[::-1]
        return _Term(apply(operator, *(operand.expr for operand in operands)), depth)


_GRAMMAR = Grammar("automata", transformer=_Builder())


def parse(source: Source) -> Program:
    threads: dict[str, Thread] = {}
    try:
        for automaton in _GRAMMAR.parse(source.text):
            if automaton.name in threads:
                raise ParseError(automaton.at, f"there is already a thread '{automaton.name}'")
            if len(threads) == MAX_THREADS:
                raise ParseError(automaton.at, f"a program can have at most {MAX_THREADS:,} threads")
            code = _lower(automaton)
            threads[automaton.name] = Thread(automaton.name, Code(code.ops), (), Sites(source, code.offsets))
        if not threads:
            raise ParseError(len(source.text.rstrip()), "the program has no thread")
    except ParseError as error:
        raise error.within(source) from None
    name = os.path.splitext(os.path.basename(source.file))[0]
    in_order = tuple(threads.values())
    observables = dict(_observables(in_order))
    return Program(name, "automata", source, in_order, {}, observables, tuple(observables))


def states(source: Source) -> dict[int, list[int]]:
    """The offsets of the transitions out of each state, by the first of them. The source must parse."""
    groups = (group for automaton in _GRAMMAR.parse(source.text) for group in automaton.outgoing.values())
    return {group[0].at: [transition.at for transition in group] for group in groups}


def _observables(threads: Sequence[Thread]) -> Iterator[tuple[str, Observable]]:
    """The registers that are assigned, and the constant addresses that are written."""
    addresses = set()
    for index, thread in enumerate(threads):
        ops = thread.code.ops
        for register in sorted({op.target for op in ops if isinstance(op, Assign | Load)}):
            yield f"{thread.name}.{register}", Observable(index, register)
        addresses |= {op.address for op in ops if isinstance(op, Store) and isinstance(op.address, int)}
    for address in sorted(addresses):
        yield f"[{address}]", Observable(None, address)


def _lower(automaton: _Automaton) -> Emitter:
    code = Emitter()
    for state in _reverse_postorder(automaton.initial, automaton.outgoing):
        code.land(state)
        transitions = automaton.outgoing.get(state)
        if not transitions:
            code.jump(1, _END, automaton.at)
            continue
        first, *others = transitions
        code.emit(Statement(code.site(first.at)))
        if len(others) == 1 and _complementary(first, others[0]):
            code.jump(first.operands[0], first.target, first.at)
            code.jump(1, others[0].target, others[0].at)
            continue
        if others:
            code.emit(Choose(_CHOICE, 0, len(others)))
        for index, transition in enumerate(transitions):
            skip = f"$ {state} {index}"
            if index < len(others):
                code.jump(apply("!=", _CHOICE, index), skip, transition.at)
            code.emit(*_operations(transition, code.site(transition.at)))
            code.jump(1, transition.target, transition.at)
            if index < len(others):
                code.emit(Label(skip))
    code.land(_END)
    return code


def _operations(transition: _Transition, site: int) -> list[Op]:
    match transition.instruction, transition.operands:
        case "read", (register, address):
            return [Load(register, address, frozenset(), site)]
        case "write", (value, address):
            return [Store(address, value, frozenset(), site)]
        case "local", (register, value):
            return [Assign(register, value)]
        case "check", (condition,):
            return [Assume(condition, site)]
        case "noop", _:
            return []
    return [Effect(frozenset(_EFFECTS[transition.instruction]), site)]


def _reverse_postorder(initial: str, outgoing: Mapping[str, Sequence[_Transition]]) -> list[str]:
    """The reachable states, in an order in which only a transition that closes a cycle goes backward."""
    finished, seen = [], {initial}
    stack = [(initial, reversed(outgoing.get(initial, ())))]
    while stack:
        state, pending = stack[-1]
        target = next((transition.target for transition in pending if transition.target not in seen), None)
        if target is None:
            finished.append(state)
            stack.pop()
        else:
            seen.add(target)
            stack.append((target, reversed(outgoing.get(target, ()))))
    return finished[::-1]


def _complementary(a: _Transition, b: _Transition) -> bool:
    """Whether exactly one of the two is always enabled, as far as their spelling shows."""
    if a.instruction != "check" or b.instruction != "check":
        return False
    return _normal_form(a.operands[0], True) == _normal_form(b.operands[0], False)


def _normal_form(test: Expr, holds: bool) -> Hashable:
    """The same key for the usual ways to write that `test` holds, or that it does not."""
    match test:
        case Apply("!", _):
            return _normal_form(negate(test), not holds)
        case Apply("&&" | "||" as operator, operands):
            return (operator == "&&") == holds, frozenset(_normal_form(part, holds) for part in operands)
        case Apply("==" | "!=" as operator, operands):
            return "==", (operator == "==") == holds, frozenset(operands)
        case Apply("<", operands):
            return "<", holds, operands
        case Apply("<=", operands):
            return "<", not holds, operands[::-1]
    return "==", not holds, frozenset({test, 0})

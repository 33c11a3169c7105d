"""Which atomic instructions have their memory order from which place in the source.

A *marked* order is the result of a call, so clang switches on it at run time. It is followed to that switch.
"""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import NamedTuple

from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.linker import LinkedImage
from axiomatic.frontends.llvm.locals import Locals
from axiomatic.frontends.llvm.metadata import MAX_CHAIN, Metadata
from axiomatic.frontends.llvm.module import NAME, Symbol, symbol_name
from axiomatic.frontends.llvm.sites import is_ours, path_of
from axiomatic.frontends.llvm.symbols import debug_node
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.program.program import Program
from axiomatic.support.errors import Source, Span

_VALUES = {order: n for n, order in enumerate(ORDER_NAMES)}  # As in C.
_CALL = re.compile(r"\n[^\n]*@__axiomatic_order\(i32 noundef (\d+), i32 noundef \d\)([^\n]*)")
_REFERENCE = re.compile(rf"@{NAME}")
_LAST_CASE = re.compile(r"%seqcst(_fail)?\d*")  # Clang's own name for that block.
_ROLES = {"load": "load", "store": "store", "atomicrmw": "update", "cmpxchg": "update", "fence": "fence"}
_PASSING = ("select", "phi", "zext", "sext", "trunc")
# Mangled, libc++'s operators: the conversion, and then =, ++, --, +=, -=, &=, |= and ^=.
_ATOMIC = r"@_ZN[VK]*St3__1\d+_*atomic\w*?"
_OPERATOR = re.compile(
    r"(\bfpto[su]i .*)?\n *(?:%\S+ = )?(?:(load) atomic .* seq_cst"
    r"|(?:store atomic|atomicrmw (?:volatile )?(?:add|sub|and|or|xor)) .* seq_cst"
    rf"|call .*{_ATOMIC}(?:(Ecv)|EaS|Epp|Emm|EpL|EmI|EaN|EoR|EeO)).*!dbg (!\d+)"
)
_STRONG_CALL = re.compile(
    rf"{_ATOMIC}E(?:cv|aS|pp|mm|pL|mI|aN|oR|eO)|@_Z\w*memory_order\w*\(.*i32 noundef [1-5]\)"
)


def marked(number: int, order: str) -> str:
    return f"__axiomatic_site({number}, {order})"


def with_orders(program: Program, orders: Mapping[int, str]) -> Program:
    assert isinstance(program.image, LinkedImage)
    return program._replace(
        image=program.image.with_orders({n: _VALUES[order] for n, order in orders.items()})
    )


def telling(module: str, numbers: Mapping[int, int]) -> str:
    """These marks then tell the engine, by their numbers here, when they are passed."""

    def replaced(found: re.Match[str]) -> str:
        number = numbers.get(int(found[1]))
        return (
            found[0]
            if number is None
            else f"\n  call void @__axiomatic_passes(i64 {number}){found[2]}{found[0]}"
        )

    return _CALL.sub(replaced, module) if numbers else module


class Use(NamedTuple):
    role: str
    accesses: frozenset[Instruction]  # One for each order.
    calls: tuple[Instruction, ...]  # Those that have passed the order on, outermost first.

    def is_under(self, calls: Sequence[Instruction]) -> bool:
        return tuple(calls[len(calls) - len(self.calls) :]) == self.calls


class Flow:
    """Where one marked order goes."""

    def __init__(self) -> None:
        self.uses: set[Use] = set()
        self.is_stored = self.is_tested = False  # With either, it may have other uses and effects.
        self.is_direct = True  # Nothing can happen between its mark and a fence that has it.


def reachable(image: LinkedImage) -> list[Symbol]:
    """The functions and globals that `main` or a constructor names, however indirectly."""
    symbols = image.symbols
    listed = (s for module in symbols.modules for s in module.symbols.values() if s.linkage == "appending")
    found = dict.fromkeys([symbols.exported["main"], *listed])
    pending = list(found)
    while pending:
        module, *_, start, end = pending.pop()
        for name in dict.fromkeys(_REFERENCE.findall(module.text, start, end)):
            named = module.symbols.get(symbol_name(name))
            if named and (symbol := symbols.resolve(named)) not in found:
                found[symbol] = None
                pending.append(symbol)
    return list(found)


def flows(image: LinkedImage, functions: Sequence[Symbol]) -> dict[int, Flow]:
    """For each mark in these functions."""
    found: dict[int, Flow] = {}
    tracer = _Tracer(image)
    for symbol in functions:
        for mark in _CALL.finditer(symbol.module.text, symbol.rest, symbol.end):
            target = mark[0].split()[0]
            tracer.follow(found.setdefault(int(mark[1]), Flow()), image.body(symbol), target, ())
    return found


class _Tracer:
    def __init__(self, image: LinkedImage) -> None:
        self.image, self.locals = image, cache(Locals)
        self._seen: set[object] = set()

    def follow(self, flow: Flow, body: Body, value: str, calls: tuple[tuple[Body, Instruction], ...]) -> None:
        if (key := (flow, body, value, calls)) in self._seen:
            return
        self._seen.add(key)
        variables, in_library = self.locals(body), _is_library(body)
        for user in variables.users[value]:
            callee = self._callee(user) if len(calls) < MAX_CHAIN else None
            if user.opcode == "switch" and (use := _use(body, user)):
                flow.uses.add(use._replace(calls=tuple(call for _, call in calls)))
                continue
            flow.is_direct &= in_library or bool(callee and _is_library(callee))
            if user.opcode in _PASSING:
                self.follow(flow, body, user.target, calls)
            elif user.opcode == "store" and (variable := str(user.operands[1].value)) in variables.promoted:
                for load in (it for it in variables.users[variable] if it.opcode == "load"):
                    self.follow(flow, body, load.target, calls)
            elif user.opcode == "ret" and calls:
                self.follow(flow, calls[-1][0], calls[-1][1].target, calls[:-1])
            elif callee and all(call is not user for _, call in calls):
                for parameter, (_, passed) in zip(callee.parameters, user.operands, strict=False):
                    if passed == value:
                        self.follow(flow, callee, parameter.name, (*calls, (body, user)))
            elif user.opcode in ("store", "ret", "call", "invoke"):
                flow.is_stored = True
            elif not in_library:
                flow.is_tested = True
            elif calls and "_order" in body.symbol.name.partition("B")[0]:  # It gives an order for this one.
                self.follow(flow, calls[-1][0], calls[-1][1].target, calls[:-1])

    def _callee(self, it: Instruction) -> Body | None:
        is_call = it.opcode in ("call", "invoke") and it.detail.assembly is None
        symbol = self.image.symbols.around(it.operands[-1].value) if is_call else None
        is_fixed = symbol and symbol.is_defined and symbol.kind == "function" and it.detail.fixed is None
        return self.image.body(symbol) if symbol and is_fixed else None


def _is_library(body: Body) -> bool:
    return body.module.is_library or is_ours(debug_node(body.symbol))


def _use(body: Body, switch: Instruction) -> Use | None:
    """None if the switch is the user's own. A signal fence has the role `signal`."""
    if not (last := _LAST_CASE.fullmatch(switch.labels[-1])):
        return None
    cases = switch.labels if switch.labels[0].startswith("%monotonic") else switch.labels[1:]
    blocks = [body.blocks[label] for label in cases]
    if blocks[-1][-1].opcode == "switch":  # On the order for a failure.
        blocks = [body.blocks[label] for block in blocks for label in block[-1].labels]
    accesses = [it for block in blocks for it in block if it.opcode in _ROLES and it.detail != "NA"]
    role = "failure" if last[1] else _ROLES[accesses[0].opcode] if accesses[0].detail else "signal"
    return Use(role, frozenset(accesses), ())


def operators(modules: Sequence[Source]) -> Iterator[tuple[str, int, int, bool]]:
    """The path, line and column of each seq_cst access that may be an operator, and whether it only loads."""
    for module in modules:
        if found := _OPERATOR.findall(module.text):
            metadata, counts = Metadata(module.text), Counter(place for *_, place in found)
            for rounds, load, converts, place in found:
                # With two, it is not clear which the text is. A call would round a fraction too soon.
                if counts[place] == 1 and not rounds:
                    node = metadata.node(place)
                    yield path_of(node), node.number("line"), node.number("column"), bool(load or converts)


def strong_accesses(program: Program) -> list[Span]:
    """Those in the user's reachable code whose order is a constant other than relaxed."""
    image, spans = program.image, set()
    assert isinstance(image, LinkedImage)
    functions = (
        s for s in reachable(image) if s.kind == "function" and s.is_defined and not s.module.is_library
    )
    for symbol in (
        s for s in functions if re.search("seq_cst|acq|release|atomic", s.module.text[s.start : s.end])
    ):
        body = image.body(symbol)
        switches = (_use(body, it) for it in body.instructions if it.opcode == "switch")
        chosen = {access for use in switches if use for access in use.accesses}
        for it in () if _is_library(body) else body.instructions:
            if it not in chosen and _is_strong(it, symbol.module.text[it.start : it.end]):
                site = image.sites.add(body, it)
                spans |= set() if image.is_library(site) else {image.sites[site]}
    return sorted(spans)


def _is_strong(it: Instruction, text: str) -> bool:
    if it.opcode not in _ROLES:
        return bool(_STRONG_CALL.search(text))
    return bool(it.detail and re.search(r" (?:acquire|release|acq_rel|seq_cst)\b", text))

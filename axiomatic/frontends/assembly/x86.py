"""The x86 instruction table, shared by the 32-bit and 64-bit architectures."""

from collections.abc import Callable
from functools import lru_cache, partial
from itertools import pairwise
from typing import Any, NamedTuple

from axiomatic.frontends.assembly import x86_semantics as do
from axiomatic.frontends.assembly.instructions import (
    HERE,
    NOTHING,
    Form,
    InstructionSet,
    Ops,
    Reader,
    Row,
    call,
    fence,
    form,
    return_through,
)
from axiomatic.frontends.assembly.operands import named_label
from axiomatic.frontends.assembly.values import invert
from axiomatic.frontends.assembly.x86_operands import Memory, Mode, Part, write
from axiomatic.frontends.assembly.x86_semantics import CF, OF, PF, SF, ZF, Context
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import Assert, Assign, Fault, Jump
from axiomatic.support.parsing import ParseError

# No instruction here can see the stack, so return addresses are kept in registers of their own.
_RETURNS = tuple(f"$return{depth}" for depth in range(8))
_SUFFIXES = {"b": 8, "w": 16, "l": 32, "q": 64}


class _Instruction(NamedTuple):
    # For each form, its operands, destination first: r a register, m an address, p either of them,
    # s also a number, l a label. A capital marks one whose size need not be the instruction's.
    forms: dict[str, Callable[..., Ops]]
    lockable: bool = False
    bits: int = 0  # The operand size, if it is fixed.


def _one(operands: str, lower: Callable[..., Ops], *fixed: object, lockable: bool = False) -> _Instruction:
    return _Instruction({operands: partial(lower, *fixed)}, lockable)


def _shift(kind: str) -> _Instruction:
    return _Instruction(dict.fromkeys(("p", "pS"), partial(do.shift, kind)))


def _jump(condition: Expr, _: Context, target: str) -> Ops:
    return [Jump(condition, target, HERE)]


def _call(_: Context, target: str) -> Ops:
    yield Assert(apply("!", _RETURNS[-1]), HERE, Fault(None, f"calls nested more than {len(_RETURNS)} deep"))
    yield from (Assign(deeper, above) for deeper, above in pairwise(reversed(_RETURNS)))
    yield from call(_RETURNS[0], target)


def _return() -> Ops:
    take, jump = return_through(_RETURNS[0])
    popped = (Assign(above, deeper) for above, deeper in pairwise(_RETURNS))
    return [take, *popped, Assign(_RETURNS[-1], 0), jump]


def _set(condition: Expr, _: Context, target: Part | Memory) -> Ops:
    return [write(target, condition)]


_LESS = apply("!=", SF, OF)
_CONDITIONS: dict[str, Expr] = {
    "e z": ZF,
    "s": SF,
    "o": OF,
    "p pe": PF,
    "b c nae": CF,
    "be na": apply("||", CF, ZF),
    "l nge": _LESS,
    "le ng": apply("||", ZF, _LESS),
}

_TABLE: dict[str, _Instruction] = {
    "mov": _one("ps", do.move),
    "movabs": _one("ps", do.move),
    "movnti": _one("mr", do.stream),
    "movzx": _one("rP", do.move_extended, False, 0),
    "movsx": _one("rP", do.move_extended, True, 0),
    "movsxd": _one("rP", do.move_extended, True, 32),
    **{f"movz{size}": _one("rP", do.move_extended, False, _SUFFIXES[size]) for size in "bw"},
    **{f"movs{size}": _one("rP", do.move_extended, True, _SUFFIXES[size]) for size in "bwl"},
    "lea": _one("rM", lambda _, target, source: [write(target, source.address)]),
    "add": _one("ps", do.binary, do.add, lockable=True),
    "sub": _one("ps", do.binary, do.subtract, lockable=True),
    "adc": _one("ps", do.with_carry, do.add, lockable=True),
    "sbb": _one("ps", do.with_carry, do.subtract, lockable=True),
    "and": _one("ps", do.binary, partial(do.logic, "&"), lockable=True),
    "or": _one("ps", do.binary, partial(do.logic, "|"), lockable=True),
    "xor": _one("ps", do.binary, partial(do.logic, "^"), lockable=True),
    "inc": _one("p", do.unary, partial(do.step, do.add), lockable=True),
    "dec": _one("p", do.unary, partial(do.step, do.subtract), lockable=True),
    "neg": _one("p", do.unary, partial(do.subtract, 0), lockable=True),
    "not": _one("p", do.unary, lambda a, _: (invert(a), []), lockable=True),
    "cmp": _one("ss", do.compare, do.subtract),
    "test": _one("ss", do.compare, partial(do.logic, "&")),
    "sal": _shift("shl"),
    **{kind: _shift(kind) for kind in ("shl", "shr", "sar", "rol", "ror")},
    "bt": _one("ps", do.test_bit, None),
    "bts": _one("ps", do.test_bit, "|", lockable=True),
    "btr": _one("ps", do.test_bit, "&", lockable=True),
    "btc": _one("ps", do.test_bit, "^", lockable=True),
    "xchg": _one("pp", do.exchange, lockable=True),
    "xadd": _one("pr", do.swap, do.add, lockable=True),
    "cmpxchg": _one("pr", do.compare_exchange, lockable=True),
    "cmpxchg8b": _one("M", do.compare_exchange_pair, 32, lockable=True),
    "cmpxchg16b": _one("M", do.compare_exchange_pair, 64, lockable=True),
    "mul": _one("p", do.multiply_wide, False),
    "imul": _Instruction(
        {"p": partial(do.multiply_wide, True), "rs": partial(do.binary, do.multiply), "rps": do.multiply_into}
    ),
    "div": _one("p", do.divide, False),
    "idiv": _one("p", do.divide, True),
    "nop": _Instruction(dict.fromkeys(("", "P"), lambda *_: ())),
    "clc": _one("", lambda _: [Assign(CF, 0)]),
    "stc": _one("", lambda _: [Assign(CF, 1)]),
    "cmc": _one("", lambda _: [Assign(CF, apply("!", CF))]),
    "jmp": _one("l", _jump, 1),
    "loop": _one("l", do.loop),
    "call": _one("l", _call),
    "jecxz": _one("l", do.jump_if_no_count, 32),
    "jrcxz": _one("l", do.jump_if_no_count, 64),
    "clflush": _one("M", do.flush, "FLUSH"),
    "clflushopt": _one("M", do.flush, "FLUSHOPT"),
    "clwb": _one("M", do.flush, "FLUSHOPT"),
    **{f"prefetch{hint}": _one("M", lambda *_: ()) for hint in ("w", "t0", "t1", "t2", "nta")},
}
for _bits, _widen, _spread in (
    (16, "cbw cbtw", "cwd cwtd"),
    (32, "cwde cwtl", "cdq cltd"),
    (64, "cdqe cltq", "cqo cqto"),
):
    _TABLE |= dict.fromkeys(_widen.split(), _one("", do.widen, _bits))
    _TABLE |= dict.fromkeys(_spread.split(), _one("", do.spread_sign, _bits))
for _names, _test in _CONDITIONS.items():
    for _name in _names.split():
        _opposite = "po" if _name == "pe" else _name[1:] if _name[0] == "n" else f"n{_name}"
        for _code, _condition in ((_name, _test), (_opposite, apply("!", _test))):
            _TABLE[f"j{_code}"] = _one("l", _jump, _condition)
            _TABLE[f"cmov{_code}"] = _one("rp", do.move_if, _condition)
            _TABLE[f"set{_code}"] = _Instruction({"p": partial(_set, _condition)}, bits=8)

_WITHOUT_OPERANDS: dict[str, Row] = {
    "mfence": fence("MFENCE"),
    "sfence": fence("SFENCE"),
    "lfence": fence("LFENCE"),
    "endbr64": NOTHING,
    "pause": NOTHING,
    **dict.fromkeys(("ret", "retq"), form(_return)),
}


def _lower(kinds: str, lower: Callable[..., Ops], context: Context, *given: Any) -> Ops:
    """Settles the operand size, and makes the checks that all instructions share."""
    operands = given[::-1] if context.mode.bits == 64 else given
    addresses = [operand for operand in operands if isinstance(operand, Memory)]
    if len(addresses) > 1:
        raise ParseError(max(address.at for address in addresses), "only one operand can be in memory")
    if context.locked and not (addresses and (addresses[0] is operands[0] or kinds == "pp")):
        raise ParseError(0, "LOCK needs a destination in memory")
    sized = [
        kind.islower() and isinstance(op, Part | Memory) for kind, op in zip(kinds, operands, strict=True)
    ]
    places = [operand for operand, counts in zip(operands, sized, strict=True) if counts]
    bits = context.bits or max([place.bits for place in places], default=0) or 32
    for place in places:
        # As in herd7, a suffix narrows a register: movl $1,%rax writes %eax.
        if place.bits and place.bits < bits:
            raise ParseError(place.at, f"expected a {bits}-bit operand, not a {place.bits}-bit one")
    settled = [op._replace(bits=bits) if counts else op for op, counts in zip(operands, sized, strict=True)]
    return lower(context._replace(bits=bits), *settled)


@lru_cache(maxsize=1024)
def _row(mode: Mode, mnemonic: str) -> Row | None:
    name = mnemonic.removeprefix("lock ")
    locked, bits = name != mnemonic, 0
    if name not in _TABLE and name[-1] in _SUFFIXES:
        name, bits = name[:-1], _SUFFIXES[name[-1]]
    instruction = _TABLE.get(name)
    if instruction is None or (locked and not instruction.lockable) or bits > mode.bits:
        return _WITHOUT_OPERANDS.get(mnemonic)
    readers: dict[str, Reader] = {
        "r": partial(mode.expect, Part, "a register"),
        "m": partial(mode.expect, Memory, "an address"),
        "p": partial(mode.expect, Part | Memory, "a register or an address"),
        "s": mode.operand,
        "l": named_label,
    }
    context = Context(mode, instruction.bits or bits, locked)
    order = -1 if mode.bits == 64 else 1
    return tuple(
        Form(tuple(readers[kind] for kind in kinds.lower()[::order]), partial(_lower, kinds, lower, context))
        for kinds, lower in instruction.forms.items()
    )


_REFUSALS = {
    "LOCK prefixes on instructions that do not read and write memory": r"lock( .*)?",
    "stack instructions": r"(push|pop|enter|leave)\w?",
    "string instructions": r"rep\w*|(movs|stos|lods|scas|cmps)[bwdlq]?",
    "floating-point and vector instructions": r"[vf]\w+|mov(d|dq[au]|ntdqa?)|\w+[ps][sd]|p(add|xor)\w*",
    "system instructions": r"cpuid|hlt|int|syscall|rd(tscp?|msr)|wrmsr|invlpg|wbinvd|cli|sti|serialize",
}
_NARROW, _WIDE = Mode(32), Mode(64)
_INTEL = {"FULL": "MFENCE", "sfence": "SFENCE", "flush": "CLFLUSH [{}]", "flushopt": "CLFLUSHOPT [{}]"}
_ATT = {"FULL": "mfence", "sfence": "sfence", "flush": "clflush ({})", "flushopt": "clflushopt ({})"}
X86 = InstructionSet("X86", _NARROW.names, partial(_row, _NARROW), _REFUSALS, _INTEL)
X86_64 = InstructionSet("X86_64", _WIDE.names, partial(_row, _WIDE), _REFUSALS, _ATT)

"""LLVM's intrinsic functions. Each is a row of INTRINSICS, without its `llvm.` and its types."""

from collections.abc import Callable
from typing import TypeAlias

from axiomatic.frontends.llvm.accesses import tags
from axiomatic.frontends.llvm.arithmetic import add, as_unsigned, binary, compare, extreme, negate, wrap
from axiomatic.frontends.llvm.emitter import Emitter
from axiomatic.frontends.llvm.types import UnmodelledError, number_width
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.ops import Fault, Request, Service, Store

REST = "$rest"  # Points to a function's further arguments.
_VA_LIST = 24  # Bytes.
# The offsets at which x86-64 has no integer and no floating argument left in a register.
_NO_REGISTERS = 48, 176

Lowering: TypeAlias = Callable[..., Expr | None]  # From the emitter and the arguments to the result.


def _bits(code: Emitter) -> int:
    return number_width(code.instruction.operands[0].type)


def _nothing(code: Emitter) -> None:
    return None


def _bytes(service: Service) -> Lowering:
    def lower(code: Emitter, to: Expr, source: Expr, size: Expr) -> None:
        size = as_unsigned(size, number_width(code.instruction.operands[2].type))
        if size != 0:
            source = as_unsigned(source, 8) if service == "fill" else source
            code.ops.append(Request(service, None, (to, source, size), code.site))

    return lower


def _va_start(code: Emitter, address: Expr) -> None:
    text = code.body.module.text
    if "target triple" in text and 'target triple = "x86_64' not in text:
        raise UnmodelledError("variable arguments are modelled only as x86-64 passes them")
    fields = (0, _NO_REGISTERS[0], 32), (4, _NO_REGISTERS[1], 32), (8, REST, 64), (16, 0, 64)
    code.ops += [Store(add(address, at), value, tags("NA"), code.site, bits) for at, value, bits in fields]


def _operator(name: str) -> Lowering:
    return lambda code, *operands: apply(name, *operands, _bits(code))


def _rearranging(name: str) -> Lowering:
    return lambda code, a: wrap(apply(name, a, _bits(code)), _bits(code))


def _extreme(name: str) -> Lowering:
    return lambda code, a, b: extreme(name, code.simple(a), code.simple(b), _bits(code))


def _absolute(code: Emitter, a: Expr) -> Expr:
    a = code.simple(a)
    return wrap(apply("select", apply("<", a, 0), apply("-", 0, a), a), _bits(code))


def _funnel(left: bool) -> Lowering:
    def lower(code: Emitter, high: Expr, low: Expr, amount: Expr) -> Expr:
        bits = _bits(code)
        amount = code.simple(apply("u%", as_unsigned(amount, bits), bits))
        up, down = (amount, apply("-", bits, amount)) if left else (apply("-", bits, amount), amount)
        return wrap(apply("|", apply("<<", high, up), apply("u>>", as_unsigned(low, bits), down)), bits)

    return lower


def _checked(code: Emitter, name: str, a: Expr, b: Expr) -> tuple[Expr, Expr]:
    """The wrapped result of `sadd`, `umul` and the like, and whether it overflows."""
    bits, a, b = _bits(code), code.simple(a), code.simple(b)
    result = code.simple(binary(name[1:], a, b, bits))
    if name[1:] == "mul":
        return result, apply("*overflows" if name[0] == "s" else "u*overflows", a, b, bits)
    if name[0] == "u":
        return result, apply("u<", result, a) if name == "uadd" else apply("u<", a, b)
    should_fall = apply("<", b, 0) if name == "sadd" else apply("<", 0, b)
    return result, apply("!=", apply("<", result, a), should_fall)


def _with_overflow(name: str) -> Lowering:
    return lambda code, a, b: code.define_parts(list(_checked(code, name, a, b)))


def _saturating(name: str) -> Lowering:
    def lower(code: Emitter, a: Expr, b: Expr) -> Expr:
        result, overflows = _checked(code, name, a, b)
        least = -1 << _bits(code) - 1
        limit = apply("select", apply("<", result, 0), ~least, least)
        return apply("select", overflows, {"uadd": -1, "usub": 0}.get(name, limit), result)

    return lower


def _three_way(sign: str) -> Lowering:
    def lower(code: Emitter, a: Expr, b: Expr) -> Expr:
        a, b, bits = code.simple(a), code.simple(b), _bits(code)
        return apply("-", compare(f"{sign}gt", a, b, bits), compare(f"{sign}lt", a, b, bits))

    return lower


def _magnitude(code: Emitter, a: Expr) -> Expr:
    return apply("&", a, (1 << _bits(code) - 1) - 1)


def _is_class(code: Emitter, a: Expr, mask: Expr) -> Expr:
    """The mask has two bits for NaNs, and then infinite, normal, subnormal and zero, negative and back."""
    if not isinstance(mask, int):
        raise code.error("expected a constant class")
    bits, a = _bits(code), code.simple(a)
    size, normal = code.simple(_magnitude(code, a)), 1 << (23 if bits == 32 else 52)
    infinite = (1 << bits - 1) - normal
    rank: Expr = 0
    for least in (1, normal, infinite):
        rank = add(apply("<=", least, size), rank)
    number = apply("select", apply("<", a, 0), apply("-", 5, rank), apply("+", 6, rank))
    index = apply("select", apply("<", infinite, size), apply("<=", infinite + normal // 2, size), number)
    return apply("&", apply(">>", mask, index), 1)


def _multiply_add(code: Emitter, a: Expr, b: Expr, c: Expr) -> Expr:
    return binary("fadd", binary("fmul", a, b, _bits(code)), c, _bits(code))


def _assume(code: Emitter, condition: Expr) -> None:
    code.require(condition, Fault("misuse", "what __builtin_assume promises is false"))


_ROUNDINGS = {"floor": "ffloor", "ceil": "fceil", "trunc": "ftrunc", "round": "fround", "sqrt": "fsqrt"}
_IGNORED = (
    "va_end", "stackrestore", "prefetch", "donothing", "sideeffect", "lifetime", "dbg", "invariant.end",
    "x86.sse2.pause", "aarch64.hint", "experimental.noalias.scope.decl", "var.annotation", "fake.use",
)  # fmt: skip
_IDENTITIES = (
    "expect", "threadlocal.address", "launder.invariant.group", "strip.invariant.group", "ptr.annotation",
    "annotation", "ssa.copy",
)  # fmt: skip

# The lowering, and how many of the arguments it takes.
INTRINSICS: dict[str, tuple[Lowering, int]] = {
    **dict.fromkeys(_IGNORED, (_nothing, 0)),
    **dict.fromkeys(_IDENTITIES, (lambda code, a: a, 1)),
    **dict.fromkeys(("stacksave", "is.constant", "invariant.start"), (lambda code: 0, 0)),
    **dict.fromkeys(("trap", "debugtrap", "ubsantrap"), (lambda code: code.require(0, None), 0)),
    "assume": (_assume, 1),
    "objectsize": (lambda code, pointer, least: apply("-", 0, negate(least)), 2),
    "memcpy": (_bytes("copy"), 3),
    "memmove": (_bytes("copy"), 3),
    "memset": (_bytes("fill"), 3),
    "va_start": (_va_start, 1),
    "va_copy": (lambda code, *both: code.ops.append(Request("copy", None, (*both, _VA_LIST), code.site)), 2),
    "ptrmask": (lambda code, a, b: apply("&", a, b), 2),
    **{name: (_rearranging(name), 1) for name in ("ctpop", "ctlz", "cttz", "bswap", "bitreverse")},
    **{name: (_extreme(name), 2) for name in ("smin", "smax", "umin", "umax")},
    "abs": (_absolute, 1),
    "fshl": (_funnel(left=True), 3),
    "fshr": (_funnel(left=False), 3),
    "scmp": (_three_way("s"), 2),
    "ucmp": (_three_way("u"), 2),
    **{f"{s}{op}.with.overflow": (_with_overflow(s + op), 2) for s in "su" for op in ("add", "sub", "mul")},
    **{f"{s}{op}.sat": (_saturating(s + op), 2) for s in "su" for op in ("add", "sub")},
    **{name: (_operator(operator), 1) for name, operator in _ROUNDINGS.items()},
    **dict.fromkeys(("rint", "nearbyint", "roundeven"), (_operator("frint"), 1)),
    "minnum": (_operator("fmin"), 2),
    "maxnum": (_operator("fmax"), 2),
    "fabs": (_magnitude, 1),
    "copysign": (lambda code, a, b: apply("|", _magnitude(code, a), apply("&", b, -1 << _bits(code) - 1)), 2),
    "fmuladd": (_multiply_add, 3),
    "is.fpclass": (_is_class, 2),
}


def intrinsic(name: str) -> tuple[Lowering, int]:
    stem = name.removeprefix("llvm.")
    while stem and stem not in INTRINSICS:
        stem = stem.rpartition(".")[0]
    if not stem:
        raise UnmodelledError(f"the compiler's built-in '{name}' is not modelled")
    return INTRINSICS[stem]

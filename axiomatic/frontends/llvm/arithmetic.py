"""LLVM's pure operations as expressions, with few operators.

An iN is held sign-extended, and an i1 as 0 or 1. No rule here drops a register, so dependencies survive.
"""

from axiomatic.frontends.llvm.types import Type, number_width, operand_width, width
from axiomatic.program.expressions import Apply, Expr, apply
from axiomatic.program.floats import EQUAL, GREATER, LESS, UNORDERED
from axiomatic.program.wide import WIDE

_OPPOSITES = {"==": "!=", "!=": "==", "<": "<=", "<=": "<", "u<": "u<=", "u<=": "u<"}
_TRUTHS = {*_OPPOSITES, "!", "&&", "||", "f?"}
_WRAPPING = {"add": "+", "sub": "-", "mul": "*"}
_BITWISE = {"and": "&", "or": "|", "xor": "^"}
_FLOATING = {"fadd": "f+", "fsub": "f-", "fmul": "f*", "fdiv": "f/", "frem": "f%"}
SHIFTS = ("shl", "lshr", "ashr")
DIVISIONS = {"sdiv": "/", "srem": "%", "udiv": "u/", "urem": "u%"}
BINARY = {*_WRAPPING, *_BITWISE, *_FLOATING, *SHIFTS, *DIVISIONS}
CASTS = {
    "trunc", "zext", "sext", "ptrtoint", "ptrtoaddr", "inttoptr", "bitcast", "addrspacecast",
    "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp",
}  # fmt: skip

# The operator, and whether the operands change places.
INTEGER_PREDICATES = {
    "eq": ("==", False), "ne": ("!=", False),
    "slt": ("<", False), "sle": ("<=", False), "sgt": ("<", True), "sge": ("<=", True),
    "ult": ("u<", False), "ule": ("u<=", False), "ugt": ("u<", True), "uge": ("u<=", True),
}  # fmt: skip
_ORDERED = {
    "eq": EQUAL, "gt": GREATER, "ge": GREATER | EQUAL, "lt": LESS, "le": LESS | EQUAL, "ne": LESS | GREATER,
}  # fmt: skip
FLOAT_PREDICATES = {
    **{f"o{name}": mask for name, mask in _ORDERED.items()},
    **{f"u{name}": mask | UNORDERED for name, mask in _ORDERED.items()},
    "false": 0,
    "ord": EQUAL | GREATER | LESS,
    "uno": UNORDERED,
    "true": EQUAL | GREATER | LESS | UNORDERED,
}


def _magnitude(value: Expr) -> int:
    """A number of bits in which the value fits without a sign; 64 if it may be negative."""
    if isinstance(value, int):
        return value.bit_length() if value >= 0 else 64
    if not isinstance(value, Apply):
        return 64
    if value.operator == "&":
        return min(map(_magnitude, value.operands))
    return 1 if value.operator in _TRUTHS else 64


def low_bits(value: Expr, bits: int) -> Expr:
    """An expression that agrees with `value` in its lowest bits."""
    if isinstance(value, Apply) and value.operator == "signed":
        inner, kept = value.operands
        if isinstance(kept, int) and kept >= bits:
            return inner
    return value


def wrap(value: Expr, bits: int) -> Expr:
    """Any integer as an iN."""
    if bits == 1:
        return as_unsigned(value, 1)
    return value if bits == 64 or _magnitude(value) < bits else apply("signed", low_bits(value, bits), bits)


def as_unsigned(value: Expr, bits: int) -> Expr:
    if bits == 64 or _magnitude(value) <= bits:
        return value
    return apply("&", low_bits(value, bits), (1 << bits) - 1)


def as_signed(value: Expr, bits: int) -> Expr:
    return apply("-", 0, value) if bits == 1 else value


def truth(value: Expr) -> Expr:
    """An expression that is 0 just when `value` is."""
    if isinstance(value, Apply) and value.operator == "!=" and value.operands[1] == 0:
        return value.operands[0]
    return value


def negate(value: Expr) -> Expr:
    if not isinstance(value, Apply):
        return apply("!", value)
    if value.operator in _OPPOSITES:
        operands = value.operands if value.operator in ("==", "!=") else value.operands[::-1]
        return Apply(_OPPOSITES[value.operator], operands)
    return compare("ne", value.operands[0], 0, 64) if value.operator == "!" else Apply("!", (value,))


def add(a: Expr, b: Expr) -> Expr:
    if b == 0:
        return a
    if isinstance(b, int) and isinstance(a, Apply) and a.operator == "+" and isinstance(a.operands[1], int):
        return add(a.operands[0], apply("+", a.operands[1], b))
    return apply("+", b, a) if isinstance(a, int) else apply("+", a, b)


def displace(base: Expr, offset: int, scaled: list[tuple[Expr, int]]) -> Expr:
    """The address that a getelementptr gives."""
    address = add(base, offset)
    for index, scale in scaled:
        address = add(address, index if scale == 1 else apply("*", index, scale))
    return address


def binary(opcode: str, a: Expr, b: Expr, bits: int) -> Expr:
    """Division and shifts must have been checked."""
    if bits == WIDE:
        return apply(f"wide {opcode}", a, b)
    if opcode in _WRAPPING:
        a, b = low_bits(a, bits), low_bits(b, bits)
        return wrap(add(a, b) if opcode == "add" else apply(_WRAPPING[opcode], a, b), bits)
    if opcode in _BITWISE:
        return negate(a) if (opcode, b, bits) == ("xor", 1, 1) else apply(_BITWISE[opcode], a, b)
    if opcode in _FLOATING:
        return apply(_FLOATING[opcode], a, b, bits)
    if opcode == "shl":
        return wrap(apply("<<", low_bits(a, bits), b), bits)
    if opcode == "ashr":
        return apply(">>", a, b)
    if opcode == "lshr":
        shifted = apply("u>>", as_unsigned(a, bits), b)
        return shifted if isinstance(b, int) and b else wrap(shifted, bits)
    if opcode[0] == "s":
        return apply(DIVISIONS[opcode], a, b)
    divided = apply(DIVISIONS[opcode], as_unsigned(a, bits), as_unsigned(b, bits))
    return divided if isinstance(b, int) and b > 1 else wrap(divided, bits)


def compare(predicate: str, a: Expr, b: Expr, bits: int) -> Expr:
    """Sign extension keeps the unsigned order too."""
    operator, swapped = INTEGER_PREDICATES[predicate]
    if b == 0 and operator in ("==", "!=") and _magnitude(a) <= 1:
        return a if operator == "!=" else negate(a)
    if predicate[0] == "u" and bits == WIDE:
        operator = f"wide {operator}"
    if predicate[0] == "s":
        a, b = as_signed(a, bits), as_signed(b, bits)
    return apply(operator, b, a) if swapped else apply(operator, a, b)


def cast(opcode: str, value: Expr, source: Type, target: Type) -> Expr:
    if opcode in ("bitcast", "addrspacecast"):
        width(target)
        return value
    if opcode == "trunc" and operand_width(source) == WIDE:
        return wrap(apply("wide trunc", value, 64), number_width(target))
    if opcode in ("zext", "sext", "ptrtoint") and operand_width(target) == WIDE:
        old = number_width(source)
        return as_signed(value, old) if opcode == "sext" else apply("wide zext", value, old)
    old, new = number_width(source), number_width(target)
    if opcode in ("fptrunc", "fpext"):
        return apply("float-of-float", value, old, new)
    if opcode in ("fptosi", "fptoui"):
        return wrap(apply("integer-of-float", value, old), new)
    if opcode == "sitofp":
        return apply("float-of-signed", as_signed(value, old), new)
    if opcode == "uitofp":
        return apply("float-of-unsigned", as_unsigned(value, old), new)
    if opcode == "sext":
        return as_signed(value, old)
    if new < old:
        return wrap(value, new)
    return value if old in (1, new) else as_unsigned(value, old)


def extreme(name: str, a: Expr, b: Expr, bits: int) -> Expr:
    """smin, smax, umin or umax. It mentions each operand twice."""
    return apply("select", compare(name[0] + ("lt" if name.endswith("min") else "gt"), a, b, bits), a, b)


def modified(operation: str, old: Expr, operand: Expr, bits: int) -> Expr | None:
    """What an atomicrmw writes, or None if there is no such operation."""
    if operation == "xchg":
        return operand
    if operation in ("add", "sub", "and", "or", "xor", "fadd", "fsub"):
        return binary(operation, old, operand, bits)
    if operation in ("min", "max", "umin", "umax"):
        return extreme(operation if operation[0] == "u" else f"s{operation}", old, operand, bits)
    if operation in ("fmin", "fmax"):
        return apply(operation, old, operand, bits)
    if bits == WIDE:
        return None
    below, less = apply("u<", old, operand), apply("-", old, operand)
    before = apply("-", old, 1)
    return {
        "nand": apply("^", apply("&", old, operand), -1),
        "uinc_wrap": apply("select", below, apply("+", old, 1), 0),
        "udec_wrap": apply("select", apply("u<", wrap(before, bits), operand), before, operand),
        "usub_cond": apply("select", below, old, less),
        "usub_sat": apply("select", below, 0, less),
    }.get(operation)

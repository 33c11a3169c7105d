"""One instruction, read from its tokens."""

from collections.abc import Callable
from typing import Any

from axiomatic.frontends.llvm import arithmetic
from axiomatic.frontends.llvm.metadata import unescape
from axiomatic.frontends.llvm.reader import Operand, Reader
from axiomatic.frontends.llvm.types import NAMED, POINTER, VOID, Type, UnmodelledError, integer, struct

_ORDERS = {
    "unordered": "RLX", "monotonic": "RLX", "acquire": "ACQ", "release": "REL", "acq_rel": "ACQ_REL",
    "seq_cst": "SC",
}  # fmt: skip
_UNMODELLED = {
    **dict.fromkeys(("extractelement", "insertelement", "shufflevector"), "vector values are not modelled"),
    **dict.fromkeys(("landingpad", "resume", "catchswitch", "cleanuppad"), "exceptions are not modelled"),
    "indirectbr": "a computed goto is not modelled",
    "callbr": "asm goto is not modelled",
    "va_arg": "the va_arg instruction is not modelled",
}
TERMINATORS = {"br", "switch", "ret", "unreachable", "invoke", "refuse"}


class Instruction:
    """What `detail` holds is said where each opcode is read."""

    __slots__ = ("detail", "end", "labels", "opcode", "operands", "start", "target", "type")

    def __init__(self, opcode: str, start: int, end: int, target: str = "") -> None:
        self.opcode, self.start, self.end, self.target = opcode, start, end, target
        self.type = VOID  # Of the result.
        self.operands: list[Operand] = []
        self.labels: list[str] = []
        self.detail: Any = None


def read_instruction(reader: Reader) -> Instruction:
    """One that is not modelled becomes `refuse`, whose detail is the reason."""
    target = ""
    if reader.tokens[1] == "=":
        target, reader.at = reader.tokens[0], 2
    if reader.next in ("tail", "musttail", "notail"):
        reader.at += 1
    opcode = reader.next
    instruction = Instruction(opcode, reader.start, reader.end, target)
    try:
        if opcode in _UNMODELLED:
            raise UnmodelledError(_UNMODELLED[opcode])
        read = reader.one_of(_READERS, "an instruction")
        reader.skip_flags()
        read(reader, instruction)
        if reader.next not in ("", ",") and opcode not in ("call", "invoke"):
            raise reader.error("expected the end of the instruction")
    except UnmodelledError as error:
        instruction = Instruction("refuse", reader.start, reader.end, target)
        instruction.detail = str(error)
    return instruction


def _operands(reader: Reader, count: int) -> list[Operand]:
    operands = [reader.operand()]
    for _ in range(count - 1):
        reader.expect(",")
        operands.append(reader.operand())
    return operands


def _pair(reader: Reader) -> list[Operand]:
    first = reader.operand()
    reader.expect(",")
    return [first, Operand(first.type, reader.value(first.type))]


def _label(reader: Reader) -> str:
    reader.expect("label")
    return reader.take()


def _is_single_thread(reader: Reader) -> bool:
    if not reader.accept("syncscope"):
        return False
    reader.skip()
    return reader.tokens[reader.at - 2] == '"singlethread"'


def _order(reader: Reader) -> str:
    _is_single_thread(reader)
    return reader.one_of(_ORDERS, "a memory order")


def _binary(reader: Reader, it: Instruction) -> None:
    it.operands = _pair(reader)
    it.type = it.operands[0].type


def _compare(reader: Reader, it: Instruction) -> None:
    """The detail is the predicate."""
    it.detail, it.type = reader.next, NAMED["i1"]
    if it.opcode == "icmp":
        reader.one_of(arithmetic.INTEGER_PREDICATES, "a comparison")
    else:
        reader.one_of(arithmetic.FLOAT_PREDICATES, "a comparison")
    it.operands = _pair(reader)


def _cast(reader: Reader, it: Instruction) -> None:
    it.operands = [reader.operand()]
    reader.expect("to")
    it.type = reader.type()


def _plain(count: int) -> Callable[[Reader, Instruction], None]:
    def read(reader: Reader, it: Instruction) -> None:
        it.operands = _operands(reader, count)
        it.type = it.operands[-1].type

    return read


def _alloca(reader: Reader, it: Instruction) -> None:
    """The detail is the type of an element. The operand, if any, is their number."""
    it.type, it.detail = POINTER, reader.type()
    if reader.next == "," and reader.tokens[reader.at + 1][:1] == "i":
        reader.at += 1
        it.operands = [reader.operand()]


def _access(reader: Reader, it: Instruction) -> None:
    """The address is the last operand, and the detail is the memory order."""
    atomic = reader.accept("atomic")
    reader.skip_flags()
    if it.opcode == "load":
        it.type = reader.type()
    else:
        it.operands.append(reader.operand())
    reader.expect(",")
    it.operands.append(reader.operand())
    it.detail = _order(reader) if atomic else "NA"


def _fence(reader: Reader, it: Instruction) -> None:
    """The detail is the memory order, or None if it binds only the compiler."""
    single, order = _is_single_thread(reader), _order(reader)
    it.detail = None if single else order


def _cmpxchg(reader: Reader, it: Instruction) -> None:
    """The detail is whether it is weak, and its two orders."""
    weak = reader.accept("weak")
    reader.skip_flags()
    it.operands = _operands(reader, 3)
    it.type = struct("a struct", [it.operands[1].type, integer(1)], packed=False)
    it.detail = weak, _order(reader), _order(reader)


def _atomicrmw(reader: Reader, it: Instruction) -> None:
    """The detail is the operation and the memory order."""
    operation = reader.take()
    it.operands = _operands(reader, 2)
    it.type, it.detail = it.operands[1].type, (operation, _order(reader))


def _getelementptr(reader: Reader, it: Instruction) -> None:
    """The detail is the type at the base, the constant offset, each index's scale, and the type reached."""
    source, base, offset, scaled, result = reader.element_address()
    it.type, it.operands = base.type, [base, *(index for index, _ in scaled)]
    it.detail = source, offset, [scale for _, scale in scaled], result


def _member(reader: Reader, it: Instruction) -> None:
    """The detail is the offset of the member that is extracted or inserted."""
    it.operands = _operands(reader, 1 if it.opcode == "extractvalue" else 2)
    member, it.detail = it.operands[0].type, 0
    while reader.next == "," and reader.tokens[reader.at + 1][:1] != "!":
        reader.at += 1
        index = reader.count()
        if not member.is_aggregate or index >= member.length:
            reader.at -= 1
            raise reader.error(f"{member.name} has no such field")
        offset, member = member.member(index)
        it.detail += offset
    it.type = member if it.opcode == "extractvalue" else it.operands[0].type


def _phi(reader: Reader, it: Instruction) -> None:
    """The detail lists the block that each operand comes from."""
    it.type, it.detail = reader.type(), []
    while reader.accept("["):
        it.operands.append(Operand(it.type, reader.value(it.type)))
        reader.expect(",")
        it.detail.append(reader.take())
        reader.expect("]")
        if reader.tokens[reader.at + 1] == "[":
            reader.expect(",")


def _br(reader: Reader, it: Instruction) -> None:
    if reader.next != "label":
        it.operands = [reader.operand()]
        reader.expect(",")
        it.labels.append(_label(reader))
        reader.expect(",")
    it.labels.append(_label(reader))


def _switch(reader: Reader, it: Instruction) -> None:
    """The first label is the default. Each other goes with the operand in its place."""
    it.operands = [reader.operand()]
    reader.expect(",")
    it.labels.append(_label(reader))
    reader.expect("[")
    while not reader.accept("]"):
        it.operands.append(reader.operand())
        reader.expect(",")
        it.labels.append(_label(reader))


def _ret(reader: Reader, it: Instruction) -> None:
    of = reader.type()
    if of.kind != "void":
        it.operands = [Operand(of, reader.value(of))]


class Callee:
    """The detail of a call, whose operands are its arguments and then the function."""

    __slots__ = ("assembly", "attributes", "constraints", "fixed")

    def __init__(self) -> None:
        self.assembly: str | None = None
        self.constraints = ""
        self.attributes: list[dict[str, Type | None]] = []  # Of each argument.
        self.fixed: int | None = None  # The number of arguments before `...`.


def _call(reader: Reader, it: Instruction) -> None:
    """An invoke has only its normal label, since nothing throws."""
    reader.attributes(before_type=True)
    it.type, it.detail = reader.type(), Callee()
    if it.type.kind == "function":
        it.detail.fixed, it.type = len(it.type.members) - 1, it.type.members[0]
    function = Operand(POINTER, 0)
    if reader.accept("asm"):
        reader.attributes()
        it.detail.assembly = unescape(reader.take()[1:-1]).decode(errors="replace")
        reader.expect(",")
        it.detail.constraints = reader.take()[1:-1]
    else:
        function = Operand(POINTER, reader.value(POINTER))
    reader.expect("(")
    for _ in reader.separated(")"):
        if reader.accept("metadata"):
            while reader.next not in (",", ")"):
                reader.skip()
            continue
        of = reader.type()
        it.detail.attributes.append(reader.attributes())
        it.operands.append(Operand(of, reader.value(of)))
    it.operands.append(function)
    if it.opcode == "invoke":
        while not reader.accept("to"):
            reader.skip()
        it.labels = [_label(reader)]


_READERS: dict[str, Callable[[Reader, Instruction], None]] = {
    **dict.fromkeys(arithmetic.BINARY, _binary),
    **dict.fromkeys(arithmetic.CASTS, _cast),
    "icmp": _compare,
    "fcmp": _compare,
    "fneg": _plain(1),
    "freeze": _plain(1),
    "select": _plain(3),
    "alloca": _alloca,
    "load": _access,
    "store": _access,
    "fence": _fence,
    "cmpxchg": _cmpxchg,
    "atomicrmw": _atomicrmw,
    "getelementptr": _getelementptr,
    "extractvalue": _member,
    "insertvalue": _member,
    "phi": _phi,
    "br": _br,
    "switch": _switch,
    "ret": _ret,
    "unreachable": lambda reader, it: None,
    "call": _call,
    "invoke": _call,
}

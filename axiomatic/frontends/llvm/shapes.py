"""The source's types, from debug information, and the member that some bytes belong to."""

from collections.abc import Collection
from math import prod
from typing import NamedTuple

from axiomatic.frontends.llvm.metadata import MAX_CHAIN, Node
from axiomatic.frontends.llvm.sites import is_ours

_QUALIFIERS = ("typedef", "const_type", "volatile_type", "atomic_type", "restrict_type")
_POINTERS = ("pointer_type", "reference_type", "rvalue_reference_type")
_RECORDS = ("structure_type", "class_type", "union_type")
_ELEMENTS = "__elems_"  # The one member of libc++'s std::array.


def bare(of: Node) -> Node:
    """Without typedefs and qualifiers. It is empty for void."""
    for _ in range(MAX_CHAIN):
        if of.tag not in _QUALIFIERS:
            break
        of = of["baseType"]
    return of


def size_of(of: Node) -> int:
    of = bare(of)
    return 8 if of.tag in _POINTERS else of.number("size") // 8


def pointee(of: Node) -> Node:
    return bare(of)["baseType" if bare(of).tag in _POINTERS else ""]


def is_reference(of: Node) -> bool:
    return bare(of).tag in _POINTERS[1:]


def signature(function: Node) -> list[Node]:
    """The types of its result and its parameters."""
    return list(function["type"]["types"])


def _payload(of: Node) -> Node:
    """What a container's node, or a shared_ptr's block, is there to hold."""
    parameters = of["templateParams" if of.name.startswith("__") else ""]
    return next(iter(parameters), parameters)["type"]


def type_name(of: Node) -> str:
    stars = ""
    for _ in range(MAX_CHAIN):
        is_borrowed = of.tag == "typedef" and is_ours(of) and of["scope"]  # Such as value_type.
        if _payload(of):
            of = _payload(of)
        elif of and (is_borrowed or not of.name):
            stars += "*" * (of.tag in _POINTERS)
            of = of["baseType"]
        else:
            break
    return (of.name or ("void" if stars else "")) + stars


class Part(NamedTuple):
    """Some bytes within an object, and the way to them so far."""

    type: Node
    offset: int
    size: int  # With 0, the largest member that starts there.
    indices: tuple[tuple[int, str], ...] = ()  # The scale and the text of each that is not constant.
    path: str = ""
    hidden: bool = False  # It is in the insides of a library's type.

    def element(self, size: int) -> "Part":
        """Takes the part to be in an array."""
        number, offset = divmod(self.offset, size)
        terms = [text for scale, text in self.indices if scale == size]
        index = " + ".join([*terms, str(number)] if number or not terms else terms).replace("+ -", "- ")
        others = tuple(index for index in self.indices if index[0] != size)
        return self._replace(offset=offset, indices=others, path=self.path + f"[{index}]" * (not self.hidden))


def descend(part: Part, words: Collection[str] = ()) -> Part:
    """To the smallest member that holds the bytes.

    `words` are those of the source line, which tell the members of a union, or bit-fields, apart.
    """
    for _ in range(MAX_CHAIN):
        of = bare(part.type)
        if not (part.offset or part.indices or part.size):
            break
        if of.tag == "array_type":
            inner = _in_array(part, of)
        else:
            inner = _in_record(part, of, words) if of.tag in _RECORDS else None
        if inner is None:
            break
        part = inner
    return part


def _in_array(part: Part, array: Node) -> Part | None:
    size = size_of(array["baseType"])
    if not size or part.offset % size + part.size > size:
        return None
    counts = [dimension.number("count") or 1 for dimension in array["elements"]]
    for index in range(len(counts)):
        part = part.element(size * prod(counts[index + 1 :]))
    return part._replace(type=array["baseType"])


def _fields(record: Node) -> list[Node]:
    members = (m for m in record["elements"] if m.tag in ("member", "inheritance"))
    return [member for member in members if "DIFlagStaticMember" not in member.string("flags")]


def is_flexible(of: Node) -> bool:
    """Whether it is a struct that ends in an array, which may go on beyond it."""
    last = [bare(field["baseType"]) for field in _fields(bare(of))[-1:]]
    return any(array.tag == "array_type" and size_of(array) <= size_of(array["baseType"]) for array in last)


def _in_record(part: Part, record: Node, words: Collection[str]) -> Part | None:
    start, end = 8 * part.offset, 8 * (part.offset + max(part.size, 1))
    fields, holders, bit_fields = _fields(record), [], []
    for field in fields:
        first, bits = field.number("offset"), field.number("size") or 8 * size_of(field["baseType"])
        if "DIFlagBitField" in field.string("flags"):
            bit_fields += [field.name] * (first < end and start < first + bits and bool(field.name))
        elif field.tag == "inheritance" and not _fields(bare(field["baseType"])):
            continue  # An empty base takes no room.
        elif first <= start and (end <= first + bits or (field is fields[-1] and is_flexible(record))):
            holders.append(field)
    if bit_fields and not any(holder.name in words for holder in holders):
        names = [name for name in bit_fields if name in words] or bit_fields
        name = names[0] if len(names) == 1 else "{" + ",".join(names) + "}"
        return part._replace(type=record[""], offset=0, path=f"{part.path}.{name}")
    if not holders:
        return None
    field = max(
        holders,
        key=lambda f: (_is_named(f, words), size_of(f["baseType"]) == part.size, size_of(f["baseType"])),
    )
    name, hidden = field.name, part.hidden
    if name:
        hidden = name[0] == "_" and name != _ELEMENTS and is_ours(record)
    path = part.path + f".{name}" * (bool(name) and not hidden and name != _ELEMENTS)
    of = field["baseType"]
    if name == "__storage_" and size_of(of) == size_of(_payload(record)):  # It is declared as bytes.
        of = _payload(record)
    return Part(of, part.offset - field.number("offset") // 8, part.size, part.indices, path, hidden)


def _is_named(field: Node, words: Collection[str]) -> bool:
    inner = [field] if field.name else _fields(bare(field["baseType"]))
    return any(member.name in words for member in inner)


def with_offset(part: Part) -> str:
    """The path, and how far the bytes are into what it names."""
    return part.path + f"{part.offset:+}" * (bool(part.offset) and not part.hidden)

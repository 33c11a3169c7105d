"""Which allocas can be registers, and which loads only move bits."""

from collections import defaultdict
from typing import TypeAlias

from axiomatic.frontends.llvm.body import Body
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.types import Type
from axiomatic.program.expressions import Expr

Users: TypeAlias = dict[str, list[Instruction]]  # Once for each operand.
_COPIES = ("%retval", "%coerce", "%.atomictmp", "%atomic-temp", "%tmp.coerce")  # Names that clang gives.


class Locals:
    def __init__(self, body: Body) -> None:
        self._module = body.module
        self.definitions: dict[str, Instruction] = {}
        self.users: Users = defaultdict(list)
        for instruction in body.instructions:
            if instruction.target:
                if instruction.target in self.definitions:
                    raise body.module.error(instruction.start, f"'{instruction.target}' is defined twice")
                self.definitions[instruction.target] = instruction
            for _, value in instruction.operands:
                if isinstance(value, str):
                    self.users[value].append(instruction)
        entry = next(iter(body.blocks.values()))
        whole = {it.target for it in entry if it.opcode == "alloca" and self._is_used_whole(it)}
        unassigned = _read_unassigned(body, whole)
        # A function may end without a value, as long as its caller wants none.
        self.zeroed = {name for name in unassigned if self._is_result(name, entry[0])}
        self.promoted = whole - unassigned | self.zeroed
        # The one store to any other dominates its loads, so it is as good as a name for the value.
        self.mutable = self.zeroed | {
            name for name in self.promoted if sum(it.opcode == "store" for it in self.users[name]) > 1
        }

    def _is_used_whole(self, alloca: Instruction) -> bool:
        widths = set()
        for user in self.users[alloca.target]:
            if user.opcode not in ("load", "store") or user.detail != "NA":
                return False
            if user.opcode == "store" and user.operands[0].value == alloca.target:
                return False
            of = user.type if user.opcode == "load" else user.operands[0].type
            if of.size != alloca.detail.size or not 0 < of.bits <= 64:
                return False
            widths.add(of.bits)
        return len(widths) <= 1 and not alloca.operands

    def _is_result(self, name: str, first: Instruction) -> bool:
        if name == "%retval":
            return True
        loads = (it for it in self.users[name] if it.opcode == "load")
        returned = all(user.opcode == "ret" for load in loads for user in self.users[load.target])
        return returned and name == first.target and name[1:].isdecimal()

    def is_lenient(self, load: Instruction) -> bool:
        """Whether it reads a bit-field's neighbours, or a struct with its padding."""
        address, users = load.operands[0].value, self.users[load.target]
        if load.detail != "NA":  # An atomic struct is loaded as an integer, and stored in a local.
            to = self._alloca_at(users[0].operands[-1].value) if len(users) == 1 else None
            return bool(to and users[0].opcode == "store" and _has_padding(to.detail))
        if load.type.bits > 64 and [user.opcode for user in users] == ["cmpxchg"]:
            return True  # Such a struct is often a pointer, a short tag and padding.
        if load.target.startswith("%bf.load") or load.type.is_aggregate:
            return True
        if isinstance(address, str) and address.startswith(_COPIES):
            return True
        alloca = self._alloca_at(address)
        if self._module.is_optimised:  # It loads a local before it knows the need, and copies by loading.
            if alloca or all(it.opcode == "store" and it.operands[0].value == load.target for it in users):
                return True
        elif alloca and alloca.detail.name.startswith(("%struct", "%class")):
            return True  # A field is reached by a getelementptr, even the first.
        return len(users) == 1 and (_passes_padding(users[0], load.target) or self._sets_field(users[0]))

    def _alloca_at(self, address: Expr) -> Instruction | None:
        """With typed pointers, it is cast first."""
        origin = self.definitions.get(address) if isinstance(address, str) else None
        if origin and origin.opcode == "bitcast" and isinstance(origin.operands[0].value, str):
            origin = self.definitions.get(origin.operands[0].value)
        return origin if origin and origin.opcode == "alloca" else None

    def _sets_field(self, user: Instruction) -> bool:
        """An assignment to a bit-field, in text whose values have no names."""
        if user.opcode != "and" or not user.target[1:].isdecimal():
            return False
        return [it.opcode for it in self.users[user.target]] == ["or"]


def _has_padding(of: Type) -> bool:
    return of.kind == "struct" and (
        sum(field.size for field in of.members) < of.size or any(map(_has_padding, of.members))
    )


def _passes_padding(call: Instruction, name: str) -> bool:
    """clang marks every argument noundef, except the pieces of a struct."""
    if call.opcode not in ("call", "invoke"):
        return False
    arguments = zip(call.operands, call.detail.attributes, strict=False)
    return any(value == name and not attributes for (_, value), attributes in arguments)


def _read_unassigned(body: Body, candidates: set[str]) -> set[str]:
    """Those that some path loads before it stores them."""
    exposed: dict[str, set[str]] = {}
    stored: dict[str, set[str]] = {}
    for name, block in body.blocks.items():
        exposed[name], stored[name] = set(), set()
        for it in block:
            if it.opcode in ("load", "store"):
                address = it.operands[-1].value
                if isinstance(address, str) and address in candidates and address not in stored[name]:
                    (exposed if it.opcode == "load" else stored)[name].add(address)
    changed = True
    while changed:
        changed = False
        for name, block in reversed(body.blocks.items()):
            before = len(exposed[name])
            for label in block[-1].labels:
                exposed[name] |= exposed[label] - stored[name]
            changed |= len(exposed[name]) > before
    return exposed[next(iter(body.blocks))]

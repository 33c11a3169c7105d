"""The names of objects, and of their parts."""

from collections.abc import Iterator

from axiomatic.frontends.llvm import shapes
from axiomatic.frontends.llvm.arithmetic import CASTS
from axiomatic.frontends.llvm.instructions import Instruction
from axiomatic.frontends.llvm.lvalues import Lvalues, Named
from axiomatic.frontends.llvm.metadata import Node
from axiomatic.frontends.llvm.shapes import Part
from axiomatic.frontends.llvm.sites import SiteTable
from axiomatic.frontends.llvm.symbols import Symbols, debug_node
from axiomatic.program.image import Allocation


class Places:
    def __init__(self, symbols: Symbols, sites: SiteTable) -> None:
        self._symbols, self._sites = symbols, sites
        self._objects: dict[tuple[int, int, tuple[int, ...]], Named | None] = {}

    def expression(self, site: int) -> str | None:
        body, instruction = self._sites.origins[site]
        if self._sites.is_inlined_from_us(site):
            return None
        text = Lvalues(body, self._sites[site].text).accessed(instruction)
        return None if text and text.lstrip("*(").startswith("__") else text  # A macro's own variable.

    def place(self, allocation: Allocation, offset: int, size: int) -> tuple[str, str]:
        number = allocation.number if allocation.template < 0 else allocation.template
        key = number, allocation.site, allocation.calls
        if key not in self._objects:
            self._objects[key] = self._object(allocation, number)
        named = self._objects[key]
        if named is None:
            return allocation.name, f"{offset:+}" if offset else ""
        part, stride = Part(named.type, offset, size), shapes.size_of(named.type)
        repeats = 0 < stride < allocation.size and not shapes.is_flexible(named.type)
        if repeats and allocation.size % stride == 0 and size <= stride:
            part = part.element(stride)
        return named.text, shapes.with_offset(shapes.descend(part))

    def _object(self, allocation: Allocation, number: int) -> Named | None:
        if allocation.storage == "heap":
            return self._on_heap(allocation)
        if allocation.storage == "stack" and allocation.site >= 0:
            body, instruction = self._sites.origins[allocation.site]
            variable = Lvalues(body).variable(instruction.target)
            if variable.name:
                return Named(variable.name, variable["type"])
            return Named("temporary" if debug_node(body.symbol) else instruction.target, variable)
        symbol = self._symbols.numbered(number) if allocation.storage != "control" else None
        return symbol and Named(allocation.name, debug_node(symbol)["type"])

    def _on_heap(self, allocation: Allocation) -> Named | None:
        """Its type is the first that its address is given on the way out. Bytes are the last resort."""
        found: list[Node] = []
        for site in (allocation.site, *reversed(allocation.calls)):
            body, call = self._sites.origins[site]
            if body.module.is_library:
                continue
            uses = _Uses(Lvalues(body))
            found += (of for of in uses.types(call) if 0 < shapes.size_of(of) <= allocation.size)
            if any(shapes.size_of(of) > 1 for of in found) or not uses.returns:
                break
        best = next((of for of in found if shapes.size_of(of) > 1), found[0] if found else None)
        return Named(shapes.type_name(best), best) if best else None


class _Uses:
    """Follows the result of a call through one function."""

    def __init__(self, names: Lvalues) -> None:
        self.names, self.returns = names, False
        self._seen: set[str] = set()

    def types(self, call: Instruction) -> Iterator[Node]:
        yield self.names.body.module.metadata.attached(call.start, call.end, "heapallocsite")
        yield from self._follow(call.target)

    def _follow(self, local: str) -> Iterator[Node]:
        names, waiting = self.names, [local]
        while waiting:
            local = waiting.pop(0)
            if local in self._seen:
                continue
            self._seen.add(local)
            yield shapes.pointee(names.variable(local)["type"])
            for user in names.locals.users.get(local, ()):
                if user.opcode in CASTS or user.opcode in ("phi", "select"):
                    waiting.append(user.target)
                elif user.opcode == "store" and user.operands[0].value == local:
                    address = user.operands[1].value
                    if named := names.object_at(address, 8):
                        yield shapes.pointee(named.type)
                    if isinstance(address, str) and address in names.locals.promoted:
                        waiting += [it.target for it in names.locals.users[address] if it.opcode == "load"]
                else:
                    yield from self._direct(user, local)

    def _direct(self, user: Instruction, local: str) -> Iterator[Node]:
        if user.opcode == "getelementptr":
            yield self.names.record(user.detail[0])
        elif user.opcode == "ret":
            self.returns = True
            yield from map(shapes.pointee, shapes.signature(debug_node(self.names.body.symbol))[:1])
        elif user.opcode in ("call", "invoke"):
            pairs = zip(user.operands, self.names.callee_signature(user)[1:], strict=False)
            yield from (shapes.pointee(of) for operand, of in pairs if operand.value == local)

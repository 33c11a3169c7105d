"""The types and first contents of globals."""

from axiomatic.frontends.llvm.module import Symbol
from axiomatic.frontends.llvm.reader import Reader
from axiomatic.frontends.llvm.symbols import Symbols
from axiomatic.frontends.llvm.types import Type, UnmodelledError
from axiomatic.program.expressions import Expr
from axiomatic.program.image import MAX_OBJECT


def contents(symbols: Symbols, symbol: Symbol) -> tuple[Type, int]:
    """With its bytes as one little-endian number."""
    reader = Reader(symbols, symbol.module, symbol.rest, symbol.end)
    of = reader.type()
    if of.size > MAX_OBJECT:
        raise UnmodelledError(f"objects of more than {MAX_OBJECT >> 20} MB are not modelled")
    value = reader.value(of)
    assert isinstance(value, int), "only code has registers"
    return of, value & (1 << 8 * of.size) - 1 if value else 0


def string_at(symbols: Symbols, address: Expr) -> str | None:
    """The string literal that a constant points to."""
    symbol = symbols.around(address)
    if not symbol or symbol.kind != "constant" or not symbol.is_defined or symbols.address(symbol) != address:
        return None
    of, value = contents(symbols, symbol)
    return value.to_bytes(of.size, "little").partition(b"\0")[0].decode(errors="replace")


def listed_functions(symbols: Symbols, table: str) -> list[int]:
    """The addresses in llvm.global_ctors or llvm.global_dtors, by their priority."""
    found = []
    for module in symbols.modules:
        if symbol := module.symbols.get(table):
            try:
                of, value = contents(symbols, symbol)
            except UnmodelledError as error:
                raise module.error(symbol.start, str(error)) from None
            for index in range(of.length):
                entry = value >> 8 * of.member(index)[0]
                found.append((entry & 0xFFFFFFFF, not module.is_library, entry >> 64 & (1 << 64) - 1))
    return [address for _, _, address in sorted(found, key=lambda entry: entry[:2]) if address]

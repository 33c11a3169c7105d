"""Truth tables as sums and products of smaller ones."""

from collections.abc import Hashable, Iterable, Sequence
from math import prod
from typing import Any

from axiomatic.support.clock import tick

_LONG = 4096  # Rows, from which on a column is worth a look at the clock.


class Factor:
    """`size` alternatives. Each column has a bit for each of them, set where the column's key holds."""

    def __init__(self, size: int, columns: dict[Hashable, int]) -> None:
        self.size, self.columns = size, columns

    def slice(self, start: int, length: int) -> "Factor":
        length = min(length, self.size - start)
        mask = (1 << length) - 1
        return Factor(length, {key: bits >> start & mask for key, bits in self.columns.items()})

    def widened(self, stride: int, total: int) -> dict[Any, int]:
        """Its columns in a product of `total` rows, where each alternative lasts for `stride` of them."""
        if self.size == total:
            return self.columns
        if self.size == 1:
            return {key: bits and (1 << total) - 1 for key, bits in self.columns.items()}
        zeros, ones, period = "0" * stride, "1" * stride, self.size * stride
        widened = {}
        for key, bits in self.columns.items():
            if total > _LONG:
                tick()
            if stride > 1:
                bits = int(format(bits, "b").replace("1", ".").replace("0", zeros).replace(".", ones), 2)
            length = period
            while length < total:
                bits |= bits << length
                length *= 2
            widened[key] = bits if length == total else bits & (1 << total) - 1
        return widened


def listed(rows: Iterable[Iterable[Hashable]]) -> Factor:
    """The factor whose alternatives are `rows`, each given by the keys that hold in it."""
    columns: dict[Hashable, int] = {}
    size = 0
    for size, keys in enumerate(rows, 1):
        for key in keys:
            columns[key] = columns.get(key, 0) | 1 << size - 1
    return Factor(size, columns)


def concatenated(factors: Sequence[Factor]) -> Factor:
    if len(factors) <= 1:
        return factors[0] if factors else Factor(0, {})
    # Halving keeps the shifts short.
    low, high = concatenated(factors[: len(factors) // 2]), concatenated(factors[len(factors) // 2 :])
    columns = dict(low.columns)
    for key, bits in high.columns.items():
        columns[key] = columns.get(key, 0) | bits << low.size
    return Factor(low.size + high.size, columns)


def multiplied(factors: Sequence[Factor]) -> Factor:
    total, stride = prod(factor.size for factor in factors), 1
    columns: dict[Hashable, int] = {}
    for factor in factors if total else ():
        columns |= factor.widened(stride, total)
        stride *= factor.size
    return Factor(total, columns)

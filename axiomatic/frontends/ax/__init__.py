"""The .ax language; see docs/language.md."""

from axiomatic.frontends.ax.program import parse

__all__ = ["parse"]

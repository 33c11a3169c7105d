"""herd7's litmus format."""

from axiomatic.frontends.litmus.reader import parse

__all__ = ["parse"]

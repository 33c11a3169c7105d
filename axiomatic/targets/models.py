"""Compiles models, each of which can name the sets of every architecture."""

from collections.abc import Sequence
from functools import cache

from axiomatic.cat import nodes
from axiomatic.cat.compiler import compile_model
from axiomatic.cat.model import Model
from axiomatic.support import files
from axiomatic.support.errors import Source
from axiomatic.targets.architectures import ARCHITECTURES

_SETS = {tag: nodes.tagged(tag) for architecture in ARCHITECTURES for tag in architecture.sets}


def model_from(
    name: str, sources: Sequence[Source], variants: frozenset[str] = frozenset(), search: Sequence[str] = ()
) -> Model:
    return compile_model(name, sources, _SETS, variants, search)


@cache
def built_in(name: str) -> Model:
    return model_from(name, [files.read(files.shipped("catalogs", "models", f"{name}.cat"))])

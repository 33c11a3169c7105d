"""Programs as the explorers take them."""

import axiomatic
from axiomatic.loading import model_named
from axiomatic.program.program import Program
from axiomatic.targets.compile import compile_for


def compiled(text: str, model: str, name: str = "test.ax") -> Program:
    return compile_for(axiomatic.parse(text, name), model_named("pso" if model == "speculative" else model))

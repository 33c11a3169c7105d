"""Each classic test's header names the models that allow it."""

import re

import pytest

import axiomatic
from axiomatic.support import catalog

MODELS = ["sc", "tso", "pso", "sra", "ra", "wra", "power", "rc11", "aarch64", "riscv"]


@pytest.mark.parametrize("engine", ["table", "sat"])
@pytest.mark.parametrize("name", catalog.names("litmus"))
def test_verdicts_are_as_the_header_says(name, engine):
    program = axiomatic.load(name)
    stated = re.search(r"Reachable under: (.*) \*\)", program.source.text)[1].split()
    found = [m for m in MODELS if axiomatic.check(program, m, engine=engine).verdict == "reachable"]
    assert (found or ["none"]) == stated

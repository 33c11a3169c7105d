"""The kernel's model, if LKMM names a copy of its tools/memory-model."""

import os
from functools import cache

import pytest

import axiomatic

LKMM = os.environ.get("LKMM", "")
needs_linux = pytest.mark.skipif(not LKMM, reason="LKMM is not set")
LINUX = pytest.param("linux", marks=needs_linux)
HARDWARE = ["tso", "aarch64", "power", "riscv"]


@cache
def model(name):
    if name == "linux":
        return axiomatic.load_model(conf=f"{LKMM}/linux-kernel.cfg")
    return axiomatic.load_model(name)


def litmus(name, parameters, bodies, ending="", state=""):
    """A test whose threads all have these parameters, as the model with that name reads it."""
    threads = "".join(f"P{n}({parameters}) {{ {body} }}\n" for n, body in enumerate(bodies))
    return axiomatic.parse(f"C test\n{{ {state} }}\n{threads}{ending}", model=model(name))

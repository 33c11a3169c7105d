"""Kernel code, and the kernel's model if LKMM names a copy of its tools/memory-model."""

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


_ORDERS = ["", "_relaxed", "_acquire", "_release"]
_FENCES = ["", "", "smp_mb();", "smp_rmb();", "smp_wmb();"]


def _access(random, cell, result, value):
    order = random.choice(_ORDERS)
    update = random.choice(
        [
            f"{result} = xchg{order}({cell}, {value});",
            f"{result} = cmpxchg{order}({cell}, {random.randrange(2)}, {value});",
            f"{result} = atomic_fetch_or{order}(4, {cell});",
            f"smp_mb__before_atomic(); atomic_inc({cell});",
            f"atomic_inc({cell}); smp_mb__after_atomic();",
            f"atomic_inc({cell});",
        ]
    )
    load = random.choice([f"{result} = READ_ONCE(*{cell});", f"{result} = smp_load_acquire({cell});"])
    store = random.choice([f"WRITE_ONCE(*{cell}, {value});", f"smp_store_release({cell}, {value});"])
    return random.choice([load, load, store, store, update])


def random_thread(random, first, second):
    """Two accesses, with something between them that may order them."""
    one = _access(random, first, "r0", 1)
    two = _access(random, second, "r1", random.choice(["2", "2", "r0 + 2"]))
    lock, other = random.choice("lm"), random.choice("lm")
    after = random.choice(["", "smp_mb__after_spinlock();", "smp_mb__after_unlock_lock();"])
    later = f"spin_lock({other}); {after} {two} spin_unlock({other});"
    shapes = [
        *(f"{one} {fence} {two}" for fence in _FENCES),
        f"{one} if (r0) {{ {two} }}",
        f"{one} spin_lock({lock}); {after} {two} spin_unlock({lock});",
        f"spin_lock({lock}); {one} spin_unlock({lock}); {later}",
        f"if (spin_trylock({lock})) {{ {one} spin_unlock({lock}); }} {two}",
    ]
    return f"int r0 = 0, r1 = 0; {random.choice(shapes)}"

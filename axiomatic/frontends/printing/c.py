"""C litmus tests, with C11's atomics or with the kernel's primitives."""

from collections.abc import Iterator, Sequence
from functools import partial

from axiomatic.frontends.printing.tests import (
    DEPENDENCIES,
    LOCATIONS,
    Access,
    Language,
    Row,
    Test,
    condition,
    forms,
)


def _printed(kind: str, test: Test, name: str) -> str:
    parameters = ", ".join(f"{kind} *{LOCATIONS[location]}" for location in test.locations)
    threads = (
        f"P{n}({parameters}) {{\n" + "".join(f"{line}\n" for line in _lines(thread)) + "}\n\n"
        for n, thread in enumerate(test.threads)
    )
    reads = (
        f"{n}:r{place}={access.read}"
        for n, thread in enumerate(test.threads)
        for place, access in enumerate(thread)
        if access.read is not None
    )
    return f"C {name}\n\n{{}}\n\n{''.join(threads)}{condition(test, reads)}"


def _lines(thread: Sequence[Access]) -> Iterator[str]:
    yield from (f"  int r{n};" for n, access in enumerate(thread) if access.form and access.form.reads)
    depth = 1
    for n, access in enumerate(thread):
        for source in access.ctrl:
            value = thread[source].read
            yield f"{'  ' * depth}if (r{source} == {f'r{source}' if value is None else value}) {{"
            depth += 1
        if access.fence:
            yield f"{'  ' * depth}{access.fence.text};"
        if access.form:
            pointer, value_text = (
                _plus(LOCATIONS[access.location], access.addr),
                _plus(access.written, access.data),
            )
            cell = f"*({pointer})" if access.addr else f"*{pointer}"
            yield f"{'  ' * depth}{access.form.text.format(r=f'r{n}', p=pointer, x=cell, v=value_text)};"
    yield from (f"{'  ' * outer}}}" for outer in range(depth - 1, 0, -1))


def _plus(value: object, sources: Sequence[int]) -> str:
    return " + ".join([str(value), *(f"(r{source} ^ r{source})" for source in sources)])


_ORDERS = {
    "relaxed": ("", "rlx"),
    "acquire": ("acq", "acq"),
    "release": ("rel", "rel"),
    "acq_rel": ("acq rel", "acqrel"),
    "seq_cst": ("acq rel sc", "sc"),
}


def _rows(kind: str, call: str, *orders: str) -> Iterator[Row]:
    idle = {"r": "rel", "w": "acq"}.get(kind, "sc sc")
    for order in orders:
        powers, name = _ORDERS[order]
        yield f"{kind} {powers.replace(idle, '')}", name, f"{call}memory_order_{order})"


C = Language(
    "C",
    forms(
        *_rows("r", "{r} = atomic_load_explicit({p}, ", "relaxed", "acquire", "seq_cst"),
        *_rows("w", "atomic_store_explicit({p}, {v}, ", "relaxed", "release", "seq_cst"),
        *_rows("r w", "{r} = atomic_exchange_explicit({p}, {v}, ", *_ORDERS),
    ),
    forms(
        *(
            (p, f"fence{name}", text)
            for p, name, text in _rows("", "atomic_thread_fence(", *list(_ORDERS)[1:])
        )
    ),
    DEPENDENCIES,
    partial(_printed, "atomic_int"),
)

KERNEL = Language(
    "kernel",
    forms(
        ("r", "once", "{r} = READ_ONCE({x})"),
        ("r acq", "acquire", "{r} = smp_load_acquire({p})"),
        ("w", "once", "WRITE_ONCE({x}, {v})"),
        ("w rel", "release", "smp_store_release({p}, {v})"),
        ("r w", "once", "{r} = xchg_relaxed({p}, {v})"),
        ("r w acq", "acquire", "{r} = xchg_acquire({p}, {v})"),
        ("r w rel", "release", "{r} = xchg_release({p}, {v})"),
        ("r w acq rel", "mb", "{r} = xchg({p}, {v})"),
    ),
    forms(
        ("rr", "fencermb", "smp_rmb()"), ("ww", "fencewmb", "smp_wmb()"), ("rr ww wr", "fencemb", "smp_mb()")
    ),
    DEPENDENCIES,
    partial(_printed, "int"),
)

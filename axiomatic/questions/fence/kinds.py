"""The fences that a repair may use, for each family of models."""

from collections.abc import Mapping
from typing import NamedTuple

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.program.ops import streams
from axiomatic.program.program import Program
from axiomatic.support.errors import InputError
from axiomatic.targets.families import family_of, needs_no_fences, scheme_of
from axiomatic.targets.schemes import HIDDEN, SCHEMES


class Kind(NamedTuple):
    """One instruction that can be inserted, as the program at hand spells it."""

    name: str
    cost: int
    text: str
    tag: str  # The set that the model sees it in.
    key: str  # What a compilation scheme calls it.


class _Row(NamedTuple):
    name: str
    assembly: str = ""
    c: str = ""  # Empty if the language has no way to say it.
    full: bool = False


def _c11(order: str) -> str:
    return f"atomic_thread_fence(memory_order_{order})"


_SEQ_CST = _c11("seq_cst")
_MFENCE = _Row("mfence", "mfence", _SEQ_CST, full=True)
_ORDERS = {"acquire": "ACQ", "release": "REL", "acq_rel": "ACQ_REL"}
# Weaker kinds come first.
_FAMILIES = {
    "X86": [_MFENCE],
    "X86_64": [_MFENCE],
    "SPECULATIVE": [_MFENCE],
    "PSO": [_Row("sfence", "sfence", _c11("release")), _MFENCE],
    "PPC": [_Row("lwsync", "lwsync", _c11("acq_rel")), _Row("sync", "sync", _SEQ_CST, full=True)],
    "AArch64": [
        _Row("dmb.st", "DMB ST"),
        _Row("dmb.ld", "DMB LD", _c11("acquire")),
        _Row("dmb.sy", "DMB SY", _SEQ_CST, full=True),
    ],
    "RISCV": [
        _Row("w.w", "fence w,w"),
        _Row("r.r", "fence r,r"),
        _Row("rw.w", "fence rw,w", _c11("release")),
        _Row("r.rw", "fence r,rw", _c11("acquire")),
        _Row("tso", "fence.tso", _c11("acq_rel")),
        _Row("rw.rw", "fence rw,rw", _SEQ_CST, full=True),
    ],
    "RA": [_MFENCE._replace(name="fence")],
    "C": [*(_Row(order, c=_c11(order)) for order in _ORDERS), _Row("seq_cst", c=_SEQ_CST, full=True)],
    "Linux": [_Row("wmb", c="smp_wmb()"), _Row("rmb", c="smp_rmb()"), _Row("mb", c="smp_mb()", full=True)],
}
_FLUSHES = ("flushopt", "flush")
NAMES = (*dict.fromkeys(row.name for rows in _FAMILIES.values() for row in rows), *_FLUSHES)


def check_costs(costs: Mapping[str, int]) -> None:
    for name, cost in costs.items():
        if name not in NAMES:
            raise InputError(f"error: there is no fence {name}; the kinds are {', '.join(NAMES)}")
        if cost < 1:
            raise InputError(f"error: the cost of {name} must be at least 1")


def kinds_for(
    program: Program, model: Model, costs: Mapping[str, int], family: str | None = None
) -> list[Kind]:
    """A full fence costs 2 and a lighter one 1, unless `costs` says otherwise."""
    check_costs(costs)
    language = program.language
    family = family or family_of(model)
    as_written = family in (None, "C") or (family == "RA" and language in scheme_of(model).native)
    if family is None or as_written:
        family = {"ax": "C", "automata": "X86"}.get(language, language)
    if family == "X86" and "NT" in sets_used(model) and any(streams(t.code) for t in program.all_threads):
        family = "PSO"  # Which has sfence too.
    kinds = []
    for row in _FAMILIES[family]:
        key = "FULL" if row.full else _ORDERS.get(row.name, row.name)
        [tag] = (scheme_of(model) if family == "Linux" else SCHEMES[family]).fences[key]
        seen = tag == HIDDEN or {"F", tag} & sets_used(model.whole) or needs_no_fences(model)
        if family == "Linux" and not model.macros:  # Nothing then defines smp_mb() and its like.
            row = row._replace(c=_SEQ_CST if row.full else "")
        if seen and (text := _spelled(row, language)):
            kinds.append(Kind(row.name, costs.get(row.name, 1 + row.full), text, tag, key))
    return kinds


def persistent_kinds(program: Program, model: Model, costs: Mapping[str, int]) -> list[Kind]:
    """With flushes, whose text lacks an operand. A flushopt does less than a flush, so it must cost less."""
    flushopt, flush = (Kind(name, costs.get(name, 1), name, name.upper(), name) for name in _FLUSHES)
    return [flushopt] * (flushopt.cost < flush.cost) + kinds_for(program, model, costs, "PSO") + [flush]


def flush_of(kind: Kind, operand: str, language: str) -> Kind:
    spellings = {"X86": f"CL{kind.tag} [{operand}]", "X86_64": f"cl{kind.name} ({operand})"}
    return kind._replace(text=spellings.get(language, f"{kind.name}({operand})"))


def _spelled(row: _Row, language: str) -> str:
    match language:
        case "ax":
            return "fence()" if row.full else f"fence({row.name})"
        case "C":
            return row.c
        case "automata":
            return row.assembly if row.full else ""
    return row.assembly.upper() if language == "X86" else row.assembly

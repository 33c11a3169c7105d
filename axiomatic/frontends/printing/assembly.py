"""Assembly litmus tests. Each instruction means whatever its front end makes of it."""

from collections.abc import Iterator, Sequence
from itertools import count, product, zip_longest
from typing import NamedTuple

from axiomatic.frontends.litmus.reader import instruction_set
from axiomatic.frontends.printing.tests import (
    DEPENDENCIES,
    LOCATIONS,
    Access,
    Form,
    Language,
    Row,
    Test,
    condition,
    forms,
)
from axiomatic.support.clock import LimitError

_FULL = "rr rw wr ww"  # The powers of a fence that orders all four pairs of accesses.


class _Syntax(NamedTuple):
    """In a form, {r} is the register read, {p} the pointer, {v} the register written and {n} its value.

    A store-conditional leaves 0 in {s} if it succeeds, and may jump to the label {l}. Lines end at `;`.
    """

    language: str
    values: Sequence[str]  # Registers, as instructions spell them
    observed: Sequence[str]  # and as conditions do. Pointers are spelt so too.
    constant: str = ""  # Sets {v} to {n}. Without it, instructions name locations as {x}, and values as {n}.
    zero: str = ""  # Sets {z} to 0, by way of {r}.
    offset: str = ""  # Sets {a} to {p} + {z}.
    add: str = ""  # Adds {z} to {v}.
    branch: str = ""  # To {l}, by way of {r}.

    def printed(self, test: Test, name: str) -> str:
        labels = (f"LC{n:02}" for n in count())
        threads = [_Thread(self, thread, labels) for thread in test.threads]
        starts = (
            " ".join(f"{n}:{register}={LOCATIONS[x]};" for x, register in thread.pointers.items()) + "\n"
            for n, thread in enumerate(threads)
            if thread.pointers
        )
        columns = [[f"P{n}", *thread.lines] for n, thread in enumerate(threads)]
        widths = [max(map(len, column)) for column in columns]
        rows = (
            " " + " | ".join(map(str.ljust, row, widths)) + " ;\n"
            for row in zip_longest(*columns, fillvalue="")
        )
        terms = (f"{n}:{term}" for n, thread in enumerate(threads) for term in thread.terms)
        return f"{self.language} {name}\n{{\n{''.join(starts)}}}\n{''.join(rows)}{condition(test, terms)}"


class _Thread:
    def __init__(self, syntax: _Syntax, accesses: Sequence[Access], labels: Iterator[str]) -> None:
        self.syntax, self._labels, self._free = syntax, labels, count()
        self.lines: list[str] = []
        self.terms: list[str] = []
        self.pointers: dict[int, str] = {}
        self._results: dict[int, str] = {}
        for n, access in enumerate(accesses):
            for source in access.ctrl:
                self._emit(syntax.branch, r=self._results[source], l=next(labels))
            if access.fence:
                self._emit(access.fence.text)
            if access.form:
                self._access(n, access, access.form)

    def _emit(self, text: str, **operands: object) -> None:
        self.lines += (line.strip() for line in text.format(**operands).split(";"))

    def _unused(self) -> int:
        """The last three are for what is written, for 0 and for an address."""
        n = next(self._free)
        if n >= len(self.syntax.values) - (3 if self.syntax.constant else 0):
            raise LimitError(f"a test needed more registers than {self.syntax.language} has")
        return n

    def _register(self, value: int | None) -> str:
        """A new one, which must end with this value."""
        n = self._unused()
        self.terms += [] if value is None else [f"{self.syntax.observed[n]}={value}"]
        return self.syntax.values[n]

    def _access(self, place: int, access: Access, form: Form) -> None:
        syntax, pointer = self.syntax, ""
        value, zero, address = syntax.values[-1], syntax.values[-2], syntax.observed[-3]
        if form.reads:
            self._results[place] = self._register(access.read)
        if syntax.constant:
            if access.location not in self.pointers:
                self.pointers[access.location] = syntax.observed[self._unused()]
            pointer = self.pointers[access.location]
            if form.writes:
                self._emit(syntax.constant, v=value, n=access.written)
        for source in access.addr:
            self._emit(
                f"{syntax.zero}; {syntax.offset}", r=self._results[source], z=zero, a=address, p=pointer
            )
            pointer = address
        for source in access.data:
            self._emit(f"{syntax.zero}; {syntax.add}", r=self._results[source], z=zero, v=value)
        self._emit(
            form.text,
            r=self._results.get(place),
            p=pointer,
            v=value,
            x=LOCATIONS[access.location],
            n=access.written,
            s="{s}" in form.text and self._register(0),
            l="{l}" in form.text and next(self._labels),
        )


def _language(
    syntax: _Syntax, accesses: tuple[Form, ...], full: str, lighter: dict[str, str], *others: Form
) -> Language:
    """`full` and `lighter`, which has their powers, are the fences that a repair inserts."""
    instructions = instruction_set(syntax.language)
    assert instructions
    rows = [(powers, kind, instructions.repairs[kind]) for kind, powers in lighter.items()]
    fences = forms(*rows, (_FULL, full, instructions.repairs["FULL"]))
    dependencies = DEPENDENCIES if syntax.zero else ()
    return Language(syntax.language, accesses, (*others, *fences), dependencies, syntax.printed)


def _exclusive(text: str, loads: tuple[str, str], stores: tuple[str, str], acq: str) -> list[Row]:
    """A row for each of the loads, plain or with the powers `acq`, and each store, plain or releasing."""
    return [
        (f"r w exclusive {acq * a} {'rel' * b}", f"x{'a' * a}{'l' * b}", text % (loads[a], stores[b]))
        for b, a in product((0, 1), repeat=2)
    ]


def _numbered(prefix: str, first: int, last: int) -> list[str]:
    return [f"{prefix}{n}" for n in range(first, last + 1)]


_EAX = ("EAX", "EBX", "ECX", "EDX", "ESI", "EDI")
_X86 = _language(
    _Syntax("X86", _EAX, _EAX),
    forms(
        ("r", "", "MOV {r},[{x}]"), ("w", "", "MOV [{x}],${n}"), ("r w", "", "MOV {r},${n}; XCHG [{x}],{r}")
    ),
    "mfence",
    {"sfence": "ww"},
    *forms(("rr", "lfence", "LFENCE")),
)
_X86_64 = _language(
    _Syntax(
        "X86_64",
        [f"%{name.lower()}" for name in _EAX] + ["%r8d", "%r9d"],
        [f"r{name[1:].lower()}" for name in _EAX] + ["r8", "r9"],
    ),
    forms(
        ("r", "", "movl ({x}),{r}"),
        ("w", "", "movl ${n},({x})"),
        ("r w", "", "movl ${n},{r}; xchgl {r},({x})"),
    ),
    "mfence",
    {"sfence": "ww"},
    *forms(("rr", "lfence", "lfence")),
)
_PPC = _language(
    _Syntax(
        "PPC",
        _numbered("r", 1, 28),
        _numbered("r", 1, 28),
        "li {v},{n}",
        "xor {z},{r},{r}",
        "add {a},{p},{z}",
        "add {v},{v},{z}",
        "cmpw {r},{r}; beq {l}; {l}:",
    ),
    forms(
        ("r", "", "lwz {r},0({p})"),
        ("w", "", "stw {v},0({p})"),
        ("r w", "", "li {s},1; lwarx {r},r0,{p}; stwcx. {v},r0,{p}; bne {l}; li {s},0; {l}:"),
    ),
    "sync",
    {"lwsync": "rr rw ww"},
    *forms(("i", "isync", "isync"), ("ww", "eieio", "eieio")),
)
_AARCH64 = _language(
    _Syntax(
        "AArch64",
        _numbered("W", 0, 27),
        _numbered("X", 0, 27),
        "MOV {v},#{n}",
        "EOR {z},{r},{r}",
        "ADD {a},{p},{z},SXTW",
        "ADD {v},{v},{z}",
        "CBNZ {r},{l}; {l}:",
    ),
    forms(
        ("r", "p", "LDR {r},[{p}]"),
        ("r pc", "q", "LDAPR {r},[{p}]"),
        ("r pc acq", "a", "LDAR {r},[{p}]"),
        ("w", "p", "STR {v},[{p}]"),
        ("w rel", "l", "STLR {v},[{p}]"),
        ("r w amo", "p", "SWP {v},{r},[{p}]"),
        ("r w amo pc acq", "a", "SWPA {v},{r},[{p}]"),
        ("r w amo rel", "l", "SWPL {v},{r},[{p}]"),
        ("r w amo pc acq rel", "al", "SWPAL {v},{r},[{p}]"),
        *_exclusive("%s {r},[{p}]; %s {s},{v},[{p}]", ("LDXR", "LDAXR"), ("STXR", "STLXR"), "pc acq"),
    ),
    "dmb.sy",
    {"dmb.ld": "rr rw", "dmb.st": "ww"},
    *forms(
        ("i", "isb", "ISB"),
        ("rr rw done", "dsb.ld", "DSB LD"),
        ("ww done", "dsb.st", "DSB ST"),
        (f"{_FULL} done", "dsb.sy", "DSB SY"),
    ),
)
_RISCV = _language(
    _Syntax(
        "RISCV",
        _numbered("x", 5, 31),
        _numbered("x", 5, 31),
        "ori {v},x0,{n}",
        "xor {z},{r},{r}",
        "add {a},{p},{z}",
        "add {v},{v},{z}",
        "bne {r},x0,{l}; {l}:",
    ),
    forms(
        ("r", "p", "lw {r},0({p})"),
        ("r acq", "aq", "lw.aq {r},0({p})"),
        ("w", "p", "sw {v},0({p})"),
        ("w rel", "rl", "sw.rl {v},0({p})"),
        ("r w amo", "p", "amoswap.w {r},{v},({p})"),
        ("r w amo acq", "aq", "amoswap.w.aq {r},{v},({p})"),
        ("r w amo rel", "rl", "amoswap.w.rl {r},{v},({p})"),
        ("r w amo acq rel", "ar", "amoswap.w.aq.rl {r},{v},({p})"),
        *_exclusive("%s {r},0({p}); %s {s},{v},0({p})", ("lr.w", "lr.w.aq"), ("sc.w", "sc.w.rl"), "acq"),
    ),
    "fence.rw.rw",
    {},
    *forms(
        *(
            (" ".join(map("".join, product(a, b))), f"fence.{a}.{b}", f"fence {a},{b}")
            for a, b in product(("r", "w", "rw"), repeat=2)
            if a + b != "rwrw"
        ),
        ("rr rw ww", "fence.tso", "fence.tso"),
    ),
)
_ARM = _language(
    _Syntax(
        "ARM",
        _numbered("R", 0, 12),
        _numbered("R", 0, 12),
        "MOV {v},#{n}",
        "EOR {z},{r},{r}",
        "ADD {a},{p},{z}",
        "ADD {v},{v},{z}",
        "CMP {r},{r}; BNE {l}; {l}:",
    ),
    forms(
        ("r", "", "LDR {r},[{p}]"),
        ("w", "", "STR {v},[{p}]"),
        ("r w", "", "LDREX {r},[{p}]; STREX {s},{v},[{p}]"),
    ),
    "dmb",
    {"dmb.st": "ww"},
    *forms(("i", "isb", "ISB"), ("ww done", "dsb.st", "DSB ST"), (f"{_FULL} done", "dsb", "DSB")),
)
_AARCH32 = _ARM._replace(  # ARMv7 has no acquire or release.
    name="AArch32",
    accesses=forms(
        ("r", "p", "LDR {r},[{p}]"),
        ("r acq", "a", "LDA {r},[{p}]"),
        ("w", "p", "STR {v},[{p}]"),
        ("w rel", "l", "STL {v},[{p}]"),
        *_exclusive("%s {r},[{p}]; %s {s},{v},[{p}]", ("LDREX", "LDAEX"), ("STREX", "STLEX"), "acq"),
    ),
)
_BPF = Language(
    "BPF",
    forms(
        ("r", "once", "{r} = *(u32 *)({p} + 0)"),
        ("r acq", "acquire", "{r} = load_acquire((u32 *)({p} + 0))"),
        ("w", "once", "*(u32 *)({p} + 0) = {v}"),
        ("w rel", "release", "store_release((u32 *)({p} + 0), {v})"),
        ("r w acq rel", "mb", "{r} = {v}; {r} = xchg_32_32({p} + 0, {r})"),
    ),
    (),  # It has no fence.
    DEPENDENCIES,
    _Syntax(
        "BPF",
        _numbered("r", 0, 9),
        _numbered("r", 0, 9),
        "{v} = {n}",
        "{z} = {r}; {z} ^= {r}",
        "{z} += {p}; {a} = {z}",
        "{v} += {z}",
        "if {r} != {r} goto {l}; {l}:",
    ).printed,
)
ASSEMBLIES = (_AARCH32, _AARCH64, _ARM, _BPF, _PPC, _RISCV, _X86, _X86_64)

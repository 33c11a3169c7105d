"""Which architecture a model is for. That follows from the sets that it names, and from what it forbids.

Only axioms and `undefined_unless` checks count: not a set that only a flag mentions, and not --skip-check.
The weak outcomes that choose among x86's schemes are those of MP, LB, WRC, ISA2, IRIW and 2+2W. A model is
release/acquire if it names none of F, A and X, allows SB, and forbids MP, LB, WRC, ISA2 and SB with updates.
One that forbids all of these and SB needs no fences; where a `with … from` leaves that open, an unseen fence
gets a warning even in .ax.
"""

from itertools import product

from axiomatic.cat.content import sets_used
from axiomatic.cat.model import Model
from axiomatic.cat.nodes import Node
from axiomatic.cat.patterns import Pattern, forbids
from axiomatic.graphs.algebra import MAYBE, TRUE, Relation, diagonal
from axiomatic.graphs.events import INITIAL, Event, UnrolledThread
from axiomatic.program.expressions import Address
from axiomatic.targets.architectures import (
    AARCH32,
    AARCH64,
    ARCHITECTURES,
    ARM,
    BPF,
    CAUSAL,
    LINUX,
    NEUTRAL,
    PSO,
    SPECULATIVE,
    X86,
    Architecture,
    C,
)

# The weak executions of the classic tests.
# Bars part the threads. Wx1 writes 1 to x, Rx1 reads that, and Ux2 reads it and writes 2. Values follow co.
# A semicolon is where a write releases.
_RELEASE_ACQUIRE = (
    "Wx1 ; Wy1 | Ry1 Rx0",  # MP
    "Rx1 ; Wy1 | Ry1 ; Wx1",  # LB
    "Wx1 | Rx1 ; Wy1 | Ry1 Rx0",  # WRC
    "Wx1 ; Wy1 | Ry1 ; Wz1 | Rz1 Rx0",  # ISA2
)
_STORE_ORDER = (
    *_RELEASE_ACQUIRE,
    "Wx1 | Wy1 | Rx1 Ry0 | Ry1 Rx0",  # IRIW
    "Wx2 ; Wy1 | Wy2 ; Wx1",  # 2+2W
)
_SB = "Wx1 Ry0 | Wy1 Rx0"
_SB_WITH_UPDATES = "Wx1 Uf1 Ry0 | Wy1 Uf2 Rx0"
_SETS = {"R": ("M", "R"), "W": ("M", "W"), "U": ("M", "R", "W", "RMW", "X")}
_KERNEL_MARKS = {"'once", "'mb", "'rmb", "'wmb"}


def named_by(model: Model) -> list[Architecture]:
    return [architecture for architecture in ARCHITECTURES if architecture.sets & sets_used(model)]


def recognised(model: Model) -> Architecture:
    named, used = named_by(model), sets_used(model)
    if named in ([BPF], [BPF, C]) and used & C.sets <= {"SC"}:
        return BPF
    if named in ([ARM], [AARCH64, ARM]):
        return AARCH64 if "DMB.SY" in used else AARCH32 if "L" in used else ARM
    if C in named:
        return C
    if any(name.lower() in _KERNEL_MARKS for name in used):
        return LINUX
    if named == [X86]:
        return _with_x86_fences(model)
    if named:
        return named[0] if len(named) == 1 else NEUTRAL
    sees_more_than_accesses = used & {"F", "A", "X", *model.annotations}
    return CAUSAL if not sees_more_than_accesses and _is_causal(model) else NEUTRAL


def _with_x86_fences(model: Model) -> Architecture:
    """The one whose scheme has the fewest fences, and still gives release and acquire their meaning."""
    if _forbids_all(model, *_STORE_ORDER):
        return X86
    return PSO if _forbids_all(model, *_STORE_ORDER, release="SFENCE") else SPECULATIVE


def _is_causal(model: Model) -> bool:
    """Every access releases or acquires, a full fence is needed, and an update serves as one."""
    return not _forbids_all(model, _SB) and _forbids_all(model, *_RELEASE_ACQUIRE, _SB_WITH_UPDATES)


def seems_sequential(model: Model) -> bool:
    """Whether it forbids the weak outcome of every classic test, as sequential consistency does."""
    return _forbids_all(model, _SB, *_STORE_ORDER)


def _forbids_all(model: Model, *executions: str, release: str = "") -> bool:
    """Whether it surely forbids each one, with the fence `release`, if any, for each semicolon."""
    return all(forbids(model, _Execution(text.replace(";", release))) for text in executions)


class _Execution(Pattern):
    def __init__(self, text: str) -> None:
        threads = [thread.split() for thread in text.split("|")]
        cells = sorted({word[1] for words in threads for word in words if word[0] in _SETS})
        self.written: dict[Event, int] = {}
        self.read: dict[Event, int] = {}
        runs = [self._run(INITIAL, [f"W{cell}0" for cell in cells])]
        super().__init__(runs + [self._run(n, words) for n, words in enumerate(threads)])

    def _run(self, thread: int, words: list[str]) -> UnrolledThread:
        run = UnrolledThread()
        for index, word in enumerate(words):
            tags = _SETS.get(word[0], ("F", word)) + (("IW",) if thread == INITIAL else ())
            event = Event(thread, index, 0, dict.fromkeys(tags, 1))
            event.before = (1 << index) - 1
            run.events.append(event)
            if "M" in tags:
                event.address = Address(word[1])
            if "W" in tags:
                self.written[event] = int(word[2])
            if "R" in tags:
                self.read[event] = int(word[2]) - ("W" in tags)
        return run

    def unknown(self, node: Node) -> Relation:
        if node.operator == "primitive":
            return self.primitive(node.detail)
        return {x: dict.fromkeys([x] if node.diagonal else self.events, MAYBE) for x in self.events}

    def primitive(self, name: str) -> Relation:
        if name == "FW":
            return diagonal(dict.fromkeys(self.written.keys() - self.primitive("co").keys(), TRUE))
        if name not in ("rf", "co"):
            return super().primitive("loc" if name == "scl" else name)
        edges: Relation = {}
        targets = self.read if name == "rf" else self.written
        for (x, first), (y, second) in product(self.written.items(), targets.items()):
            if x.address == y.address and (first == second if name == "rf" else first < second):
                edges.setdefault(x, {})[y] = TRUE
        return edges

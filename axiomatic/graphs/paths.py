"""The state of a thread part-way through unrolling, and how states merge where paths meet."""

from itertools import pairwise
from typing import NamedTuple, TypeAlias

from axiomatic.graphs.events import Event
from axiomatic.graphs.terms import Symbol, Term, Terms, opposite
from axiomatic.program.expressions import Register
from axiomatic.support.clock import tick


class Origin(NamedTuple):
    """An event that a register or a branch depends on."""

    event: Event
    picked: bool = False  # It only selected the value.
    scope: str | None = None  # The label at which a control dependency ends.


Taint: TypeAlias = dict[Origin, Term]  # With the condition under which each dependency exists.
CLEAN: Taint = {}


class Path:
    """Stands for all the paths that reach one point of the unrolled code."""

    def __init__(self, terms: Terms, registers: dict[Register, Term]) -> None:
        self.terms = terms
        self.guard: Term = 1
        self.literals: tuple[Term, ...] = ()  # The guard's conjuncts.
        self.registers = registers
        self.taints: dict[Register, Taint] = {}
        self.control = CLEAN
        self.before = 0  # The events so far, as a bit set.
        self.acted = False  # Whether the current statement has had an event.
        self.forks: tuple[int, ...] = ()  # Saved values of `before`, around unsequenced operands.

    def read(self, register: Register) -> Term:
        return self.registers.get(register, 0)

    def given(self, condition: Term) -> "Path | None":
        """The paths on which the Boolean `condition` holds, if there can be any."""
        if condition == 0 or self.excludes((condition,)):
            return None
        path = object.__new__(Path)  # copy.copy takes five times as long.
        vars(path).update(vars(self))
        path.registers, path.taints = dict(self.registers), dict(self.taints)
        if condition != 1 and condition not in self.literals:
            path.guard = self.terms.apply("&&", self.guard, condition)
            path.literals += (condition,)
        return path

    def excludes(self, literals: tuple[Term, ...]) -> bool:
        halves = [
            half for t in literals if isinstance(t, Symbol) and t.operator == "&&" for half in t.operands
        ]
        return any(opposite(mine, theirs) for theirs in (*literals, *halves) for mine in self.literals)


def joined(terms: Terms, *taints: Taint) -> Taint:
    result: Taint = {}
    for taint in taints:
        for origin, when in taint.items():
            result[origin] = either(terms, result.get(origin, 0), when)
    return result


def either(terms: Terms, a: Term, b: Term) -> Term:
    return a if a == b else terms.apply("||", a, b)


def merge(paths: list[Path]) -> Path | None:
    """One state for several exclusive ones. Those that parted last merge first, so that guards cancel."""
    paths = list(paths)
    if len(paths) > 2:  # Sorting brings paths with a common beginning together.
        rank: dict[Term, int] = {}
        paths.sort(key=lambda path: [rank.setdefault(literal, len(rank)) for literal in path.literals])
    shared = [_shared(a, b) for a, b in pairwise(paths)]
    while shared:
        tick()
        n = shared.index(max(shared))
        paths[n : n + 2] = [_merge(paths[n], paths[n + 1], shared.pop(n))]
    return paths[0] if paths else None


def _shared(a: Path, b: Path) -> int:
    pairs = enumerate(zip(a.literals, b.literals, strict=False))
    return next((n for n, (x, y) in pairs if x is not y), min(len(a.literals), len(b.literals)))


def _merge(a: Path, b: Path, shared: int) -> Path:
    terms = a.terms
    test = terms.both(a.literals[shared:])
    reached = terms.apply("||", test, terms.both(b.literals[shared:]))

    def taint(yes: Taint, no: Taint) -> Taint:
        if yes is no:
            return yes
        result = {}
        for origin in yes | no:
            # An edge counts only when its event executes, which may already tell the two sides apart.
            on_a, on_b = (path.before >> origin.event.index & 1 for path in (a, b))
            ours, theirs = yes.get(origin, 0), no.get(origin, 0)
            result[origin] = terms.apply("?:", test if on_a == on_b else on_a, ours, theirs)
        return result

    registers = {r: terms.apply("?:", test, a.read(r), b.read(r)) for r in a.registers | b.registers}
    path = Path(terms, registers)
    path.literals = a.literals[:shared] + (() if reached == 1 else (reached,))
    path.guard = terms.both(path.literals)
    path.taints = {r: taint(a.taints.get(r, CLEAN), b.taints.get(r, CLEAN)) for r in a.taints | b.taints}
    path.control = taint(a.control, b.control)
    path.before, path.forks, path.acted = a.before | b.before, a.forks, a.acted or b.acted
    return path

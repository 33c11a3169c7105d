"""The automaton that follows the cycles of some axioms, for the kinds of event that one program has."""

from collections.abc import Collection, Iterable, Iterator
from functools import cache
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.axioms import is_coherence
from axiomatic.cat.model import Axiom
from axiomatic.proofs.robustness.monitor import paths
from axiomatic.proofs.robustness.monitor.kinds import Kind, is_member
from axiomatic.proofs.robustness.monitor.paths import COMMUNICATION, Edge, Ends, Path
from axiomatic.proofs.robustness.monitor.relations import called, lap_of, path_of
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.digraphs import components

_MAX_ARROWS = 5_000


class Arrow(NamedTuple):
    """A state: an edge that has left its source, and what must follow it."""

    edge: Edge
    rest: tuple[Path, ...]  # The last is the lap, after which the axiom's path starts again.
    lapped: bool = False

    @property
    def scope(self) -> Ends | None:
        return next((path.detail for path in self.rest if path.operator == "leave"), None)

    @property
    def laps_once(self) -> bool:
        """`irreflexive` forbids the cycles of one lap, and `acyclic` those of any number."""
        once: bool = self.rest[-1].detail
        return once


class Move(NamedTuple):
    """What an arrow becomes at an event. There it may end a scope, and then begin one."""

    arrow: int
    leaves: Ends | None
    enters: Ends | None


def lap(path: Path, once: bool = False) -> Path:
    return paths.make("lap", (paths.factored(path),), once)


def lap_for(axiom: Axiom) -> Path | None:
    """None if coherence and atomicity imply it."""
    r = axiom.relation
    if axiom.negated:
        return lap(paths.LOST)
    if is_coherence(axiom) or _is_atomicity(axiom):
        return None
    if axiom.test == "acyclic" or (axiom.test == "irreflexive" and r.operator == "plus"):
        return lap(path_of(nodes.generator(r)))
    if axiom.test == "irreflexive":
        return lap(lap_of(r), once=True)
    if r.operator == "intersection" and nodes.IDENTITY in r.operands:
        return lap(paths.choice(lap_of(s) for s in r.operands if s is not nodes.IDENTITY), once=True)
    return lap(paths.NOTHING if r is nodes.EMPTY else paths.LOST)


def _is_atomicity(axiom: Axiom) -> bool:
    if axiom.test != "empty" or axiom.relation.operator != "intersection":
        return False
    fr, rmw = nodes.from_read(nodes.RF, nodes.CO), nodes.primitive("rmw")
    fre, coe = (nodes.intersection(r, nodes.EXT) for r in (fr, nodes.CO))
    around = [path_of(nodes.sequence(fre, coe)), path_of(nodes.sequence(fr, nodes.CO))]
    a, b = axiom.relation.operands
    return any(
        path_of(s) in around and all(part is rmw or part.diagonal for part in nodes.alternatives(r))
        for r, s in ((a, b), (b, a))
    )


class Automaton:
    """`relations` names those within a thread that may have an edge. Arrows are known by their numbers."""

    def __init__(self, laps: Iterable[Path], kinds: Collection[Kind], relations: Collection[str]) -> None:
        self.kinds, self.relations = kinds, relations
        self.arrows: list[Arrow] = []
        self.numbers: dict[Arrow, int] = {}
        self.moves: list[dict[Kind, list[Move]]] = []
        # The laps of which something was lost, or that an execution of SC may complete.
        self.inexact: set[Path] = set()
        for start in laps:
            for kind in kinds:
                list(self._onward((*start.parts, start), False, kind, beginning=True))
        onward = cache(lambda *state: list(dict.fromkeys(self._onward(*state))))
        while len(self.moves) < len(self.arrows):
            tick()
            edge, rest, lapped = self.arrows[len(self.moves)]
            self.moves.append({kind: onward(rest, lapped, kind) for kind in kinds if _may_end(edge, kind)})
        self.unlapped = [self.numbers[arrow._replace(lapped=False)] for arrow in self.arrows]
        self.useful = self._keep_laps()
        self.origins: list[int] = []  # The unlapped edges of communication, once it has been reduced.

    def _number(self, arrow: Arrow) -> int:
        if arrow not in self.numbers:
            if len(self.arrows) > _MAX_ARROWS:
                raise LimitError(f"the model's monitor has more than {_MAX_ARROWS:,} states")
            self.numbers[arrow] = len(self.arrows)
            self.arrows.append(arrow)
            self._number(arrow._replace(lapped=False))
        return self.numbers[arrow]

    def _onward(
        self, rest: tuple[Path, ...], lapped: bool, kind: Kind, beginning: bool = False
    ) -> Iterator[Move]:
        """Follows what must come next, up to the edges that leave an event of this kind."""
        pending: list[tuple[tuple[Path, ...], bool, Ends | None, Ends | None]] = [(rest, lapped, None, None)]
        seen = set()
        while pending:
            if (state := pending.pop()) in seen:
                continue
            seen.add(state)
            (path, *_), lapped, leaves, enters = state
            rest, ways = state[0][1:], []
            match path.operator:
                case "edge" if self._may_start(path.detail, kind):
                    yield Move(self._number(Arrow(path.detail, rest, lapped)), leaves, enters)
                case "test" | "lost":
                    holds = None if path is paths.LOST else is_member(path.detail, kind)
                    self.inexact.update(rest[-1:] if holds is None else ())
                    ways = [rest] if holds else []
                case "sequence":
                    ways = [path.parts + rest]
                case "choice":
                    ways = [(part, *rest) for part in path.parts]
                case "plus":
                    ways = [(*path.parts, paths.choice([paths.STAY, path]), *rest)]
                case "call":
                    ways = [(called(*path.detail), *rest)]
                case "within":
                    ways, enters = [(*path.parts, paths.make("leave", (), path.detail), *rest)], path.detail
                case "leave" if enters:  # Both ends are this event.
                    holds = {"ext": False, "loc": kind.located, "elsewhere": not kind.located}.get(
                        enters, True
                    )
                    ways, enters = [rest] if holds else [], None
                case "leave":
                    ways, leaves = [rest], path.detail
                case "lap" if beginning:
                    self.inexact.add(path)
                case "lap" if not (lapped and path.detail):
                    ways, lapped = [(*path.parts, path)], True
            pending += [(way, lapped, leaves, enters) for way in ways]

    def _may_start(self, edge: Edge, kind: Kind) -> bool:
        if edge.name in COMMUNICATION:
            return ("R" if edge.name == "fr" else "W") in kind.tags
        return {edge.name, *edge.also}.issubset(self.relations) and (kind.located or not edge.same_cell)

    def _keep_laps(self) -> set[int]:
        """Drops the arrows that are on no lap. Gives the unlapped ones that are left."""
        onward: dict[int, set[int]] = {}
        for n, arrow in enumerate(self.arrows):
            if not arrow.lapped:
                onward[n] = {move.arrow for moves in self.moves[n].values() for move in moves}
        graph = {n: {self.unlapped[to] for to in targets} for n, targets in onward.items()}
        useful = set()
        for group in map(set, components(graph)):
            if any(self.arrows[to].lapped and self.unlapped[to] in group for n in group for to in onward[n]):
                useful |= group
        for by_kind in self.moves:
            for kind, moves in by_kind.items():
                by_kind[kind] = [move for move in moves if self.unlapped[move.arrow] in useful]
        return useful


def _may_end(edge: Edge, kind: Kind) -> bool:
    if edge.name in COMMUNICATION:
        return ("R" if edge.name == "rf" else "W") in kind.tags
    if edge.name in ("data", "pick-data", "rmw", "amo") and "M" in kind.tags and "W" not in kind.tags:
        return False
    return kind.located or not (edge.same_cell or edge.name.endswith(("addr", "data")))

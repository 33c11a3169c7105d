"""Makes an automaton small by simulation: an arrow is not needed beside one that can do all that it can.

After a fence, say, the edges of po reach all that the dependencies would.
"""

from collections.abc import Iterator
from functools import cache, lru_cache

from axiomatic.graphs.masks import image, joined
from axiomatic.proofs.robustness.monitor.automaton import Arrow, Automaton, Move
from axiomatic.proofs.robustness.monitor.kinds import Kind
from axiomatic.proofs.robustness.monitor.paths import COMMUNICATION, LOCAL, Edge, Ends, Path
from axiomatic.support.digraphs import members, reached

_PO = Edge("po")


@lru_cache(maxsize=64)
def reduced(
    laps: tuple[Path, ...], kinds: frozenset[Kind], relations: frozenset[str]
) -> tuple[Automaton, list[int]]:
    """The automaton and, for each arrow, the mask of those that simulate it."""
    automaton = Automaton(laps, sorted(kinds, key=Kind.rank), relations)
    above = _simulation(automaton)

    # Of arrows that simulate each other, one stands for all.
    def standing_for(n: int) -> int:
        return next(a for a in members(above[n] or 1 << n) if a == n or above[a] >> n & 1)

    chosen = [standing_for(n) for n in range(len(above))]

    @cache
    def best(*moves: Move) -> list[Move]:
        merged = dict.fromkeys(Move(chosen[arrow], leaves, enters) for arrow, leaves, enters in moves)
        present = sum(1 << arrow for arrow in {move.arrow for move in merged})
        rivals = {move: members(above[move.arrow] & present & ~(1 << move.arrow)) for move in merged}
        return [move for move in merged if not any((rival, *move[1:]) in merged for rival in rivals[move])]

    automaton.moves = [{kind: best(*moves) for kind, moves in own.items()} for own in automaton.moves]
    automaton.unlapped = [chosen[n] for n in automaton.unlapped]
    automaton.origins = _origins(automaton, {chosen[n] for n in automaton.useful})
    return automaton, above


def _origins(automaton: Automaton, candidates: set[int]) -> list[int]:
    """The edges of communication that one of them can still lead to."""

    def onward(n: int) -> Iterator[int]:
        return (move.arrow for moves in automaton.moves[n].values() for move in moves)

    origins = {n for n in candidates if automaton.arrows[n].edge.name in COMMUNICATION}
    while unused := origins - {automaton.unlapped[to] for n in reached(onward, origins) for to in onward(n)}:
        origins -= unused
    return sorted(origins)


def _simulation(automaton: Automaton) -> list[int]:
    arrows, useful = automaton.arrows, automaton.useful
    alive = [n for n in range(len(arrows)) if automaton.unlapped[n] in useful]
    alike: dict[Arrow, int] = {}
    for n in alive:
        alike[_outline(arrows[n])] = alike.get(_outline(arrows[n]), 0) | 1 << n
    candidates = {b: joined(mask for a, mask in alike.items() if _may_simulate(a, b)) for b in alike}
    above = [0] * len(arrows)
    # For a kind and what a move does to scopes: each target's sources.
    sources: dict[tuple[Kind, Ends | None, Ends | None], dict[int, int]] = {}
    for n in alive:
        above[n] = candidates[_outline(arrows[n])]
        for kind, moves in automaton.moves[n].items():
            for target, leaves, enters in moves:
                row = sources.setdefault((kind, leaves, enters), {})
                row[target] = row.get(target, 0) | 1 << n
    # Kinds that the automaton cannot tell apart are one.
    rows = {(scoped, *row.items()): row for (_, *ends), row in sources.items() for scoped in [any(ends)]}
    lasting = sum(1 << n for n in alive if arrows[n].edge == _PO)
    known = None
    while known != above:
        known = above.copy()
        for (scoped, *_), row in rows.items():
            targets = sum(1 << target for target in row)
            for target, own in row.items():
                # Those that have as good a move. An edge of po may also just go on.
                matching = image(row, above[target] & targets) | (0 if scoped else above[target] & lasting)
                for n in members(own):
                    above[n] &= matching
        for n in (n for n in alive if arrows[n].edge.name in COMMUNICATION):
            again = above[automaton.unlapped[n]]  # From the last access it starts again, unlapped.
            above[n] = sum(1 << a for a in members(above[n]) if again >> automaton.unlapped[a] & 1)
    return above


def _outline(arrow: Arrow) -> Arrow:
    return arrow._replace(rest=tuple(path for path in arrow.rest if path.operator in ("leave", "lap")))


def _may_simulate(a: Arrow, b: Arrow) -> bool:
    if a.rest != b.rest or (a.lapped != b.lapped and a.laps_once):
        return False
    if b.edge.name in COMMUNICATION:
        return a.edge in (b.edge, Edge(b.edge.name)) and a.lapped >= b.lapped
    return a.edge == b.edge or (a.edge == _PO and b.edge.name in LOCAL)

"""What the edges of a violation's last access have reached so far.

A token is an edge that has left a marked event and waits for its targets. Each edge of the last access that
points back in the run is an origin, and has a set of tokens: a mask. The last access closes a cycle of the
automaton if the origins lead round to each other through it.
"""

from collections.abc import Iterator
from enum import Enum
from typing import NamedTuple, TypeAlias

from axiomatic.graphs.masks import joined
from axiomatic.proofs.robustness.monitor.automaton import Automaton
from axiomatic.proofs.robustness.monitor.paths import CARRIED, COMMUNICATION, Ends
from axiomatic.proofs.robustness.monitor.threads import NOWHERE, Action, Deed, Transfer
from axiomatic.support.digraphs import members, reached

Marking: TypeAlias = tuple[int, ...]  # By origin.

# The last access's cell is cut where that access belongs in coherence order. These stand for parts of it.
_BEFORE_CUT, _AFTER_CUT, _LAST_WRITE = -2, -3, -4
_NONE = -1


class Role(Enum):
    PLAIN = 0
    EARLY = 1  # It reads from the last access.
    EARLY_AT_CUT = 2  # It also writes, directly after the last access in coherence order.
    LAST = 3


class Token(NamedTuple):
    arrow: int
    scope: int  # The thread or cell at which its scope began.
    thread: int  # These two are its source's, where they matter.
    cell: int
    slot: int = _NONE  # Where a dependency is now.


class Marks:
    """With `early`, reads may take their value from the last access."""

    def __init__(self, automaton: Automaton, above: list[int], threads: int, early: bool) -> None:
        self.automaton, self.arrows = automaton, automaton.arrows
        self.above = above
        self.scopes = [arrow.scope for arrow in self.arrows]
        self.inexact = set(automaton.inexact)
        self.origins = {origin: n for n, origin in enumerate(self._origins(threads, early))}
        self.tokens: list[Token] = []
        self.lasting = [0] * threads  # The tokens that reach all later events of a thread.
        self._bits: dict[Token, int] = {}
        self._redundant: list[int] = []  # For each token, those that add nothing to it.
        self._covering: list[int] = []  # And those to which it adds nothing.
        self._in_thread = dict.fromkeys(range(threads), 0)  # The tokens that wait there.
        self._at_cell: dict[int, int] = {}
        self._images: dict[tuple[Action, Role], tuple[dict[int, int], dict[int, int]]] = {}
        self._cuts: dict[tuple[int, int], int] = {}
        self._closing: dict[tuple[Marking, Action], bool] = {}

    def _origins(self, threads: int, early: bool) -> Iterator[tuple[int, int]]:
        for n in self.automaton.origins:
            edge, scope = self.arrows[n].edge, self.scopes[n]
            if edge.internal or (edge.name == "rf" and not early):
                continue
            if scope in ("loc", "elsewhere"):
                self.inexact.add(self.arrows[n].rest[-1])
            elif scope is None:
                yield n, _NONE
            elif edge.name == "rf" or scope in ("int", "ext"):  # Its own thread is done with the cell.
                yield from ((n, thread) for thread in range(threads))

    def start(self, thread: int) -> Marking:
        """For a last access by this thread."""
        return tuple(
            self._bit(Token(n, scope, _NONE if edge.internal is None else thread, cell))
            for n, scope in self.origins
            for edge in [self.arrows[n].edge]
            for cell in [_LAST_WRITE if edge.name == "rf" else _AFTER_CUT]
        )

    def cut(self, marking: Marking, cell: int) -> Marking:
        """The cell's further writes come after the last access."""
        for mask in marking:
            if (mask, cell) not in self._cuts:
                moved = (self._at_cut(self.tokens[n], cell) for n in members(mask))
                self._cuts[mask, cell] = self._mask({token for tokens in moved for token in tokens})
        return tuple([self._cuts[mask, cell] for mask in marking])

    def _at_cut(self, token: Token, cell: int) -> list[Token]:
        if token.cell == _AFTER_CUT:
            return [token._replace(cell=cell)]
        shared = token.cell == cell and self.arrows[token.arrow].edge.name in COMMUNICATION
        return [token, token._replace(cell=_BEFORE_CUT)] if shared else [token]

    def after(self, marking: Marking, action: Action, role: Role) -> Marking:
        """After the last access, only the tokens that it has made."""
        of_masks, of_tokens = self._images.setdefault((action, role), ({0: 0}, {}))
        source, order = _meeting_places(action.cell, role)
        near = self._in_thread[action.thread] | self._at_cell.get(source, 0) | self._at_cell.get(order, 0)
        result = []
        for mask in marking:
            if (met := mask & near) not in of_masks:
                image = 0
                for n in members(met):
                    if n not in of_tokens:
                        of_tokens[n] = self._mask(self._image(self.tokens[n], action, role))
                    image |= of_tokens[n]
                of_masks[met] = image & ~joined(map(self._redundant.__getitem__, members(image)))
            result.append(of_masks[met] if role is Role.LAST else of_masks[met] | mask ^ met)
        return tuple(result)

    def within(self, a: Marking, b: Marking) -> bool:
        """Whether each token of a is in b, or would add nothing there."""
        for own, other in zip(a, b, strict=True):
            if (missing := own & ~other) and not all(self._covering[n] & other for n in members(missing)):
                return False
        return True

    def is_read(self, marking: Marking, action: Action, role: Role) -> bool:
        """Whether a token of rf waits where the action reads."""
        source, _ = _meeting_places(action.cell, role)
        waiting = members(joined(marking) & self._at_cell.get(source, 0))
        return any(self.arrows[self.tokens[n].arrow].edge.name == "rf" for n in waiting)

    def closes(self, marking: Marking, last: Action) -> bool:
        """Whether a cycle passes through `last`. The cell must have been cut."""
        if (marking, last) not in self._closing:
            self._closing[marking, last] = self._closes(marking, last)
        return self._closing[marking, last]

    def _closes(self, marking: Marking, last: Action) -> bool:
        onward: list[list[int]] = [[] for _ in marking]  # By edges that a cycle may have any number of.
        laps = []
        for origin, mask in enumerate(self.after(marking, last, Role.LAST)):
            for token in map(self.tokens.__getitem__, members(mask)):
                arrow = self.arrows[token.arrow]
                target = self.origins.get((self.automaton.unlapped[token.arrow], token.scope))
                if target is not None:
                    laps += [(origin, target)] if arrow.lapped else []
                    onward[origin] += [] if arrow.lapped and arrow.laps_once else [target]
        return any(origin in reached(onward.__getitem__, [target]) for origin, target in laps)

    def _bit(self, token: Token) -> int:
        if token not in self._bits:
            bit = self._bits[token] = 1 << len(self.tokens)
            edge, redundant, covering = self.arrows[token.arrow].edge, 0, 0
            groups, key = (
                (self._at_cell, token.cell) if edge.name in COMMUNICATION else (self._in_thread, token.thread)
            )
            for n in members(groups.get(key, 0)):
                if self._covers(token, self.tokens[n]):
                    redundant |= 1 << n
                    self._covering[n] |= bit
                elif self._covers(self.tokens[n], token):
                    covering |= 1 << n
                    self._redundant[n] |= bit
            groups[key] = groups.get(key, 0) | bit
            self.tokens.append(token)
            self._redundant.append(redundant)
            self._covering.append(covering)
            if edge.name == "po" and not edge.unwritten:
                self.lasting[token.thread] |= bit
        return self._bits[token]

    def _covers(self, a: Token, b: Token) -> bool:
        if a.arrow == b.arrow or not self.above[b.arrow] >> a.arrow & 1 or a.scope != b.scope:
            return False
        return a.thread in (_NONE, b.thread) and a.cell in (NOWHERE, b.cell) and a.slot in (_NONE, b.slot)

    def _mask(self, tokens: set[Token]) -> int:
        return sum(map(self._bit, tokens))

    def _image(self, token: Token, action: Action, role: Role) -> set[Token]:
        """The tokens that one has become after an action."""
        thread, current, made = action.thread, {token}, set[Token]()
        for event in action.events:
            source, order = _meeting_places(event.cell, role)
            new = {
                onward
                for token in current
                if self._reaches(token, thread, event, source, order)
                for onward in self._emitted(token, thread, event, order)
            }
            if "W" in event.kind.tags:
                current = {token for token in current if not self._overwritten(token, thread, event.cell)}
            current |= new
            made |= new
        if role is Role.LAST:
            return made
        return {kept for token in current for kept in self._transferred(token, action)}

    def _reaches(self, token: Token, thread: int, event: Deed, source: int, order: int) -> bool:
        edge = self.arrows[token.arrow].edge
        if edge.name in COMMUNICATION:
            if self.scopes[token.arrow] == "unwritten" and token.scope == thread and "W" in event.kind.tags:
                return False
            there = token.cell == (source if edge.name == "rf" else order)
            return there and edge.internal in (None, token.thread == thread)
        if token.thread != thread or edge.same_cell not in (None, token.cell == event.cell != NOWHERE):
            return False
        if edge.name == "po":
            return True
        names = {name for name, slots in event.incoming if slots >> token.slot & 1}
        return edge.name in names and edge.also <= names and names.isdisjoint(edge.without)

    def _emitted(self, token: Token, thread: int, event: Deed, order: int) -> Iterator[Token]:
        for arrow, leaves, enters in self.automaton.moves[token.arrow].get(event.kind, ()):
            if leaves and not _ends_agree(leaves, token.scope, thread, event.cell):
                continue
            scope = _NONE if leaves else token.scope
            if enters:
                scope = event.cell if enters in ("loc", "elsewhere") else thread
            edge = self.arrows[arrow].edge
            if edge.name in COMMUNICATION:
                yield Token(arrow, scope, _NONE if edge.internal is None else thread, order)
            else:
                cell = NOWHERE if edge.same_cell is None else event.cell
                yield Token(arrow, scope, thread, cell, _NONE if edge.name == "po" else event.slot)

    def _overwritten(self, token: Token, thread: int, cell: int) -> bool:
        edge = self.arrows[token.arrow].edge
        return token.cell == cell and (
            edge.name == "rf"
            or (edge.unwritten and token.thread == thread)
            or (self.scopes[token.arrow] == "unwritten" and token.scope == thread)
        )

    def _transferred(self, token: Token, action: Action) -> list[Token]:
        edge = self.arrows[token.arrow].edge
        if edge.name not in CARRIED or token.thread != action.thread:
            return [token]
        if edge.name == "amo" or edge.also:  # It ends within its instruction.
            return []
        ways = (way for way in action.transfers if way.source == token.slot and _carries(way, edge.name))
        return [token._replace(slot=way.target) for way in ways]


def _meeting_places(cell: int, role: Role) -> tuple[int, int]:
    """Where an access to the cell meets the tokens of rf, and where those of co and fr."""
    if role in (Role.PLAIN, Role.LAST):
        return (cell, cell) if role is Role.PLAIN else (_BEFORE_CUT, _BEFORE_CUT)
    return _LAST_WRITE, _AFTER_CUT if role is Role.EARLY else cell


def _ends_agree(ends: Ends, began: int, thread: int, cell: int) -> bool:
    if ends in ("loc", "elsewhere"):
        return (began == cell != NOWHERE) == (ends == "loc")
    return (began == thread) != (ends == "ext")


def _carries(way: Transfer, name: str) -> bool:
    """Whether what arrives there can still become an edge of this relation."""
    if (way.holder == "reservation") != (name == "rmw"):
        return False
    if way.holder == "branch" and not name.endswith("ctrl"):
        return False
    return not way.picked or name.startswith("pick-") or name == "ctrl"  # In C a branch makes a pick true.

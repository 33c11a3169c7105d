"""Reachability for finite control with lossy FIFO channels (Abdulla and Jonsson, 1993).

The control graph is built forward, with each channel blurred into the set of letters that it may hold.
A backward search over that graph then decides. It ends by Higman's lemma.
"""

from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Hashable, Iterable, Set
from enum import Enum, auto
from heapq import heappop, heappush
from itertools import count
from typing import Generic, NamedTuple, TypeAlias, TypeVar

from axiomatic.explorers.backward import is_subsequence
from axiomatic.support.scheduler import SLICE, Task

Q = TypeVar("Q", bound=Hashable)
Channel: TypeAlias = tuple[int, ...]


class Letter(NamedTuple):
    channel: Channel
    key: int = 0
    value: int = 0


class Verb(Enum):
    READ = auto()  # Drops what precedes the letter.
    PUSH = auto()
    REWRITE = auto()  # Gives the key this value throughout the channel.
    CLEAR = auto()
    SPLIT = auto()  # Moves some first part of the channel to the empty channel `into`.


class Action(NamedTuple):
    verb: Verb
    letter: Letter
    into: Channel = ()


Actions: TypeAlias = tuple[Action, ...]
Word: TypeAlias = tuple[Letter, ...]  # What the channels must hold at least. Sorted by channel alone.


class ChannelSystem(ABC, Generic[Q]):
    def __init__(self, start: Q) -> None:
        self.start = start
        self.letters: dict[Q, frozenset[Letter]] = {}  # For each control state of the graph.
        self._incoming: dict[Q, dict[tuple[Q, Actions], None]] = {start: {}}
        self._offers: dict[Q, Set[Letter]] = {}

    @abstractmethod
    def moves(self, state: Q, letters: Set[Letter]) -> Iterable[tuple[Actions, Q]]:
        """The transitions that may be possible when the channels hold at most `letters`."""

    @abstractmethod
    def offered(self, state: Q) -> Set[Letter]:
        """The letters that this state appends to their channels, in any order and any number of times."""

    def build(self) -> Task[None]:
        queue = {self.start: None}
        self._offers[self.start] = self.offered(self.start)
        self.letters[self.start] = frozenset(self._offers[self.start])
        for work in count(1):
            if not queue:
                return
            state = next(iter(queue))
            del queue[state]
            for actions, following in self.moves(state, self.letters[state]):
                if following not in self._offers:
                    self._offers[following] = self.offered(following)
                self._incoming.setdefault(following, {})[state, actions] = None
                letters = _after(self.letters[state], actions).union(self._offers[following])
                known = self.letters.get(following)
                if known is None or not letters <= known:
                    self.letters[following], queue[following] = letters.union(known or ()), None
            if work % (SLICE // 4) == 0:
                yield

    def reach(self, goals: Iterable[Q]) -> Task[Q | None]:
        """One of the goals that can be reached, if any can."""
        minimal: dict[Q, list[Word]] = {}
        heap: list[tuple[int, int, Q, Word, Q]] = []
        fresh: deque[tuple[Q, Word, Q]] = deque((goal, (), goal) for goal in goals)
        for work in count(1):
            while heap and not fresh:
                _, _, state, word, goal = heappop(heap)
                for source, actions in self._incoming[state] if word in minimal[state] else ():
                    if (before := _before(word, actions)) is not None:
                        fresh.append((source, before, goal))
            if not fresh:
                break
            state, word, goal = fresh.popleft()
            word, known = _without_last(word, self._offers[state]), minimal.setdefault(state, [])
            if state == self.start and not word:
                return goal
            if self.letters[state].issuperset(word) and not any(is_subsequence(w, word) for w in known):
                known[:] = [*(other for other in known if not is_subsequence(word, other)), word]
                heappush(heap, (len(word), work, state, word, goal))
            if work % (4 * SLICE) == 0:
                yield
        return None


def _after(letters: frozenset[Letter], actions: Actions) -> frozenset[Letter]:
    for verb, letter, into in actions:
        if verb in (Verb.CLEAR, Verb.SPLIT):
            emptied = into if verb is Verb.SPLIT else letter.channel
            moved = [old._replace(channel=into) for old in letters if into and old.channel == letter.channel]
            letters = frozenset(old for old in letters if old.channel != emptied).union(moved)
        elif verb is Verb.REWRITE:
            letters = frozenset(old for old in letters if old[:2] != letter[:2]) | {letter}
        elif verb is Verb.PUSH:
            letters |= {letter}
    return letters


def _before(word: Word, actions: Actions) -> Word | None:
    """The least that the channels must hold for `actions` to leave `word`; None if nothing will do."""
    for verb, letter, into in reversed(actions):
        own = [other for other in word if other.channel == letter.channel]
        if verb is Verb.READ:
            own.insert(0, letter)
        elif verb is Verb.PUSH:
            own = own[:-1] if own[-1:] == [letter] else own
        elif verb is Verb.SPLIT:
            own[:0] = [other._replace(channel=letter.channel) for other in word if other.channel == into]
        elif any(verb is Verb.CLEAR or (other.key == letter.key and other != letter) for other in own):
            return None
        else:
            own = [other for other in own if other != letter]
        rest = [other for other in word if other.channel not in (letter.channel, into)]
        word = tuple(sorted(rest + own, key=lambda other: other.channel))
    return word


def _without_last(word: Word, offered: Set[Letter]) -> Word:
    """Drops from the end of each channel the letters that can be appended here and now."""
    kept: list[Letter] = []
    for letter in reversed(word):
        if letter not in offered or (kept and kept[-1].channel == letter.channel):
            kept.append(letter)
    return tuple(reversed(kept))

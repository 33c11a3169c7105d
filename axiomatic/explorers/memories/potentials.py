"""SRA and WRA run backward, as the lossy systems loSRA and loWRA of Lahav and Boker (2022).

A thread's potential is a set of lists of options, each list a future that it must be able to follow. A read
option names a write by its thread and code, and carries a tag: the thread that may read it by an update, if
any. loWRA also has write options. An option is one character, and a list is a string of them.
"""

import sys
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import product
from typing import NamedTuple, TypeAlias

from axiomatic.explorers.automata import Automata
from axiomatic.explorers.backward import Constraints, Nodes, is_subsequence
from axiomatic.explorers.memory import put
from axiomatic.explorers.threads import READ, UPDATE, WRITE, Node
from axiomatic.support.errors import UnsupportedError

Potential: TypeAlias = frozenset[str]
Potentials: TypeAlias = tuple[Potential, ...]

_NOBODY = -1  # As a writer, the initialisation. As a tag, none.
_WRITE = -2  # The writer of a write option.
_CACHE = 1 << 17


class _Option(NamedTuple):
    writer: int
    cell: int
    value: int
    tag: int


class _Split(NamedTuple):
    """One way for a write to have supplied options of a list."""

    rest: str  # The list before the write.
    tail: str  # What the writer had to be able to do, for this thread to do it after reading the write.
    tag: int  # Of the supplied options.


class LossyCausal(Constraints[Potentials]):
    keeps_order = True

    def __init__(self, automata: Automata, weak: bool) -> None:
        super().__init__(automata)
        self.weak = weak
        self._threads = len(automata.nodes)
        self._width = (self._threads + 2) * (self._threads + 1) * automata.codes
        if self._width > sys.maxunicode:
            raise UnsupportedError("the program has too many threads and values for the backward search")
        self._options: dict[str, _Option] = {}
        self._splits = lru_cache(_CACHE)(self._split)
        self._prepended = lru_cache(_CACHE)(self._prepend)

    def _index(self, writer: int, tag: int) -> int:
        return ((writer - _WRITE) * (self._threads + 1) + tag - _NOBODY) * self.automata.codes

    def _option(self, writer: int, cell: int, value: int = 0, tag: int = _NOBODY) -> str:
        letter = chr(self._index(writer, tag) + self.automata.code(cell, value))
        if letter not in self._options:
            self._options[letter] = _Option(writer, cell, value, tag)
        return letter

    def _writers(self, nodes: Nodes, cell: int, value: int) -> list[int]:
        code, histories = self.automata.code(cell, value), self.automata.histories
        writers = [thread for thread, node in enumerate(nodes) if histories[thread][node].ever >> code & 1]
        return [_NOBODY, *writers] if self.automata.initial >> code & 1 else writers

    def goal(self, nodes: Nodes, contents: Mapping[int, int]) -> Iterator[Potentials]:
        """A write is the latest, or under WRA maximal, if every thread can still read it."""
        choices = [
            [self._option(writer, cell, value) for writer in self._writers(nodes, cell, value)]
            for cell, value in contents.items()
        ]
        for options in product(*choices):
            yield (_reduced(frozenset(options)),) * len(nodes)

    def undo(
        self, nodes: Nodes, after: Potentials, thread: int, node: Node, value: int
    ) -> Iterator[Potentials]:
        written = node.written(value)
        befores = [after] if written is None else self._undo_write(after, thread, node.cell, written)
        if node.kind == WRITE:
            yield from befores
            return
        assert node.kind in (READ, UPDATE)
        tag = _NOBODY if written is None else thread
        options = [self._option(w, node.cell, value, tag) for w in self._writers(nodes, node.cell, value)]
        for before in befores:
            for option in options:
                if (potential := self._prepended(option, before[thread])) is not None:
                    yield put(before, thread, potential)

    def _undo_write(self, after: Potentials, thread: int, cell: int, value: int) -> Iterator[Potentials]:
        lists = [(owner, future) for owner, potential in enumerate(after) for future in sorted(potential)]
        choices = [self._splits(future, owner == thread, thread, cell, value) for owner, future in lists]
        for splits in product(*choices):
            if self.weak and len({split.tag for split in splits} - {_NOBODY}) > 1:
                continue
            futures: list[set[str]] = [set() for _ in after]
            for (owner, _), (rest, tail, _) in zip(lists, splits, strict=True):
                futures[owner].add(rest)
                futures[thread].add(tail)
            before = tuple([_reduced(frozenset(own)) for own in futures])
            if not self.weak:
                yield before
            elif (potential := self._prepended(self._option(_WRITE, cell), before[thread])) is not None:
                yield put(before, thread, potential)

    def _split(self, future: str, own: bool, writer: int, cell: int, value: int) -> list[_Split]:
        """The supplied options can be taken to be the last few that match."""
        options = [self._options[letter] for letter in future]
        on_cell = [at for at, option in enumerate(options) if option.cell == cell]
        matching = [at for at in on_cell if options[at][:3] == (writer, cell, value)]
        splits: dict[str, _Split] = {}
        for first in [len(future), *reversed(matching)]:
            supplied = [at for at in matching if at >= first]
            others = [at for at in on_cell if at not in supplied]
            tags = {options[at].tag for at in supplied} - {_NOBODY}
            if self.weak:
                writes = [at for at in others if options[at].writer == _WRITE]
                legal = len(tags) < 2 and not (
                    supplied and any(at < supplied[-1] and (own or at > first) for at in writes)
                )
            else:
                legal = all(at < first and not own and options[at].tag == _NOBODY for at in others)
            if legal:
                tail = "".join(future[at] for at in range(first, len(future)) if at not in supplied)
                rest = self._normal(future[:first] + tail)
                splits[rest] = _Split(rest, self._normal(tail), max(tags, default=_NOBODY))
        return list(splits.values())

    def _prepend(self, letter: str, potential: Potential) -> Potential | None:
        """None if that puts a cell's initial value after a write that hides it."""
        writer, cell, _, _ = self._options[letter]
        if writer != _NOBODY and any(
            self._options[other][:2] == (_NOBODY, cell) for future in potential for other in future
        ):
            return None
        return _reduced(frozenset(self._normal(letter + future) for future in potential))

    def _normal(self, future: str) -> str:
        """Drops what asks nothing: a repeated read, and a write that no read of its cell directly follows."""
        kept: list[str] = []
        read_next = set()
        for letter in reversed(future):
            writer, cell, _, tag = self._options[letter]
            if writer != _WRITE:
                read_next.add(cell)
                if tag != _NOBODY or kept[-1:] != [letter]:
                    kept.append(letter)
            elif cell in read_next:
                read_next.remove(cell)
                kept.append(letter)
        return "".join(reversed(kept))

    def signature(self, constraint: Potentials) -> int:
        signature = 0
        for potential in reversed(constraint):
            signature = signature << self._width | _letters(potential)
        return signature

    def possible(self, nodes: Nodes) -> int:
        histories = [self.automata.histories[thread][node] for thread, node in enumerate(nodes)]
        untouched = self.automata.initial
        for history in histories:
            untouched &= history.unwritten
        signature = 0
        for thread, own in reversed(list(enumerate(histories))):
            letters = (1 << self.automata.codes) - 1 << self._index(_WRITE, _NOBODY)
            for tag in range(_NOBODY, self._threads):
                latest = tag != _NOBODY and not self.weak  # Under SRA, an update reads the latest write.
                letters |= (untouched if latest else own.unwritten) << self._index(_NOBODY, tag)
                for writer, history in enumerate(histories):
                    codes = history.last if latest or writer == thread else history.ever
                    letters |= codes << self._index(writer, tag)
            signature = signature << self._width | letters
        return signature

    def covers(self, weaker: Potentials, stronger: Potentials) -> bool:
        return all(map(_below, weaker, stronger))

    def weight(self, constraint: Potentials) -> int:
        return sum(len(future) for potential in constraint for future in potential)

    def is_initial(self, constraint: Potentials) -> bool:
        """A write option cannot remain: `_normal` keeps one only before a read of a later write."""
        options = {
            self._options[letter] for potential in constraint for future in potential for letter in future
        }
        updated = [option.cell for option in options if option.tag != _NOBODY]
        return all(option.writer == _NOBODY for option in options) and (
            not self.weak or len(updated) == len(set(updated))
        )


@lru_cache(_CACHE)
def _reduced(futures: Potential) -> Potential:
    kept = (a for a in futures if not any(a != b and is_subsequence(a, b) for b in futures))
    return frozenset(kept) or frozenset({""})


@lru_cache(_CACHE)
def _below(weaker: Potential, stronger: Potential) -> bool:
    return all(any(is_subsequence(a, b) for b in stronger) for a in weaker)


@lru_cache(_CACHE)
def _letters(potential: Potential) -> int:
    return sum(1 << ord(letter) for letter in set("".join(potential)))

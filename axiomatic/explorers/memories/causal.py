"""RA, SRA and WRA as machines over messages, which forget what no thread can use any more.

The messages are in one list, by cell and then in coherence order. A view is a mask with two bits for each
of them: whether it is known to be overwritten and, for WRA, whether it happens before.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from itertools import product
from typing import Final, NamedTuple, TypeAlias

from axiomatic.explorers.memory import Memory, Option, State, put
from axiomatic.explorers.system import Communication, System, Transition
from axiomatic.explorers.threads import UPDATE, WRITE, Node
from axiomatic.support.clock import tick

# Cell, value, whether an update has read it, view. A plain tuple, as each write makes all of them anew.
Message: TypeAlias = tuple[int, int, bool, int]
_CELL: Final = 0
_VALUE: Final = 1
_VIEW: Final = 3
Messages: TypeAlias = tuple[Message, ...]
Views: TypeAlias = tuple[int, ...]

_OVERWRITTEN, _BEFORE = 1, 2
_MANY = 64  # Messages, from which on renumbering them is worth a look at the clock.


class _Outcome(NamedTuple):
    value: int
    source: int | None  # The index of the message read.
    position: int | None  # The index of the message written.
    messages: Messages
    views: Views


class Causal(Memory[Messages, int]):
    """RA, or else SRA if `strong`, or WRA if `weak`."""

    def __init__(self, system: System, strong: bool = False, weak: bool = False) -> None:
        super().__init__(system)
        system.refuse_lock("under release/acquire")
        self.strong = strong
        self.weak = weak

    def initial(self) -> State[Messages, int]:
        system = self.system
        return self._plain(system.start, [(cell, system.content(cell)) for cell in range(len(system.cells))])

    def access(self, state: State[Messages, int], thread: int) -> Sequence[Option[Messages, int]]:
        """In coherence order: the last option is the one that SC takes."""
        nodes, messages, views = state
        node = nodes[thread]
        if node.kind > UPDATE:
            return ((0, 0, messages, views),)
        outcomes = self._outcomes(*self._with_cell(messages, views, node.cell), thread, node)
        return [(way.value, note, way.messages, way.views) for note, way in enumerate(outcomes)]

    def latest(self, state: State[Messages, int], cell: int) -> Sequence[int]:
        _, messages, _ = state
        maximal = (messages[index] for index in self._maximal(messages, cell))
        return sorted({value for _, value, _, _ in maximal}) or (0,)

    def propagated(self, state: State[Messages, int]) -> Iterator[State[Messages, int]]:
        """The plain states that are left once every message has reached every thread."""
        nodes, messages, _ = state
        cells = sorted({cell for cell, _, _, _ in messages})
        for values in product(*(self.latest(state, cell) for cell in cells)):
            yield self._plain(nodes, list(zip(cells, values, strict=True)))

    def size(self, state: State[Messages, int]) -> int:
        _, messages, _ = state
        cells = [message[_CELL] for message in messages]
        size = 0
        while any(map(int.__eq__, cells, cells[size + 1 :])):
            size += 1
        return size

    def tidy(self, state: State[Messages, int]) -> State[Messages, int]:
        nodes, messages, views = state
        wanted = self.system.observed
        overwritten = 0
        if self.weak:
            for _, _, _, view in messages:
                overwritten |= view
        else:
            for node in nodes:
                wanted |= node.reads | node.writes
        useless = []
        for index, (cell, _, updated, _) in enumerate(messages):
            bit, flag = 1 << cell, _OVERWRITTEN << 2 * index
            if self.weak:
                maximal = not overwritten & flag
            else:
                maximal = index + 1 == len(messages) or messages[index + 1][_CELL] != cell
            if maximal and wanted & bit:
                continue
            writable = not (updated or self.strong)
            for node, view in zip(nodes, views, strict=True):
                if not view & flag and (node.reads & bit or (writable and node.writes & bit)):
                    break
            else:
                useless.append(index)
        views = tuple(
            [view if node.reads | node.writes else 0 for node, view in zip(nodes, views, strict=True)]
        )
        for index in reversed(useless):
            messages = messages[:index] + messages[index + 1 :]
        for index in reversed(useless):
            if len(messages) > _MANY:
                tick()
            low = (1 << 2 * index) - 1
            messages = tuple([(c, v, u, view & low | view >> 2 & ~low) for c, v, u, view in messages])
            views = tuple([view & low | view >> 2 & ~low for view in views])
        return nodes, messages, views

    def explain(self, steps: Sequence[Transition]) -> Communication:
        # Nothing is forgotten here. A note still names the same option, as only useless messages ever are.
        _, messages, views = self.initial()
        writers: list[int | None] = [None] * len(messages)
        sources = {}
        for at, (thread, node, _, note) in enumerate(steps):
            if node is not None and node.kind <= UPDATE:
                messages, views = self._with_cell(messages, views, node.cell)
                if len(messages) > len(writers):
                    writers.insert(_span(messages, node.cell).start, None)
                _, source, position, messages, views = [*self._outcomes(messages, views, thread, node)][note]
                if source is not None:
                    sources[at] = writers[source]
                if position is not None:
                    writers.insert(position, at)
        coherence: dict[int, list[int]] = {}
        for (cell, _, _, _), writer in zip(messages, writers, strict=True):
            if writer is not None:
                coherence.setdefault(cell, []).append(writer)
        return Communication(sources, None if self.weak else coherence)

    def _plain(self, nodes: tuple[Node, ...], contents: list[tuple[int, int]]) -> State[Messages, int]:
        view = _flags(range(len(contents)), _BEFORE) if self.weak else 0
        return nodes, tuple((cell, value, False, view) for cell, value in contents), (view,) * len(nodes)

    def _with_cell(self, messages: Messages, views: Views, cell: int) -> tuple[Messages, Views]:
        """Adds the initial message of a cell that was not known at the start."""
        span = _span(messages, cell)
        if span:
            return messages, views
        messages, views = self._make_room(messages, views, span.start, inherit=False)
        known = _BEFORE << 2 * span.start if self.weak else 0
        messages = (*messages[: span.start], (cell, 0, False, 0), *messages[span.start :])
        return messages, tuple(view | known for view in views)

    def _maximal(self, messages: Messages, cell: int) -> Sequence[int]:
        span = _span(messages, cell)
        if not self.weak:
            return span[-1:]
        return [i for i in span if not any(messages[j][_VIEW] >> 2 * i & _OVERWRITTEN for j in span)]

    def _outcomes(self, messages: Messages, views: Views, thread: int, node: Node) -> Iterator[_Outcome]:
        span = _span(messages, node.cell)
        if node.kind == WRITE and self.weak:
            yield _Outcome(0, None, *self._write(messages, views, thread, span, span[-1], node.value))
            return
        for index in span:
            if views[thread] >> 2 * index & _OVERWRITTEN:
                continue
            cell, value, updated, view = messages[index]
            can_follow = not updated and (not self.strong or index == span[-1])
            if node.kind == WRITE:
                if can_follow:
                    yield _Outcome(0, None, *self._write(messages, views, thread, span, index, node.value))
                continue
            acquired = put(views, thread, views[thread] | view)
            written = node.written(value)
            if written is None:
                yield _Outcome(value, index, None, messages, acquired)
            elif can_follow:
                marked = messages if self.strong else put(messages, index, (cell, value, True, view))
                yield _Outcome(value, index, *self._write(marked, acquired, thread, span, index, written))

    def _write(
        self, messages: Messages, views: Views, thread: int, span: range, after: int, value: int
    ) -> tuple[int, Messages, Views]:
        cell = messages[after][_CELL]
        if self.weak:  # There is no coherence order; sorting by value makes more states equal.
            position = next((index for index in span if messages[index][_VALUE] > value), span.stop)
            messages, views = self._make_room(messages, views, position, inherit=False)
            before = views[thread] & _flags(range(span.start, span.stop + 1), _BEFORE)
            view = views[thread] | before >> 1 | _BEFORE << 2 * position
        else:
            position = after + 1
            messages, views = self._make_room(messages, views, position, inherit=True)
            view = views[thread] | _flags(range(span.start, position), _OVERWRITTEN)
        messages = (*messages[:position], (cell, value, False, view), *messages[position:])
        return position, messages, put(views, thread, view)

    @staticmethod
    def _make_room(messages: Messages, views: Views, position: int, inherit: bool) -> tuple[Messages, Views]:
        """Opens a gap in every view. With `inherit`, whoever is past the message before it is past it too."""
        low = (1 << 2 * position) - 1
        kept = _OVERWRITTEN << 2 * position if inherit else 0
        return (
            tuple(
                [(c, v, u, view & low | (view & ~low) << 2 | view << 2 & kept) for c, v, u, view in messages]
            ),
            tuple([view & low | (view & ~low) << 2 | view << 2 & kept for view in views]),
        )


def _span(messages: Messages, cell: int) -> range:
    return range(bisect_left(messages, (cell,)), bisect_left(messages, (cell + 1,)))


def _flags(indices: range, flag: int) -> int:
    return ((1 << 2 * len(indices)) - 1) // 3 * flag << 2 * indices.start

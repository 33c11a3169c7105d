"""A program with some fences added to its text. What is checked is always the text that users get."""

from collections.abc import Callable, Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple, TypeAlias

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.frontends.edits.patch import Editor, Slot
from axiomatic.graphs.events import Event
from axiomatic.program.ops import FLUSHES, Load, Statement, Update
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.questions.fence.kinds import Kind, kinds_for
from axiomatic.support.errors import Span
from axiomatic.targets.schemes import FENCE_CELL
from axiomatic.witnesses.witness import Witness

Decide: TypeAlias = Callable[[Program, Options], Conclusion]


class Addition(NamedTuple):
    slot: Slot
    kind: Kind

    @property
    def penalty(self) -> int:
        """Breaks ties in cost: against a fence inside an expression or of two orders, and a distant flush."""
        return (
            self.slot.inner
            + (self.kind.key == "ACQ_REL")
            + (self.kind.tag in FLUSHES) * (1 if self.slot.after else 2)
        )


def editor_for(program: Program) -> Editor:
    if program.image:
        from axiomatic.frontends.edits.sources import SourcesEditor

        return SourcesEditor(program)
    if program.language == "ax" and program.asks_about_crashes:
        from axiomatic.frontends.edits.flushes import FlushEditor

        return FlushEditor(program)
    if program.language in ("ax", "C"):
        from axiomatic.frontends.edits.statements import StatementEditor

        return StatementEditor(program)
    if program.language == "automata":
        from axiomatic.frontends.edits.automata import AutomataEditor

        return AutomataEditor(program)
    from axiomatic.frontends.edits.tables import TableEditor

    return TableEditor(program)


class Candidate:
    def __init__(self, editor: Editor, model: Model, additions: Collection[Addition]) -> None:
        self.editor, self.model, self.additions = editor, model, frozenset(additions)
        texts: dict[Slot, list[str]] = {}
        for addition in sorted(additions):
            texts.setdefault(addition.slot, []).append(self.spelled(addition))
        self.patches = editor.patches(texts)
        self.patch = self.patches[0]
        self._origins: dict[Span, int | None] = {}

    def kinds(self, costs: Mapping[str, int]) -> list[Kind]:
        return kinds_for(self.editor.program, self.model, costs)

    def spelled(self, addition: Addition) -> str:
        return addition.kind.text

    @cached_property
    def program(self) -> Program:
        original = self.editor.program
        if not self.additions:
            return original
        file, defines = original.source.file, dict(original.defines)
        return self._renumbered(loading.parse(self.patch.text, file, defines=defines, model=self.model))

    def decided(self, decide: Decide, options: Options) -> Conclusion:
        return decide(self.program, options)

    def _renumbered(self, program: Program) -> Program:
        """Witnesses and messages then have the line numbers of the user's file."""
        threads = []
        for thread in program.threads:
            sites = []
            for span in thread.sites:
                sites.append(span._replace(line=self.patch.line_before(span.line)))
                self._origins[sites[-1]] = self.patch.origin(span)
            threads.append(thread._replace(sites=sites))
        recovery = program.recovery and self._renumbered(program.recovery)
        return program._replace(threads=tuple(threads), recovery=recovery)

    def slots(self, execution: Witness) -> Iterator[tuple[Slot, Event]]:
        """Each time that a thread passed a slot between two of its events, the second event."""
        for thread, run in zip(execution.program.threads, execution.graph.runs, strict=False):
            events = [event for event in run.events if event in execution.steps]
            following = iter(events)
            event = next(following, None)
            for guard, site, position in run.statements:
                while event and event.index < position:
                    event = next(following, None)
                offset = self.origin(thread.sites[site])
                if event and event is not events[0] and offset is not None and execution.holds(guard):
                    yield Slot(offset), event
            for event in events[1:] if self.program.language == "ax" else ():
                is_load = event.read and event.address != FENCE_CELL
                offset = self.origin(thread.sites[event.site]) if is_load else None
                if offset is not None and self.editor.can_precede(offset):
                    yield Slot(offset, inner=True), event

    def threads_at(self, slot: Slot) -> list[str]:
        """Threads of one template share their text, and so do the callers of a function."""
        kinds = (Load, Update) if slot.inner else (Statement,)
        start = slot.after or slot.offset
        return [
            thread.name
            for thread in self.program.all_threads
            if any(
                isinstance(op, kinds) and self.origin(thread.sites[op.site]) == start
                for op in thread.code.ops
            )
        ]

    def origin(self, span: Span) -> int | None:
        if span not in self._origins:
            self._origins[span] = self.patch.origin(span)
        return self._origins[span]

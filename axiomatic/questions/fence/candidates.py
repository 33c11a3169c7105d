"""A program with fences added to its text, or with other memory orders."""

from collections.abc import Collection, Iterator, Mapping
from functools import cached_property
from typing import NamedTuple

from axiomatic import loading
from axiomatic.cat.model import Model
from axiomatic.frontends.edits.editor import Editor, Slot
from axiomatic.frontends.edits.patch import Patch
from axiomatic.frontends.edits.sites import Orders, Role
from axiomatic.graphs.events import Event
from axiomatic.program.ops import FLUSHES, WITH_EVENTS, Load, Statement, Update
from axiomatic.program.orders import joined
from axiomatic.program.program import Program
from axiomatic.questions.fence.kinds import Kind, kinds_for
from axiomatic.support.errors import Span
from axiomatic.targets.architectures import BPF
from axiomatic.targets.schemes import FENCE_CELL
from axiomatic.witnesses.witness import Witness

_DISLIKED = 8  # More than any other penalty.


class Addition(NamedTuple):
    """A fence or, if the slot is a site, an order that it must at least have."""

    slot: Slot
    kind: Kind

    @property
    def penalty(self) -> int:
        """Breaks ties in cost: against a fence inside an expression, two orders, and a distant flush.

        An access that releases or acquires is preferred to a fence, and a full fence to a seq_cst access.
        """
        is_order, is_full = self.slot.site >= 0, self.kind.order == "SC"
        return (
            self.slot.inner
            + _DISLIKED * (is_order == is_full)
            + (self.kind.key == "ACQ_REL")
            + (self.kind.tag in FLUSHES) * (1 if self.slot.after else 2)
        )


def editor_for(program: Program, fences: bool = True, orders: bool = False) -> Editor:
    if program.image:
        from axiomatic.frontends.edits.sources import SourcesEditor

        return SourcesEditor(program, fences, orders)
    if program.language == "ax" and program.asks_about_crashes:
        from axiomatic.frontends.edits.flushes import FlushEditor

        return FlushEditor(program)
    if program.language in ("ax", "C"):
        from axiomatic.frontends.edits.statements import StatementEditor

        return StatementEditor(program)
    if program.language == "automata":
        from axiomatic.frontends.edits.automata import AutomataEditor

        return AutomataEditor(program)
    if program.language in BPF.native:
        from axiomatic.frontends.edits.barriers import BarrierEditor

        return BarrierEditor(program)
    from axiomatic.frontends.edits.tables import TableEditor

    return TableEditor(program)


def slot_of(editor: Editor, site: int) -> Slot:
    return Slot(editor.sites[site].spelling.start, file=editor.sites[site].file, site=site)


class Candidate:
    """`program` is for finding counterexamples, which lead back to the source. `final` is what users get."""

    def __init__(
        self, editor: Editor, model: Model, additions: Collection[Addition] = (), base: Orders | None = None
    ) -> None:
        self.editor, self.model, self.additions, self.base = editor, model, frozenset(additions), base or {}
        self.fences = sorted(addition for addition in additions if addition.slot.site < 0)
        orders = dict(self.base)
        for slot, kind in self.additions.difference(self.fences):
            orders[slot.site] = joined(orders.get(slot.site, editor.sites[slot.site].order), kind.key)
        self.orders: Orders = {n: order for n, order in orders.items() if order != editor.sites[n].order}
        self._origins: dict[Span, int | None] = {}

    def adding(self, additions: Collection[Addition]) -> "Candidate":
        """With these in place of its own."""
        return type(self)(self.editor, self.model, additions, self.base)

    def having(self, orders: Orders) -> "Candidate":
        """The source with only these changes."""
        return type(self)(self.editor, self.model, (), orders)

    def order_of(self, site: int) -> str:
        return self.orders.get(site, self.editor.sites[site].order)

    def kinds(self, costs: Mapping[str, int]) -> list[Kind]:
        return kinds_for(self.editor.program, self.model, costs)

    def spelled(self, addition: Addition) -> str:
        return addition.kind.text

    @cached_property
    def patches(self) -> list[Patch]:
        return self._patches(trial=False)

    @cached_property
    def _trial(self) -> Patch:
        return self._patches(trial=True)[0]

    def _patches(self, trial: bool) -> list[Patch]:
        texts: dict[Slot, list[str]] = {}
        for addition in self.fences:
            texts.setdefault(addition.slot, []).append(self.spelled(addition))
        return self.editor.patches(texts, self.orders, trial)

    @cached_property
    def program(self) -> Program:
        return self._renumbered(self._parsed(self._trial)) if self._trial.edits else self.editor.program

    @cached_property
    def final(self) -> Program:
        return self.program if self.patches[0].text == self._trial.text else self._parsed(self.patches[0])

    @property
    def is_final(self) -> bool:
        return self.program is self.final

    def changes_code_of(self, other: "Candidate") -> bool:
        """Whether the edits between the two reach an access or a fence that can run."""
        return self.orders != other.orders

    def refused_orders(self) -> list[Addition]:
        """Those that the compiler does not take, as for a macro that some unused function has too."""
        return []

    def fixed_orders(self) -> list[Span]:
        """The accesses and fences that are not relaxed, and whose order is at no site."""
        return []

    def _parsed(self, patch: Patch) -> Program:
        defines = dict(self.editor.program.defines)
        return loading.parse(patch.text, patch.source.file, defines=defines, model=self.model)

    def _renumbered(self, program: Program) -> Program:
        """Witnesses and messages then have the line numbers of the user's file."""
        threads = []
        for thread in program.threads:
            sites = []
            for span in thread.sites:
                sites.append(span._replace(line=self._trial.line_before(span.line)))
                self._origins[sites[-1]] = self._trial.origin(span)
            threads.append(thread._replace(sites=sites))
        recovery = program.recovery and self._renumbered(program.recovery)
        return program._replace(threads=tuple(threads), recovery=recovery)

    def slots(self, execution: Witness) -> Iterator[tuple[Slot, Event]]:
        """Each time that a thread passed a slot or a fence's site between two of its events, the second."""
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
                    for number in self._sites_at(offset, fences=True):
                        yield slot_of(self.editor, number), event
            for event in events[1:] if self.program.language == "ax" else ():
                is_load = event.read and event.address != FENCE_CELL
                offset = self.origin(thread.sites[event.site]) if is_load else None
                if offset is not None and self.editor.can_precede(offset):
                    yield Slot(offset, inner=True), event

    def accesses(self, execution: Witness) -> Iterator[tuple[int, Role, Event]]:
        """Each event that may have its order from a traced site, with that site and its role."""
        for event, step in execution.steps.items():
            if step.span and step.kind != "F" and event.address != FENCE_CELL and "NA" not in step.tags:
                for number in self._sites_at(self.origin(step.span), fences=False):
                    yield number, min(self.editor.sites[number].roles), event

    def sites_before(self, execution: Witness, event: Event) -> list[int]:
        """Those that may precede it in its thread's code. A C program's threads have their code elsewhere."""
        thread = execution.program.threads[event.thread]
        places = [
            (pc, op.site)
            for pc, op in enumerate(thread.code.ops)
            if isinstance(op, (*WITH_EVENTS, Statement))
        ]
        last = max((pc for pc, site in places if site == event.site), default=0)
        loops = execution.program.has_loops
        calls = {
            self.origin(thread.sites[site])
            for pc, site in places
            if loops or (pc < last and site != event.site)
        }
        return [n for n, site in enumerate(self.editor.sites) if site.traced and site.spelling.call in calls]

    def _sites_at(self, call: int | None, fences: bool) -> Iterator[int]:
        return (
            number
            for number, site in enumerate(self.editor.sites)
            if site.traced and site.spelling.call == call and ("fence" in site.roles) == fences
        )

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
            self._origins[span] = self._trial.origin(span)
        return self._origins[span]

"""Candidates and counterexamples for a C program. Fences and orders are tried in its LLVM text.

The compiler vets every place: one is left out if a statement there would not compile, or if braces would
change the code. Among the cheapest sets, one is taken whose fences are next to their atomic accesses. The
proof is of the edited files, compiled.
"""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache, cached_property

from axiomatic.cat import nodes
from axiomatic.cat.increments import increments_of
from axiomatic.engines.enumeration.assumptions import Assumptions
from axiomatic.engines.enumeration.findings import overtaken
from axiomatic.engines.enumeration.rules import Rules, finds_buffering
from axiomatic.frontends.edits.editor import Slot
from axiomatic.frontends.edits.patch import Patch
from axiomatic.frontends.edits.sites import Role
from axiomatic.frontends.edits.sources import SourcesEditor
from axiomatic.frontends.llvm.marks import meaning
from axiomatic.frontends.llvm.order_flow import strong_accesses
from axiomatic.graphs.events import Event
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion
from axiomatic.questions.fence.candidates import Addition, Candidate, slot_of
from axiomatic.questions.fence.counterexamples import Counterexample, Offer
from axiomatic.questions.fence.kinds import Kind, kernel_kinds
from axiomatic.support.errors import InputError, Span
from axiomatic.witnesses.fenced import Apart
from axiomatic.witnesses.runs.names import Names
from axiomatic.witnesses.runs.projection import Projection, projected
from axiomatic.witnesses.runs.shrinking import is_lifetime, shrunk
from axiomatic.witnesses.witness import Witness

_FAR = 4  # Places between a fence and its access, beyond which none is better than another.
_VETTING = ("-Wuser-defined-warnings",)  # By which libc++ reports an order that its access cannot have.


class CompiledCandidate(Candidate):
    editor: SourcesEditor

    def spelled(self, addition: Addition) -> str:
        slot, kind = addition
        return self.editor.fence(slot, ORDER_NAMES[kind.order]) if kind.order in ORDER_NAMES else kind.text

    def kinds(self, costs: Mapping[str, int]) -> list[Kind]:
        if any(map(self.editor.has_barriers, self.editor.usable)) and (
            kinds := kernel_kinds(self.model, costs)
        ):
            return kinds
        return super().kinds(costs)

    @cached_property
    def program(self) -> Program:
        if not self._is_marked:
            return self.final if self.is_final else self._compiled(self._patches(trial=True))
        fences: dict[int, list[str]] = {}
        for slot, kind in self.fences:
            assert kind.order
            fences.setdefault(self.editor.numbers[slot], []).append(kind.order)
        return self.editor.marked_orders.program(fences, self.orders)

    @cached_property
    def final(self) -> Program:
        return self._compiled(self.patches) if self.fences or self.orders else self.editor.program

    @property
    def is_final(self) -> bool:
        return not self._is_marked and self._texts(self._patches(trial=True)) == self._texts(self.patches)

    @property
    def _is_marked(self) -> bool:
        return self.orders.keys() <= self.editor.marked_orders.marks.keys()

    @staticmethod
    def _texts(patches: Sequence[Patch]) -> dict[str, str]:
        return {patch.source.file: patch.text for patch in patches}

    def changes_code_of(self, other: Candidate) -> bool:
        """A signal fence binds only the compiler, so no model can tell that it is needed."""
        texts = ["\n".join(meaning(candidate.final)) for candidate in (self, other)]
        signals = [re.findall(r'fence syncscope\("singlethread"\) \w+', text) for text in texts]
        return texts[0] != texts[1] and signals[0] == signals[1]

    def refused_orders(self) -> list[Addition]:
        refused = []
        for addition in self.additions.difference(self.fences):
            try:
                self._compiled(self.having({addition.slot.site: addition.kind.key}).patches)
            except InputError:
                refused.append(addition)
        return refused

    def fixed_orders(self) -> list[Span]:
        relaxed = {n: "RLX" for n, site in enumerate(self.editor.sites) if "RLX" in site.choices}
        try:
            return strong_accesses(self.having(relaxed).program)
        except InputError:  # Some token is no order after all.
            return strong_accesses(self.program)

    def _compiled(self, patches: Sequence[Patch]) -> Program:
        build = self.editor.build
        return build.linked(build.compiled(self._texts(patches), _VETTING if self.orders else ()))

    def accesses(self, execution: Witness) -> Iterator[tuple[int, Role, Event]]:
        assert isinstance(execution, Projection)
        ordering = cache(lambda stack: list(self.editor.marked_orders.ordering(execution.program, stack)))
        for n, told in enumerate(execution.names.run.events):
            if event := execution.event(n):
                yield from ((site, role, event) for site, role in ordering((*told.calls, told.site)))

    def slots(self, execution: Witness) -> Iterator[tuple[Slot, Event]]:
        return ((slot, event) for _, slots, event in self.gaps(execution) for slot in slots)

    def gaps(self, execution: Witness) -> Iterator[tuple[Event, list[Slot], Event]]:
        """Each two events that follow each other in a thread, and the slots that it passed between them."""
        assert isinstance(execution, Projection)
        editor, last = self.editor, dict[int, tuple[Event, list[Slot]]]()
        for n, told in enumerate(execution.names.run.events):
            if earlier := last.get(told.thread):
                earlier[1].extend(editor.slots[m] if m >= 0 else slot_of(editor, ~m) for m in told.passed)
            if event := execution.event(n):
                last[told.thread] = event, []
                yield from [(*earlier, event)] if earlier else []


class CompiledCounterexample(Counterexample):
    def __init__(
        self, answer: Conclusion, candidate: Candidate, offer: Offer, blamed: Iterable[Addition]
    ) -> None:
        assert isinstance(candidate, CompiledCandidate)
        execution = _unabridged(answer.witness)
        super().__init__(answer._replace(witness=execution), candidate, offer, blamed)
        self.apart = _apart(execution) if answer.violation == "memory" and not execution.overtakes else None
        for slot, kind in self.order:
            if kind.order not in ORDER_NAMES and not candidate.editor.has_barriers(slot):
                del self.gaps[Addition(slot, kind)]
        self.order = [addition for addition in self.order if addition in self.gaps]
        for before, passed, after in candidate.gaps(execution) if offer.kinds else ():
            slots = [slot for slot in passed if slot.site < 0]
            for n, slot in enumerate(slots):
                for kind in offer.kinds:
                    distances = [_FAR]
                    distances += (
                        [n] if kind.order not in ("REL", "'wmb") and _synchronises(before, "R") else []
                    )
                    distances += (
                        [len(slots) - 1 - n]
                        if kind.order not in ("ACQ", "'rmb") and _synchronises(after, "W")
                        else []
                    )
                    penalty = min(distances) + 2 * candidate.editor.needs_braces(slot)
                    addition = Addition(slot, kind)
                    self.penalties[addition] = min(penalty, self.penalties.get(addition, penalty))


def _synchronises(event: Event, access: str) -> bool:
    return access in event.tags and "NA" not in event.tags


def _unabridged(witness: Witness | None) -> Projection:
    """A fence can help in the part of a long execution that is not shown."""
    assert isinstance(witness, Projection)
    names = witness.names
    if witness.overtakes:  # It is in error only while the model allows this as well.
        names = Names(names.image, overtaken(names.run, tuple(witness.culprits)[-2:]))
    elif not witness.selection.omitted:
        return witness
    whole = projected(witness.program, witness.model, names, shrunk(names, witness.culprits, None))
    assert whole
    whole.culprits, whole.overtakes = witness.culprits, witness.overtakes
    return whole


def _apart(execution: Projection) -> Apart | None:
    """The two events of a memory error that would be none if they were ordered, as the engine judges that."""
    events, pair = execution.names.run.events, list(execution.culprits)[-2:]
    if len(pair) < 2 or all(is_lifetime(events[n]) for n in pair):
        return None
    first, second = pair[::-1] if is_lifetime(events[pair[0]]) and not events[pair[0]].written else pair
    if finds_buffering(execution.model):  # The two are then apart in po | rf, which no fence changes.
        return None
    rules = Rules(execution.model, Assumptions(absent=frozenset()), [])
    order = rules.races[0].operands[1] if rules.defines_order else nodes.CAUSALITY
    if not rules.defines_order and is_lifetime(events[second]) and "W" in events[first].tags:
        order = increments_of(execution.model, frozenset()).after_co
    ends = execution.event(first), execution.event(second)
    return Apart(order, ends[0], ends[1]) if ends[0] and ends[1] else None

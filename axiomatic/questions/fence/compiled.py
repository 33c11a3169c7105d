"""Candidates and counterexamples for a C program. Fences are tried in its LLVM text."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cached_property

from axiomatic.cat import nodes
from axiomatic.cat.increments import increments_of
from axiomatic.engines.enumeration.assumptions import Assumptions
from axiomatic.engines.enumeration.findings import overtaken
from axiomatic.engines.enumeration.rules import Rules, finds_buffering
from axiomatic.frontends.edits.patch import Slot
from axiomatic.frontends.edits.sources import SourcesEditor
from axiomatic.graphs.events import Event
from axiomatic.program.orders import ORDER_NAMES
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.questions.fence.candidates import Addition, Candidate, Decide
from axiomatic.questions.fence.counterexamples import Counterexample
from axiomatic.questions.fence.kinds import Kind, kernel_kinds
from axiomatic.support.clock import LimitError, TimeLimit, remaining
from axiomatic.support.errors import SourceError
from axiomatic.witnesses.fenced import Apart
from axiomatic.witnesses.runs.names import Names
from axiomatic.witnesses.runs.projection import Projection, projected
from axiomatic.witnesses.runs.shrinking import is_lifetime, shrunk
from axiomatic.witnesses.witness import Witness

_FAR = 4  # Places between a fence and its access, beyond which none is better than another.
_GLANCE = 2.0  # Seconds for a first look with short loops: a wrong fence can make the whole search endless.
_SHARE = 0.9  # Of the time. A search may use up all that it gets, and the compiler has yet to run.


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
        return self.editor.marked.program(self._orders())

    def _orders(self) -> dict[int, list[str]]:
        orders: dict[int, list[str]] = {}
        for slot, kind in sorted(self.additions):
            assert kind.order
            orders.setdefault(self.editor.numbers[slot], []).append(kind.order)
        return orders

    def decided(self, decide: Decide, options: Options) -> Conclusion:
        """The files that users get are compiled. Unless that gives the same code, a proof is repeated."""
        if self.additions and options.unroll is None:
            with suppress(LimitError), TimeLimit(min(_GLANCE, remaining() / 4)):
                if (answer := decide(self.program, options._replace(unroll=1))).witness:
                    return answer
        with TimeLimit(remaining() * (_SHARE if self.additions else 1)):
            answer = decide(self.program, options)
        if answer.witness or answer.verdict == "unknown" or not self.additions:
            return answer
        build = self.editor.build
        modules = build.compiled({patch.source.file: patch.text for patch in self.patches})
        if answer.verdict == "bounded" or self.editor.marked.is_code_of(modules, self._orders()):
            return answer
        if (answer := decide(build.linked(modules), options)).witness is None:
            return answer
        message = "the program depends on its own layout, as by __LINE__, so the fences that were found fail"
        raise SourceError(self.editor.program.source.span(0), message)

    def slots(self, execution: Witness) -> Iterator[tuple[Slot, Event]]:
        return ((slot, event) for _, slots, event in self.gaps(execution) for slot in slots)

    def gaps(self, execution: Witness) -> Iterator[tuple[Event, list[Slot], Event]]:
        """Each two events that follow each other in a thread, and the slots that it passed between them."""
        assert isinstance(execution, Projection)
        last: dict[int, tuple[Event, list[Slot]]] = {}
        for n, told in enumerate(execution.names.run.events):
            if earlier := last.get(told.thread):
                earlier[1].extend(self.editor.slots[number] for number in told.passed)
            if event := execution.event(n):
                last[told.thread] = event, []
                yield from [(*earlier, event)] if earlier else []


class CompiledCounterexample(Counterexample):
    def __init__(
        self, answer: Conclusion, candidate: Candidate, kinds: Sequence[Kind], blamed: Iterable[Addition]
    ) -> None:
        assert isinstance(candidate, CompiledCandidate)
        execution = _unabridged(answer.witness)
        super().__init__(answer._replace(witness=execution), candidate, kinds, blamed)
        self.apart = _apart(execution) if answer.violation == "memory" and not execution.overtakes else None
        for slot, kind in self.order:
            if kind.order not in ORDER_NAMES and not candidate.editor.has_barriers(slot):
                del self.gaps[Addition(slot, kind)]
        self.order = [addition for addition in self.order if addition in self.gaps]
        for before, slots, after in candidate.gaps(execution):
            for n, slot in enumerate(slots):
                for kind in kinds:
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

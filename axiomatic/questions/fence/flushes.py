"""Repairs for persistent memory: which flushes would have prevented a crash, and which are not needed."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from axiomatic.frontends.edits.editor import Slot
from axiomatic.frontends.edits.flushes import FlushEditor
from axiomatic.graphs.algebra import every
from axiomatic.graphs.events import Event
from axiomatic.program.expressions import Address, Value
from axiomatic.program.ops import FLUSHES, Code, Effect
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, ProgramError
from axiomatic.proofs.persistency.safety import check_compiled
from axiomatic.questions.fence.candidates import Addition, Candidate
from axiomatic.questions.fence.counterexamples import Counterexample
from axiomatic.questions.fence.kinds import Kind, flush_of
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import Span
from axiomatic.targets.compile import compile_for
from axiomatic.witnesses.fenced import Fenced, Gap
from axiomatic.witnesses.history import LOST, History, Interrupted
from axiomatic.witnesses.witness import Witness

_Operands = dict[str, Value]  # The ways to name a cell in a slot.


class CrashCounterexample(Counterexample):
    """A history survives some fences and flushes if each of its eras does."""

    def __init__(self, answer: Conclusion, candidate: Candidate, kinds: Sequence[Kind]) -> None:
        assert answer.witness
        self.found_with, self.blamed, self.predictable = candidate.additions, frozenset(), True
        self.apart, self.penalties = None, {}
        history = answer.explanation
        self._eras: list[tuple[Fenced, dict[Addition, list[Gap]]]] = []
        for era in history.eras(answer.witness) if isinstance(history, History) else [answer.witness]:
            found = [pair for pair in _gaps(era, candidate, kinds) if pair[0] not in self.found_with]
            gaps: dict[Addition, list[Gap]] = {}
            for addition, gap in found:
                gaps.setdefault(addition, []).append(gap)
            whole = era.with_reads() if isinstance(era, Interrupted) else era
            self._eras.append((Fenced(whole, list(dict.fromkeys(gap for _, gap in found))), gaps))
        rank = {kind.name: n for n, kind in enumerate(kinds)}
        additions = dict.fromkeys(addition for _, gaps in self._eras for addition in gaps)
        self.order = sorted(additions, key=lambda addition: rank[addition.kind.name])

    def _allowed(self, always: Collection[Addition], columns: Sequence[Collection[Addition]]) -> int:
        mask: int = every(fenced.allowed(self.present(gaps, always, columns)) for fenced, gaps in self._eras)
        return mask


def _gaps(era: Witness, candidate: Candidate, kinds: Sequence[Kind]) -> Iterator[tuple[Addition, Gap]]:
    """In program order. Flushes of lines that lost nothing can only act as fences, and are all alike."""
    program = era.program
    lost = {cell for event, step in era.steps.items() if LOST in step.tags for cell in _line(era, event)}
    constants = _constants(program)
    for slot, event, operands in _passes(era, candidate):
        for kind in sorted(kinds):
            if kind.tag not in FLUSHES:
                yield Addition(slot, kind), Gap(event, kind.tag, slot=slot)
                continue
            for text, cell in (constants | operands).items():
                if cell in lost or kind.tag == "FLUSH":
                    gap = Gap(event, kind.tag, program.line(cell)[0] if cell in lost else None, slot)
                    yield Addition(slot, flush_of(kind, text, program.language)), gap


def _line(era: Witness, event: Event) -> Sequence[Value]:
    cell = era.value(event.address)
    return () if cell is None else era.program.line(cell)


def _constants(program: Program) -> _Operands:
    """One cell of each line. Assembly can name only the start of a variable."""
    cells = (cell for cell in program.cells() if cell.name not in program.volatile)
    if program.language != "ax":
        return {cell.name: cell for cell in cells if cell == Address(cell.name)}
    return {program.spell(cell): cell for cell in cells if program.line(cell)[0] == cell}


def _passes(era: Witness, candidate: Candidate) -> list[tuple[Slot, Event, _Operands]]:
    """Each time that a thread passed a slot, its next event and what the last statement accessed."""
    passes: list[tuple[Slot, Event, _Operands]] = [(slot, event, {}) for slot, event in candidate.slots(era)]
    editor = candidate.editor
    if not isinstance(editor, FlushEditor):
        return passes
    for thread, run in zip(era.program.threads, era.graph.runs, strict=False):
        for guard, site, position in run.statements:
            start = candidate.origin(thread.sites[site])
            if start is None or not era.holds(guard) or not (slot := editor.slot_after(start)):
                continue
            own: list[tuple[int, Event]] = []
            for event in (event for event in run.events[position:] if event in era.steps):
                at = candidate.origin(thread.sites[event.site])
                # The same access again belongs to the next trip of a loop.
                if at is not None and start <= at < slot.offset and not _repeats(event, own):
                    own.append((at, event))
                    continue
                named = ((editor.operand(at, slot), era.value(access.address)) for at, access in own)
                passes += [(slot, event, {text: cell for text, cell in named if text and cell})] * bool(own)
                break
    return sorted(passes, key=lambda one: (one[1].thread, one[1].index, not one[0].after))


def _repeats(event: Event, earlier: Sequence[tuple[int, Event]]) -> bool:
    return any((event.site, event.tags) == (other.site, other.tags) for _, other in earlier)


def needless_flushes(candidate: Candidate, options: Options) -> list[tuple[Span, str]]:
    """Flushes of the original that can all go together, each with its kind. Time may cut the list short."""
    program, needless = compile_for(candidate.program, candidate.model), []
    flushes = {
        thread.sites[op.site]: min(op.tags & FLUSHES).lower()
        for thread in program.all_threads
        for op in thread.code.ops
        if isinstance(op, Effect) and op.tags & FLUSHES
    }
    for span, kind in sorted(flushes.items()):
        if (offset := candidate.origin(span)) is None:
            continue
        with suppress(ProgramError, LimitError):
            fewer = _without(program, span)
            if check_compiled(fewer, candidate.model, options).verdict == "unreachable":
                program = fewer
                needless.append((candidate.editor.program.source.span(offset), kind))
    return needless


def _without(program: Program, flush: Span) -> Program:
    threads = tuple(
        t._replace(
            code=Code(op for op in t.code.ops if not (isinstance(op, Effect) and t.sites[op.site] == flush))
        )
        for t in program.threads
    )
    return program._replace(threads=threads, recovery=program.recovery and _without(program.recovery, flush))

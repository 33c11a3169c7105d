"""BPF tests. A fence is an atomic operation on a cell of the thread's own, so it needs two registers."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import count

from axiomatic.frontends.assembly.assembler import assemble
from axiomatic.frontends.assembly.bpf import BPF
from axiomatic.frontends.edits.editor import Slot
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.tables import TableEditor
from axiomatic.frontends.litmus.sections import split
from axiomatic.frontends.litmus.table import Column, columns
from axiomatic.support.errors import SourceError

_BARRIER = "{0} = atomic_fetch_add((u64 *)({1} + 0), {0})"


class BarrierEditor(TableEditor):
    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        sections = split(self.text)
        start, table = sections.threads
        cells = (name for n in count() if (name := f"barrier{n}") not in self.program.variables)
        spelled: dict[Slot, Sequence[str]] = {}
        entries = ""
        for n, texts in enumerate(columns(table)):
            offsets = {start + at for at in Column(table, n)}
            if slots := [slot for slot in additions if slot.offset in offsets]:
                value, address = self._spare_registers(n, texts, slots[0])
                spelled |= dict.fromkeys(slots, (_BARRIER.format(value, address),))
                entries += f" {n}:{address}={next(cells)};"
        return [Edit(sections.state.start, entries), *super().edits(spelled)]

    def _spare_registers(self, thread: int, texts: tuple[str, ...], slot: Slot) -> list[str]:
        assembled = assemble(BPF, texts)
        assert assembled  # BPF has no calls.
        used = {*assembled.registers, *dict(self.program.threads[thread].registers)}
        used |= {str(seen.of) for seen in self.program.observables.values() if seen.thread == thread}
        spare = [name for n in (*range(1, 10), 0, 10) if (name := f"r{n}") not in used]
        if len(spare) < 2:
            message = f"a fence in BPF needs two registers that P{thread} does not use"
            raise SourceError(self.program.source.span(slot.offset), message)
        return spare[:2]

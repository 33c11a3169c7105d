"""Thread automata: a new transition leaves the state, and the old ones leave a new state after it."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import count, islice

from axiomatic.frontends import automata
from axiomatic.frontends.edits.editor import Editor, Slot
from axiomatic.frontends.edits.patch import Edit

_SOURCE = re.compile(r"transition(?:\s|#[^\n]*)+(\S+)")


class AutomataEditor(Editor):
    @cached_property
    def _states(self) -> dict[int, list[int]]:
        return automata.states(self.program.source)

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        taken = set(self.text.split())
        for (first, *_), instructions in additions.items():
            sources = [match for at in self._states[first] if (match := _SOURCE.match(self.text, at))]
            state = sources[0].group(1)
            names = (f"{state}_fenced{n or ''}" for n in count())
            chain = [state, *islice((name for name in names if name not in taken), len(instructions))]
            steps = zip(chain, chain[1:], instructions, strict=False)
            yield self.before(first, [f"transition {' '.join(step)}" for step in steps])
            yield from (Edit(source.start(1), chain[-1], len(state)) for source in sources)

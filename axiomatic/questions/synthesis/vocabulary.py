"""The instructions that a test may be made of, and the events that each is to a model.

They are learnt by printing a small test with the instruction, and reading and compiling it as `check` would.
"""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple, TypeAlias

from axiomatic import loading
from axiomatic.cat.content import sees_registers, sets_used
from axiomatic.cat.model import Model
from axiomatic.frontends.printing.assembly import ASSEMBLIES
from axiomatic.frontends.printing.c import KERNEL, C
from axiomatic.frontends.printing.tests import Access, Form, Language, Test
from axiomatic.graphs.events import Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program.program import Program
from axiomatic.proofs.answers import UNDECIDED, Conclusion
from axiomatic.support.clock import LimitError, tick
from axiomatic.support.errors import InputError, SourceError, suggest
from axiomatic.targets.compile import compile_for
from axiomatic.targets.schemes import FENCE_CELL

LANGUAGES = {language.name.lower(): language for language in (C, KERNEL, *ASSEMBLIES)}
# An event's place among those of its instruction, and whether it is a hidden update. The access is at 0, and
# the write of an update that is two events at 1.
Key: TypeAlias = tuple[int, bool]


class Template(NamedTuple):
    events: tuple[tuple[Key, frozenset[str]], ...]  # With the sets that each is in.
    edges: frozenset[tuple[str, Key, Key]]
    onward: frozenset[tuple[str, Key]]  # To every later event of the thread, as from a branch.
    origins: frozenset[Key]  # Those on which the value that it reads depends.


class Compilation(NamedTuple):
    """What one model sees of a language. Models that see the same can share an execution's events."""

    templates: dict[
        Form, tuple[Template, Template]
    ]  # The second is for after an acquire or a seq_cst access.
    initial: frozenset[str]  # The sets that an initial write is in.


def language_for(name: str | None, models: Sequence[Model]) -> Language:
    if name is None:
        return KERNEL if any(model.macros for model in models) else C
    if name.lower() not in LANGUAGES:
        known = ", ".join(language.name for language in LANGUAGES.values())
        raise InputError(
            f"error: no tests are written in {name}{suggest(name, LANGUAGES)}; there are {known}"
        )
    return LANGUAGES[name.lower()]


def parsed(text: str, model: Model) -> Program:
    return loading.parse(text, f"{text.split(maxsplit=2)[1]}.litmus", model=model)


def verdict_of(answer: Conclusion) -> str:
    """What `check` says of a printed test. To pass over an open verdict would be to claim too much."""
    if answer.verdict in UNDECIDED:
        tick()
        raise LimitError(f"check could not decide a test under {answer.model.name}")
    return answer.verdict


def vocabulary(language: Language, models: Sequence[Model]) -> tuple[Language, list[Compilation]]:
    """Without what a model refuses, and what none can tell from something weaker."""
    for model in filter(sees_registers, models):
        raise InputError(f"error: {model.name} has register or branch events, of which no tests are made")
    used = frozenset({"R", "W"}).union(*map(sets_used, models))
    learners = [_Learner(language, model, used) for model in models]
    learnt = {}
    for form in (*language.accesses, *language.fences):
        with suppress(*([] if form.powers in ({"r"}, {"w"}) else [InputError])):
            learnt[form] = [learner.templates(form) for learner in learners]
    tells_acquires = any(alone != after for pairs in learnt.values() for alone, after in pairs)

    def matters(form: Form) -> bool:
        if form not in learnt or not any(templates[0].events for templates in learnt[form]):
            return form in learnt and tells_acquires and acquires(form)
        twins = (other for other in learnt if other.powers < form.powers and learnt[other] == learnt[form])
        return not any(acquires(twin) == acquires(form) or not tells_acquires for twin in twins)

    language = language._replace(
        accesses=tuple(filter(matters, language.accesses)),
        fences=tuple(filter(matters, language.fences)),
        dependencies=[name for name in language.dependencies if name in used],
    )
    forms = (*language.accesses, *language.fences)
    return language, [
        Compilation({form: learnt[form][n] for form in forms}, learner.initial)
        for n, learner in enumerate(learners)
    ]


def acquires(form: Form) -> bool:
    return not form.powers.isdisjoint(("acq", "sc"))


class _Learner:
    def __init__(self, language: Language, model: Model, used: frozenset[str]) -> None:
        self.language, self.model, self.used = language, model, used
        self.store = next(form for form in language.accesses if form.writes)
        self.acquire = next((form for form in language.accesses if acquires(form)), self.store)
        self.initial = used.intersection(self._graph(Access(self.store, 0, 1)).initial.events[0].tags)

    def templates(self, form: Form) -> tuple[Template, Template]:
        return self._template(form, self.store), self._template(form, self.acquire)

    def _graph(self, *thread: Access) -> Graph:
        try:
            program = parsed(self.language.printed(Test((thread,)), "probe"), self.model)
            return Graph(compile_for(program, self.model), Unrolling())
        except SourceError as error:  # Its position is in no file that the user has.
            what = f"{self.model.name} cannot judge {self.language.name} tests"
            raise InputError(f"error: {what}: {error.message}") from None

    def _template(self, form: Form, earlier: Form) -> Template:
        """The form comes between that access and a store, whose address depends on what it reads."""
        first, last = Access(earlier, 0, int(earlier.writes)), Access(self.store, 2, 1)
        if form in self.language.fences:
            thread: tuple[Access, ...] = first, last._replace(fence=form)
        else:
            addr = (1,) if form.reads and self.language.dependencies else ()
            thread = first, Access(form, 1, int(form.writes)), last._replace(addr=addr)
        skipped = len(self._graph(first).runs[0].events)
        *own, probe = self._graph(*thread).runs[0].events[skipped:]
        keys = _keys(own)
        return Template(
            tuple((key, self.used.intersection(event.tags)) for event, key in keys.items()),
            frozenset((name, keys[x], keys[y]) for y in own for name, x in self._into(y) if x in keys),
            frozenset((name, keys[x]) for name, x in self._into(probe) if x in keys and "addr" not in name),
            frozenset(keys[x] for x in probe.incoming.get("addr", ()) if x in keys),
        )

    def _into(self, event: Event) -> Iterable[tuple[str, Event]]:
        kept = (name for name in event.incoming if name in self.used or name == "half")
        return ((name, x) for name in kept for x in event.incoming[name])


def _keys(events: Sequence[Event]) -> dict[Event, Key]:
    accesses = [n for n, event in enumerate(events) if event.address not in (None, FENCE_CELL)]
    first, last = (accesses[0], accesses[-1]) if accesses else (0, -1)
    return {
        event: (n - first if n <= last else n - last + 1, event.address == FENCE_CELL)
        for n, event in enumerate(events)
    }

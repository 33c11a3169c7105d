"""A test whose threads have given lengths, and whose every other part is a Bit."""

from collections.abc import Callable, Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple, TypeAlias, TypeVar

from axiomatic.engines.sat.gates import Formula
from axiomatic.frontends.printing.tests import DEPENDENCIES, Access, Form, Language, Test
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, every, same, some

K = TypeVar("K")
Dependency: TypeAlias = tuple[str, int, int]


class Unknown(NamedTuple):
    """Each list has an item for each access. Those of one thread are adjacent."""

    threads: Sequence[int]
    forms: Sequence[dict[Form, Bit]]  # With none, the access is gone.
    fences: Sequence[dict[Form, Bit]]
    places: Sequence[dict[int, Bit]]
    sources: Sequence[dict[int | None, Bit]]  # The access that it reads, or None for the initial write.
    finals: Sequence[Bit]  # The outcome says that its write is the last.
    dependencies: dict[Dependency, Bit]

    def has(self, power: str, n: int) -> Bit:
        return some(bit for form, bit in self.forms[n].items() if power in form.powers)

    def shares(self, n: int, m: int) -> Bit:
        return some(bit & self.places[m].get(place, FALSE) for place, bit in self.places[n].items())

    def solution(self, holds: Callable[[Bit], bool]) -> Test:
        """Each write has the number of its access, counted from 1, for its value."""
        threads: dict[int, list[Access]] = {}
        for n, thread in enumerate(self.threads):
            [form], [place] = (_chosen(choice[n], holds) for choice in (self.forms, self.places))
            reads = (0 if source is None else source + 1 for source in _chosen(self.sources[n], holds))
            start, edges = self.threads.index(thread), _chosen(self.dependencies, holds)
            sources = (
                tuple(i - start for kind, i, j in edges if (kind, j) == (name, n)) for name in DEPENDENCIES
            )
            fence = next(iter(_chosen(self.fences[n], holds)), None)
            access = Access(form, place, (n + 1) * form.writes, next(reads, None), fence, *sources)
            threads.setdefault(thread, []).append(access)
        accesses = [access for thread in threads.values() for access in thread]
        finals = ((a.location, a.written) for a, bit in zip(accesses, self.finals, strict=True) if holds(bit))
        return Test(tuple(map(tuple, threads.values())), tuple(finals))

    def facts(self, test: Test) -> list[Bit]:
        """The Bits that all hold of just this test. Its locations must count up as they appear."""
        accesses = [access for thread in test.threads for access in thread]
        writers = {
            (access.location, access.written): n for n, access in enumerate(accesses) if access.written
        }
        facts = []
        for n, access in enumerate(accesses):
            assert access.form
            facts += [self.forms[n][access.form], self.places[n][access.location]]
            facts += [bit if form == access.fence else ~bit for form, bit in self.fences[n].items()]
            if access.read is not None:
                facts.append(self.sources[n][writers.get((access.location, access.read))])
            facts.append(
                self.finals[n] if (access.location, access.written) in test.finals else ~self.finals[n]
            )
        return facts + [
            bit if self.has_dependency(test, edge) else ~bit for edge, bit in self.dependencies.items()
        ]

    def has_dependency(self, test: Test, edge: Dependency) -> bool:
        name, i, j = edge
        start = self.threads.index(self.threads[j])
        return i - start in getattr(test.threads[self.threads[j]][j - start], name)


def _chosen(choice: dict[K, Bit], holds: Callable[[Bit], bool]) -> list[K]:
    return [option for option, bit in choice.items() if holds(bit)]


def lengths(accesses: int, longest: int | None = None) -> list[tuple[int, ...]]:
    """The ways to share the accesses among threads, up to symmetry. Those with fewer threads come first."""
    firsts = range(1, min(accesses, longest or accesses) + 1)
    found = [(first, *rest) for first in firsts for rest in lengths(accesses - first, first)]
    return sorted(found, key=len) if accesses else [()]


def any_test(formula: Formula, language: Language, lengths: Sequence[int]) -> Unknown:
    """Its outcome has the value of every read, and the final value wherever there are two writes."""
    threads = [thread for thread, length in enumerate(lengths) for _ in range(length)]
    slots = range(len(threads))
    pairs = [(i, j) for i, j in combinations(slots, 2) if threads[i] == threads[j]]
    fences = [{f: formula.input() for f in language.fences if (n - 1, n) in pairs} for n in slots]
    test = Unknown(
        threads,
        [formula.one_of(language.accesses) for _ in slots],
        fences,
        [formula.one_of(range(n + 1)) for n in slots],
        [{source: formula.input() for source in (None, *slots)} for n in slots],
        [formula.input() for _ in slots],
        {(name, i, j): formula.input() for name, (i, j) in product(language.dependencies, pairs)},
    )
    for fence, source in zip(test.fences, test.sources, strict=True):
        formula.at_most_one(fence.values())
        formula.at_most_one(source.values())
    for bit in (*well_formed(test), *_conventions(test)):
        formula.require(bit)
    return test


def well_formed(test: Unknown) -> Iterator[Bit]:
    """Just the reads have a source, which writes to their location."""
    for n, sources in enumerate(test.sources):
        yield same(test.has("r", n), some(sources.values()))
        for source, bit in sources.items():
            yield TRUE if source is None else ~bit | (test.has("w", source) & test.shares(n, source))


def _conventions(test: Unknown) -> Iterator[Bit]:
    slots, writes = range(len(test.threads)), [test.has("w", n) for n in range(len(test.threads))]
    for n in slots:
        for place, bit in test.places[n].items():  # Locations count up as they appear.
            yield ~bit | some(test.places[m].get(place - 1, FALSE) for m in range(n)) if place else TRUE
        rivals = {m: writes[m] & test.shares(n, m) for m in slots if m != n}
        is_raced = writes[n] & some(rivals.values())
        yield same(test.finals[n], is_raced & every(~(rival & test.finals[m]) for m, rival in rivals.items()))
    for (name, i, j), bit in test.dependencies.items():
        yield ~bit | (test.has("r", i) & (writes[j] if name == "data" else TRUE))

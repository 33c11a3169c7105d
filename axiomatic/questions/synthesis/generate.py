"""Every test that a model forbids, and allows once any one part of it is weaker.

The formula has one allowed copy of the test for each weakening, whose condition forgets any value that is no
longer written.
"""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import TypeVar

from axiomatic.cat.model import Model
from axiomatic.engines.sat.gates import Formula
from axiomatic.frontends.printing.names import named
from axiomatic.frontends.printing.tests import Form, Language, Test
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, some
from axiomatic.proofs.answers import Options
from axiomatic.questions.check import check
from axiomatic.questions.synthesis.executions import Execution, Judgement, Unobserved
from axiomatic.questions.synthesis.space import Space
from axiomatic.questions.synthesis.unknown import Unknown, lengths, well_formed
from axiomatic.questions.synthesis.vocabulary import Compilation, parsed, verdict_of, vocabulary
from axiomatic.support.progress import announce

T = TypeVar("T")


def generate(model: Model, language: Language, most: int) -> Iterator[dict[str, str]]:
    """For each size, the text of each by its name. One with undefined behaviour is left out."""
    language, [compilation] = vocabulary(language, [model])
    taken = Counter[str]()
    for accesses in range(1, most + 1):
        shapes, found, tests = lengths(accesses), list[tuple[str, Test]](), {}
        for n, shape in enumerate(shapes):
            announce(accesses, n / len(shapes))
            found += map(named, minimal_tests(model, language, compilation, shape))
        for name, test in sorted(found, key=lambda pair: (pair[0], language.printed(pair[1], ""))):
            taken[name] += 1
            name += f"{taken[name]:03}" if taken[name] > 1 else ""
            text = language.printed(test, name)
            if verdict_of(check(parsed(text, model), model, Options())) == "unreachable":
                tests[name] = text
        yield tests


def minimal_tests(
    model: Model, language: Language, compilation: Compilation, shape: Sequence[int]
) -> Iterator[Test]:
    space = Space(language, shape, model, compilation)
    formula = space.formula
    for applies, weaker in _weakenings(formula, space.test, language):
        if applies:
            formula.require(
                ~applies | Judgement(Execution(weaker, compilation, Unobserved(formula))).allows(model)
            )
    while test := space.find():
        yield test
        space.exclude(test)


def _weakenings(formula: Formula, test: Unknown, language: Language) -> Iterator[tuple[Bit, Unknown]]:
    """Each with the condition under which it is one."""
    for n in range(len(test.threads)):
        yield TRUE, _with_forms(formula, test, n, dict.fromkeys(language.accesses, FALSE))
        for applies, forms in _steps_down(test.forms[n], may_go=False):
            yield applies, _with_forms(formula, test, n, forms)
        for applies, fences in _steps_down(test.fences[n], may_go=True):
            yield applies, test._replace(fences=_replaced(test.fences, n, fences))
    for edge, bit in test.dependencies.items():
        yield bit, test._replace(dependencies=test.dependencies | {edge: FALSE})


def _steps_down(choice: dict[Form, Bit], may_go: bool) -> Iterator[tuple[Bit, dict[Form, Bit]]]:
    """The first step down from whichever form it has, then the second, and so on."""
    steps: dict[Form, Sequence[Form | None]] = {f: f.steps_down(choice) or [None] * may_go for f in choice}
    for k in range(max(map(len, steps.values()), default=0)):
        lowered = [(steps[form][k], bit) for form, bit in choice.items() if k < len(steps[form])]
        yield (
            some(bit for _, bit in lowered),
            {f: some(bit for to, bit in lowered if to == f) for f in choice},
        )


def _with_forms(formula: Formula, test: Unknown, n: int, forms: dict[Form, Bit]) -> Unknown:
    """If it no longer writes, the outcome says nothing of its readers, or of a final value that it gave."""
    test = test._replace(forms=_replaced(test.forms, n, forms))
    writes = test.has("w", n)
    sources = [{source: formula.input() for source in choice} for choice in test.sources]
    weaker = test._replace(sources=sources, finals=_replaced(test.finals, n, test.finals[n] & writes))
    for m, (old, new) in enumerate(zip(test.sources, sources, strict=True)):
        formula.at_most_one(new.values())
        for source, bit in old.items():
            formula.require(~(bit & test.has("r", m) & (writes if source == n else TRUE)) | new[source])
    for bit in well_formed(weaker):
        formula.require(bit)
    return weaker


def _replaced(items: Sequence[T], n: int, item: T) -> list[T]:
    return [*items[:n], item, *items[n + 1 :]]

"""The smallest test whose outcome one model allows and another forbids."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Literal, NamedTuple

from axiomatic.cat.model import Axiom, Model
from axiomatic.frontends.printing.names import named
from axiomatic.frontends.printing.tests import Language, Test
from axiomatic.graphs.algebra import Bit, every
from axiomatic.proofs.answers import Conclusion, Options
from axiomatic.questions.explain import check_and_explain
from axiomatic.questions.synthesis.executions import Execution, Judgement
from axiomatic.questions.synthesis.space import Space
from axiomatic.questions.synthesis.unknown import Unknown, lengths
from axiomatic.questions.synthesis.vocabulary import Compilation, parsed, verdict_of, vocabulary
from axiomatic.support.clock import LimitError, grace
from axiomatic.support.progress import announce


class Separation(NamedTuple):
    verdict: Literal["separated", "bounded"]
    accesses: int  # Of the test, or the most for which there is none.
    language: str
    test: str | None = None
    conclusions: tuple[Conclusion, ...] = ()  # What `check` says of it under each model.
    limit: LimitError | None = None  # What kept the search from the size that was asked for.


def separate(allowing: Model, forbidding: Model, language: Language, most: int) -> Separation:
    done = 0
    try:
        language, compilations = vocabulary(language, [allowing, forbidding])
        for accesses in range(1, most + 1):
            shapes = lengths(accesses)
            for n, shape in enumerate(shapes):
                announce(accesses, n / len(shapes))
                for test in _candidates(language, shape, allowing, forbidding, *compilations):
                    if found := _confirmed(test, language, allowing, forbidding):
                        return found
            done = accesses
    except LimitError as limit:
        return Separation("bounded", done, language.name, limit=limit.with_traceback(None))
    return Separation("bounded", done, language.name)


def _candidates(
    language: Language, shape: tuple[int, ...], allowing: Model, forbidding: Model, *compilations: Compilation
) -> Iterator[Test]:
    space = Space(language, shape, forbidding, compilations[1])
    judgement = space.judgement
    if compilations[0] == compilations[1] and allowing.choices == forbidding.choices:
        # Both judge one execution. The solver is slow to see that it cannot break an axiom that both have.
        space.formula.require(~every(map(judgement.holds, _own_axioms(forbidding, allowing))))
    else:
        judgement = Judgement(Execution(space.test, compilations[0], space.unobserved))
    space.formula.require(judgement.allows(allowing))
    while test := space.find():
        with suppress(LimitError):
            while plainer := space.find(*_plainer(space.test, test)):
                test = plainer
        yield test
        space.exclude(test)


def _own_axioms(model: Model, other: Model) -> list[Axiom]:
    shared = {(axiom.test, axiom.relation, axiom.negated) for axiom in other.axioms}
    return [axiom for axiom in model.axioms if (axiom.test, axiom.relation, axiom.negated) not in shared]


def _plainer(unknown: Unknown, test: Test) -> Iterator[Bit]:
    """It has no order, fence or dependency that the test lacks, and lacks one that the test has."""
    accesses, kept = [access for thread in test.threads for access in thread], []
    for n, access in enumerate(accesses):
        for own, choice in ((access.form, unknown.forms[n]), (access.fence, unknown.fences[n])):
            yield from (~bit for form, bit in choice.items() if not (own and form.powers <= own.powers))
            kept += [choice[own]] if own else []
    for edge, bit in unknown.dependencies.items():
        if unknown.has_dependency(test, edge):
            kept.append(bit)
        else:
            yield ~bit
    yield ~every(kept)


def _confirmed(test: Test, language: Language, allowing: Model, forbidding: Model) -> Separation | None:
    """A model may give the test undefined behaviour, of which the search knows nothing."""
    name, test = named(test)
    text = language.printed(test, name)
    with grace(2):
        allowed, forbidden = (
            check_and_explain(parsed(text, m), m, Options()) for m in (allowing, forbidding)
        )
    if (verdict_of(allowed), verdict_of(forbidden)) != ("reachable", "unreachable"):
        return None
    return Separation("separated", sum(map(len, test.threads)), language.name, text, (allowed, forbidden))

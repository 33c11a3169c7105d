"""The questions whose answer is a test."""

import os
from pathlib import Path
from typing import NamedTuple

from axiomatic import loading
from axiomatic.api.answers import Answer
from axiomatic.api.questions import DEFAULT_TIMEOUT
from axiomatic.cat.model import Model
from axiomatic.frontends.printing.tests import LOCATIONS, Language
from axiomatic.loading import PathOrName
from axiomatic.questions.synthesis import generate as generating
from axiomatic.questions.synthesis import separate as separating
from axiomatic.questions.synthesis.vocabulary import language_for
from axiomatic.support import files
from axiomatic.support.clock import LimitError, TimeLimit
from axiomatic.support.errors import InputError
from axiomatic.support.limits import allow_recursion


class Separation(separating.Separation):
    @property
    def answers(self) -> list[Answer]:
        """What `check` says of the test under each model. `draw` takes either."""
        return [Answer(conclusion) for conclusion in self.conclusions]


class Suite(NamedTuple):
    tests: dict[str, str]  # The text of each, by its name.
    accesses: int  # It has all the tests up to this size.
    limit: LimitError | None = None  # What kept it from the size that was asked for.

    def write(self, folder: PathOrName) -> list[str]:
        """Writes a file for each test, and gives their paths. If one is there with another text, none."""
        texts = {os.path.join(folder, f"{name}.litmus"): text for name, text in self.tests.items()}
        for path, text in texts.items():
            if os.path.lexists(path) and files.read(path).text != text:
                raise InputError(f"{path}: error: this is another test, so it will not be overwritten")
        with files.errors_as_input(os.fspath(folder)):
            Path(folder).mkdir(parents=True, exist_ok=True)
        for path in (path for path in texts if not os.path.exists(path)):
            files.write(path, texts[path])
        return list(texts)


def _posed(
    given: list[Model | PathOrName], accesses: int, language: str | None
) -> tuple[list[Model], Language]:
    if not 1 <= accesses <= len(LOCATIONS):
        raise InputError(f"error: the number of accesses must be from 1 to {len(LOCATIONS)}")
    allow_recursion()
    models = [model if isinstance(model, Model) else loading.model_named(model) for model in given]
    return models, language_for(language, models)


def separate(
    allowing: Model | PathOrName,
    forbidding: Model | PathOrName,
    *,
    accesses: int = 6,
    language: str | None = None,
    timeout: float | None = DEFAULT_TIMEOUT,
) -> Separation:
    """Finds a smallest test whose outcome the first model allows and the second forbids.

    The language is by default C: the kernel's, if a model has its macros.
    """
    (first, second), chosen = _posed([allowing, forbidding], accesses, language)
    with TimeLimit(timeout):
        return Separation(*separating.separate(first, second, chosen, accesses))


def generate(
    model: Model | PathOrName, *, accesses: int = 4, language: str | None = None, timeout: float | None = None
) -> Suite:
    """Lists the tests that the model forbids, but allows once any one part of them is weaker."""
    [loaded], chosen = _posed([model], accesses, language)
    suite = Suite({}, 0)
    try:
        with TimeLimit(timeout):
            for size, tests in enumerate(generating.generate(loaded, chosen, accesses), 1):
                suite = Suite(suite.tests | tests, size)
    except LimitError as limit:
        return suite._replace(limit=limit.with_traceback(None))
    return suite

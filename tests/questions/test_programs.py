"""The catalogue's algorithms do what their headers say.

With ALL_MODELS=1 in the environment, every model in every header is checked, which takes about a minute.
"""

import os
import re
from pathlib import Path

import pytest

import axiomatic
from axiomatic.support.files import shipped

PROGRAMS = sorted(Path(shipped("catalogs", "programs")).glob("*.ax"))
VERDICTS = {"Correct": "unreachable", "Fails": "reachable"}


def claims() -> list[tuple[Path, str, str]]:
    found = []
    for path in PROGRAMS:
        ((word, models),) = re.findall(r"^// (Correct|Fails) under: (.*)", path.read_text(), re.MULTILINE)
        chosen = models.split(", ")
        if not os.environ.get("ALL_MODELS"):
            chosen = [chosen[0], chosen[-1]]
        found += [(path, model, VERDICTS[word]) for model in chosen]
    return found


@pytest.mark.parametrize(("path", "model", "verdict"), claims(), ids=lambda part: getattr(part, "stem", part))
def test_header(path: Path, model: str, verdict: str) -> None:
    assert axiomatic.check(str(path), model).verdict == verdict


def test_every_algorithm_has_a_broken_form() -> None:
    verdicts = {(path.stem, verdict) for path, _, verdict in claims()}
    correct = {name for name, verdict in verdicts if verdict == "unreachable"}
    assert correct and {f"{name}-broken" for name in correct} == {path.stem for path in PROGRAMS} - correct

"""A fixed sample of what fuzz.py tries, and the inputs that once broke a parser or a compiler."""

from random import Random

import pytest

import axiomatic
from helpers import fuzz


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("fuzz")


@pytest.fixture(scope="module")
def seeds(folder):
    return fuzz.seeds(folder)


@pytest.mark.parametrize("format", fuzz.FORMATS)
def test_only_positioned_errors_come_out(format, seeds, folder):
    random = Random(format)
    texts = [fuzz.invent(format, seeds[format], random) for _ in range(80)]
    assert {fuzz.attempt((format, text), folder) for text in texts} == {True, False}


@pytest.mark.parametrize(
    ("format", "text"),
    [
        (".cat", "empty match W with {} -> 0 || e ++ rest -> {rest} end"),
        (".cat", "empty match 'a with _ ++ rest -> 0 || 'a -> 0 end"),
        (".def", "leave(P, label) { goto label; }"),
        (".bell", "enum A = 'a\0"),
    ],
)
def test_finds_are_refused(format, text, folder):
    assert not fuzz.attempt((format, text), folder)


def test_a_traceback_is_a_find(folder, monkeypatch):
    monkeypatch.setattr(axiomatic, "run", lambda *_, **__: {}["key"])
    with pytest.raises(KeyError):
        fuzz.attempt((".cat", "empty 0"), folder)

"""Runs the examples in README.md and docs/, each page in a folder of its own.

- A block that follows `<!-- file: NAME -->` is written to that file.
- In a `console` block, each `$ axiomatic …` line is run, and the lines below it must be its standard output.
  `...` matches any text. If no output is shown, the command must only not be refused.
- A `pycon` block is a doctest. The blocks of a page share their variables.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

import axiomatic
from helpers.commands import invoke

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n+)?```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
FLAGS = doctest.ELLIPSIS


def run_console(block):
    for line, shown in COMMAND.findall(block):
        program, *arguments = shlex.split(line, comments=True)
        assert program == "axiomatic", f"only axiomatic can be run; put `{line}` in an sh block"
        result = invoke(*arguments)
        if shown.strip():
            shown, printed = (text.rstrip("\n") + "\n" for text in (shown, result.stdout or result.stderr))
            assert doctest.OutputChecker().check_output(shown, printed, FLAGS), f"$ {line}\n{printed}"
        else:
            assert result.exit_code != 2, f"$ {line}\n{result.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, tmp_path, monkeypatch, counted_time):
    monkeypatch.chdir(tmp_path)
    variables = {}
    for file, language, block in BLOCK.findall(page.read_text()):
        if file:
            Path(file).write_text(block)
        elif language == "console":
            run_console(block)
        elif language == "pycon":
            test = doctest.DocTestParser().get_doctest(block, variables, page.name, str(page), 0)
            assert not doctest.DocTestRunner(optionflags=FLAGS).run(test, clear_globs=False).failed
            variables = test.globs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_pictures_exist(page):
    for target in re.findall(r"!\[.*?\]\((.*?)\)", page.read_text()):
        assert (page.parent / target).is_file()


def test_the_package_docstring():
    assert not doctest.testmod(axiomatic).failed


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\(([\w./-]+)(?:#[\w-]+)?\)", BLOCK.sub("", page.read_text()))
    assert [target for target in targets if not (page.parent / target).exists()] == []

"""Runs the examples in README.md and docs/, each page in a folder of its own.

- A block that follows `<!-- file: NAME -->` is written to that file.
- In a `console` block, each `$ axiomatic …` line is run, and the lines below it must be its standard output.
  `...` matches any text. If no output is shown, the command must only not be refused.
- A `pycon` block is a doctest. The blocks of a page share their variables.
"""

import doctest
import re
import shlex
from importlib import import_module
from pathlib import Path

import pytest

from helpers.commands import invoke

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^(?:<!-- file: (\S+) -->\n+)?```(\w*)\n(.*?)^```$", re.M | re.S)
COMMAND = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.M)
FLAGS = doctest.ELLIPSIS
MOST_WORDS = 15_000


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


@pytest.mark.parametrize("name", ["", ".api.answers", ".api.comparison", ".api.sketch"])
def test_examples_in_docstrings(name, counted_time):
    failed, attempted = doctest.testmod(import_module(f"axiomatic{name}"))
    assert attempted and not failed


def prose(page):
    return BLOCK.sub("", page.read_text())


def leads_somewhere(page, link):
    path, _, anchor = link.partition("#")
    target = page.parent / path if path else page
    if not (anchor and target.exists()):
        return target.exists()
    headings = re.findall(r"^#+ (.*)", prose(target), re.M)
    return anchor in (re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings)


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=lambda page: page.name)
def test_links_and_pictures_lead_somewhere(page):
    links = re.findall(r"\]\(([^\s:)]+)\)", prose(page))
    assert [link for link in links if not leads_somewhere(page, link)] == []


def test_the_readme_links_to_every_page():
    assert [page.name for page in PAGES[1:] if f"(docs/{page.name})" not in prose(PAGES[0])] == []


def test_the_source_names_only_pages_that_exist():
    sources = [*ROOT.glob("axiomatic/**/*.py"), *ROOT.glob("grammar/*"), *ROOT.glob("catalogs/**/*.cat")]
    named = {name for path in sources for name in re.findall(r"docs/[\w-]+\.md", path.read_text("utf-8"))}
    assert named and [name for name in named if not (ROOT / name).exists()] == []


def test_the_code_that_checks_each_precondition_exists():
    package = ROOT / "axiomatic"
    source = "".join(path.read_text("utf-8") for path in package.rglob("*.py"))
    defined = set(re.findall(r"^ *(?:def|class) (\w+)", source, re.M))
    named = re.findall(r"\(`([\w./]+)`\)", prose(ROOT / "docs/proofs.md"))
    missing = [name for name in named if name.split(".")[-1] not in defined and not (package / name).exists()]
    assert len(named) > 15 and missing == []


def test_the_manual_is_short():
    """Internals belong in docstrings, and the details of an option in its help."""
    assert sum(len(page.read_text().split()) for page in PAGES) < MOST_WORDS

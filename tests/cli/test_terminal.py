"""Colour, completion, help, and what the plain path imports."""

import os
import re
import subprocess
import sys
from contextlib import suppress

import click
import pytest
from click.shell_completion import ShellComplete

from axiomatic.cli.main import cli
from helpers.commands import invoke
from helpers.threads import text

MAIN = [sys.executable, "-c", "from axiomatic.cli.main import main; main()"]


def on_a_terminal(*arguments, **variables):
    pty = pytest.importorskip("pty")
    screen, device = pty.openpty()
    environment = {key: value for key, value in os.environ.items() if "COLOR" not in key}
    subprocess.run(
        [*MAIN, *arguments], stdout=device, env=environment | {"TERM": "xterm"} | variables, timeout=60
    )
    os.close(device)
    with open(screen, "rb", buffering=0) as file:
        return file.read(4096).decode().replace("\r\n", "\n")


def test_colour_changes_nothing_else_and_respects_no_color(tmp_path):
    program = tmp_path / "[bold].ax"
    program.write_text("shared red[2]; thread A { local b = 1; red[b] = 1; } exists (red[1] == 1);")
    coloured = on_a_terminal("check", program, "-m", "sc")
    plain = on_a_terminal("check", program, "-m", "sc", NO_COLOR="1")
    assert "\x1b[" in coloured and plain == invoke("check", program, "-m", "sc").stdout
    assert re.sub("\x1b\\[[0-9;]*m", "", coloured) == plain


def test_a_long_search_shows_its_progress(tmp_path):
    pty = pytest.importorskip("pty")
    (tmp_path / "many.c").write_text(text(*(f"for (int i = 0; i < 8; i++) x = x + {n};" for n in range(4))))
    screen, device = pty.openpty()
    command, shown = [*MAIN, "check", tmp_path / "many.c", "--timeout", "3"], b""
    environment = os.environ | {"TERM": "xterm"}
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=device, env=environment) as process:
        os.close(device)
        with (
            open(screen, "rb", buffering=0) as file,
            suppress(OSError),
        ):  # Linux ends a terminal with an error.
            while part := file.read(4096):
                shown += part
        assert b"unknown under rc11" in process.stdout.read()
    assert re.search(rb"\d executions in", shown)


def test_the_plain_path_imports_no_heavy_library():
    command = [MAIN[0], "-X", "importtime", *MAIN[1:], "check", "MP", "-m", "tso"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert "store-order" in done.stdout
    assert not re.search(r"\| +(rich|networkx|jinja2|pygraphviz|axiomatic.reports.drawing)\b", done.stderr)


@pytest.mark.parametrize(
    ("words", "typed", "offered"),
    [
        ([], "gr", "graph"),
        (["check", "-m"], "pow", "power"),
        (["compare", "-m"], "ts", "tso"),
        (["graph"], "IRIW+", "IRIW+fences"),
    ],
)
def test_completion(words, typed, offered):
    items = ShellComplete(cli, {}, "axiomatic", "_AXIOMATIC_COMPLETE").get_completions(words, typed)
    assert [item.value for item in items] == [offered]


@pytest.mark.parametrize("name", cli.list_commands(click.Context(cli)))
def test_every_help_has_examples(name):
    assert re.search(rf"Examples:\n +axiomatic {name}\b", invoke(name, "--help").stdout)

"""Colour, for terminals only. The text is matched, never parsed as markup, so users' text stays text."""

import os
import sys
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.console import Console

_STYLES = {
    r"\b(unreachable|robust|repaired|holds|race-free|Never)(?= under |  | \d|$)": "bold green",
    r"\b(reachable|not-robust|impossible|fails|racy|Sometimes|Always)(?= under |  | \d|$)": "bold red",
    r"\bundefined(?= under |  |$)": "bold red",
    r"\b(bounded|unknown)(?= under |  |$)": "bold yellow",
    r"\S+(?= \(\S+:\d+\): )": "bold",  # An axiom.
    r" -[\w.^()-]+-> ": "magenta",
    r" -po(-loc)?-> ": "default",
    r" -rf[ei]?(\^-1)?-> ": "green",
    r" -co[ei]?-> ": "blue",
    r" -fr[ei]?-> ": "yellow",
    r"^  \w+:$": "bold",  # A thread.
    r"^  (Assertion fails|Undefined behaviour|Flag:|Expected)": "bold red",
}


@cache
def _console() -> "Console":
    from rich.console import Console

    return Console(soft_wrap=True)


def coloured(text: str) -> str:
    """JSON and DOT are left as they are."""
    if not sys.stdout.isatty() or os.environ.get("NO_COLOR") or text.startswith(("{", "digraph")) or not text:
        return text
    from rich.text import Text

    styled = Text(text, end="")
    for pattern, style in _STYLES.items():
        styled.highlight_regex(f"(?m){pattern}", style)
    with _console().capture() as captured:
        _console().print(styled, end="")
    return captured.get()

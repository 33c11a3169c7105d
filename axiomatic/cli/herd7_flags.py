"""herd7's command line, and the same settings in its .cfg files."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from math import inf

from axiomatic.cli import herd7_tables
from axiomatic.loading import settings_in
from axiomatic.support.errors import InputError

_SWITCHES = {"-web": ("conf", "web.cfg"), "-c11": ("conf", "cpp11.cfg")} | {
    f"-{name}": (name, "") for name in ("v", "q", "switch", "dumpallfaults", "version", "libdir", "help")
}
_SWITCHES |= {f"-{viewer}": ("view", viewer) for viewer in ("gv", "evince", "preview")}
_SWITCHES |= {"--help": ("help", ""), "-h": ("help", ""), "--version": ("version", "")}

# These change only herd7's layout of pictures, its diagnostics or its speed.
_IGNORED = """
    archcheck arrowsize boxscale brackets classes debug dotcom dotheader dotmode dsiy dumpallfaults
    edgeattr edgefontsizedelta edgemerge extrachars finalrfpos fixedsize fontname fontsize graph initpos
    initrfpos labelbox labelinit margin mono morefences movelabel noid oneinit optace overlap pad penwidth
    ptscale q relabel scale sep shift shortlegend showevents showfinalrf showinitrf showinitwrites showkind
    showlegend showobserved showpo showraw showthread siwidth splines squished switch symetric texmacros
    threadposy tikz unshow v verbose withbox xscale yscale
"""
# These change the results, so they are refused unless they have this value, which changes nothing.
_UNSUPPORTED = {
    **dict.fromkeys(("candidates", "dumpes", "outcomereads", "statelessrc11", "strictskip"), "false"),
    **dict.fromkeys(("badflag", "maxphantom", "restrict", "throughflag"), "none"),
    "badexecs": "true",
    "cycles": None,
    "endian": "little",
    "initwrites": "true",
    "machsize": "auto",
}
_CHOICES = {
    "checkfilter": ("true", "false"),
    "engine": ("auto", "table", "sat", "enumerate"),
    "exit": ("false", "true"),
    "hexa": ("false", "true"),
    "show": ("none", "prop", "neg", "all", "cond", "wit"),
    "showone": ("false", "true"),
    "speedcheck": ("false", "true", "fast"),
    "through": ("none", "invalid", "all"),
}
_SYNONYMS = {"cat": "model", "I": "include", "skipchecks": "skipcheck"}
_WORDS = (
    "bell",
    "help",
    "libdir",
    "macros",
    "model",
    "o",
    "set-libdir",
    "showflag",
    "suffix",
    "version",
    "view",
)
_LEAST = {"j": 1, "nshow": 0, "unroll": 0}
_PATHS = ("include", *herd7_tables.OPTIONS)
_LISTS = ("doshow", "skipcheck", "variant", *_PATHS)


@dataclass
class Flags:
    """The settings, by herd7's names. Of two values for one name the later counts, except in `lists`."""

    tests: list[str] = field(default_factory=list)
    words: dict[str, str] = field(default_factory=dict)
    numbers: dict[str, int] = field(default_factory=dict)
    lists: dict[str, list[str]] = field(default_factory=lambda: {name: [] for name in _LISTS})
    timeout: float | None = None

    def choice(self, name: str) -> str:
        return self.words.get(name, _CHOICES[name][0])

    def folders(self) -> list[str]:
        """Where to look for models, after the current folder."""
        libraries = [os.environ.get("HERDLIB"), self.words.get("set-libdir")]
        return [*self.lists["include"], *filter(None, libraries)]

    def set(self, name: str, value: str) -> None:
        name = _SYNONYMS.get(name, name)
        if name in _LISTS:
            self.lists[name] += [value] if name in _PATHS else filter(None, value.split(","))
        elif name in _CHOICES and value not in _CHOICES[name]:
            raise InputError(f"error: -{name} takes one of {', '.join(_CHOICES[name])}, not {value!r}")
        elif name in _CHOICES or name in _WORDS:
            self.words[name] = value
        elif name in _LEAST:
            if not (value.isdecimal() and int(value) >= _LEAST[name]):
                raise InputError(f"error: -{name} takes a whole number from {_LEAST[name]} up, not {value!r}")
            self.numbers[name] = int(value)
        elif name == "timeout":
            self.timeout = None if value == "none" else _seconds(value)
        elif name in _UNSUPPORTED:
            if value != _UNSUPPORTED[name]:
                raise InputError(f"error: herd7's -{name} {value} is not supported")
        elif name not in _IGNORED.split():
            raise InputError(f"error: unknown option -{name}; -help lists the options")


def _seconds(text: str) -> float:
    try:
        if 0 < float(text) < inf:
            return float(text)
    except ValueError:
        pass
    raise InputError(f"error: -timeout takes a positive number of seconds or none, not {text!r}")


def _pairs(arguments: Sequence[str]) -> Iterator[tuple[str | None, str]]:
    """Each option's name and value. A test has no name."""
    rest = iter(arguments)
    for argument in rest:
        name, equals, value = argument[1:].partition("=")
        if not argument.startswith("-"):
            yield None, argument
        elif argument in _SWITCHES:
            yield _SWITCHES[argument]
        elif equals:
            yield name, value
        elif (following := next(rest, None)) is not None:
            yield name, following
        else:
            raise InputError(f"error: {argument} is unknown or needs a value; -help lists the options")


def parse(arguments: Sequence[str]) -> Flags:
    flags, pairs = Flags(), list(_pairs(arguments))
    paths = ("I", "set-libdir")
    # Folders come first, so that a -conf can be in one that is named after it.
    for name, value in sorted(pairs, key=lambda pair: pair[0] not in paths):
        if name is None:
            flags.tests.append(value)
        elif name != "conf":
            flags.set(name, value)
        else:
            for key, setting in settings_in(value, flags.folders()):
                if key != "conf":
                    try:
                        flags.set(key, setting)
                    except InputError as error:
                        raise InputError(f"{value}: {error}") from None
    return flags

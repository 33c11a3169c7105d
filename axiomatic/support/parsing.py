"""Lark parsers for the grammars in grammar/, with positioned errors."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from io import BytesIO
from typing import Any
from zlib import crc32

import lark
from lark import Lark, Token, UnexpectedCharacters, UnexpectedInput, UnexpectedToken

from axiomatic.support import cache
from axiomatic.support.clock import tick
from axiomatic.support.errors import Source, SourceError
from axiomatic.support.files import shipped
from axiomatic.support.limits import MAX_OPEN, MAX_TOKENS

_NESTING = re.compile(r"\(\*|\*\)")


class ParseError(Exception):
    """A fault at an offset into the parsed text. It names no file, so that parses can be cached."""

    def __init__(self, offset: int | None, message: str) -> None:
        super().__init__(offset, message)
        self.offset = offset or 0
        self.message = message

    def within(self, source: Source, start: int = 0) -> SourceError:
        """The error for a piece of `source` that begins at `start`."""
        return SourceError(source.span(start + self.offset), self.message)


def comment_end(text: str, start: int) -> int:
    """The offset after a comment. Those in (* *) nest."""
    if text.startswith(("//", "#"), start):
        end = text.find("\n", start)
        return len(text) if end < 0 else end
    if text.startswith("/*", start):
        if (end := text.find("*/", start + 2)) >= 0:
            return end + 2
    else:
        depth = 0
        for mark in _NESTING.finditer(text, start):
            depth += 1 if mark[0] == "(*" else -1
            if depth == 0:
                return mark.end()
    raise ParseError(start, "this comment is never closed")


class Grammar:
    """An LALR parser, built on first use. A transformer runs as the text is parsed."""

    def __init__(
        self, name: str, *starts: str, transformer: object = None, lexer: str = "contextual"
    ) -> None:
        self.name, self.starts, self.transformer = name, list(starts or ["start"]), transformer
        self.lexer = lexer  # "basic" starts faster: it compiles one pattern, not one for each parser state.

    @cached_property
    def _recipe(self) -> object:
        """All that the tables depend on. Grammars import one another."""
        checksum = 0
        for name in sorted(os.listdir(shipped("grammar"))):
            if name.endswith(".lark"):
                with open(shipped("grammar", name), "rb") as file:
                    checksum = crc32(file.read(), checksum)
        return checksum, lark.__version__, self.starts, self.lexer

    @cached_property
    def _lark(self) -> Lark:
        """Building the tables takes longer than checking a test. Lark's own cache cannot tell damage."""
        if tables := cache.recall(self.name, self._recipe):
            # This is Lark.load, which has no way to pass the transformer on.
            return Lark.__new__(Lark)._load(BytesIO(tables), transformer=self.transformer)
        built = Lark.open(
            shipped("grammar", f"{self.name}.lark"),
            parser="lalr",
            lexer=self.lexer,
            start=self.starts,
            transformer=self.transformer,
        )
        built.save(saved := BytesIO(), exclude_options=["transformer"])
        cache.keep(self.name, self._recipe, saved.getvalue())
        return built

    def parse(self, text: str, start: str | None = None) -> Any:
        try:
            return self._lark.parse(text, start) if len(text) < MAX_OPEN else self._parse_long(text, start)
        except UnexpectedInput as error:
            raise self._describe(error, text, start) from None

    def _parse_long(self, text: str, start: str | None) -> Any:
        """Token by token, with an eye on the clock and on the nesting."""
        parser = self._lark.parse_interactive(text, start)
        stack = parser.parser_state.state_stack
        for count, token in enumerate(parser.iter_parse()):
            if len(stack) > MAX_OPEN:
                message = f"this is nested too deeply: more than {MAX_OPEN:,} parts are unfinished"
                raise ParseError(token.start_pos, message)
            if count == MAX_TOKENS:
                raise ParseError(token.start_pos, f"the text has more than {MAX_TOKENS:,} tokens")
            if not count % 1024:
                tick()
        return parser.feed_eof()  # type: ignore[no-untyped-call]

    def parse_file(self, path: str, text: str) -> Any:
        """As `parse`, for a file that is read on every run. Its tree is kept on disk beside the tables."""
        if not os.path.isfile(path) or len(text) > MAX_TOKENS:
            return self.parse(text)
        name, key = f"{self.name}-{crc32(os.fsencode(os.path.abspath(path)))}", (text, self._recipe)
        if (tree := cache.recall(name, key)) is None:
            cache.keep(name, key, tree := self.parse(text))
        return tree

    def _describe(self, error: UnexpectedInput, text: str, start: str | None) -> ParseError:
        if isinstance(error, UnexpectedCharacters):
            if text.startswith("/*", error.pos_in_stream) and "*/" not in text[error.pos_in_stream :]:
                return ParseError(error.pos_in_stream, "this comment is never closed")
            return ParseError(error.pos_in_stream, f"unexpected character {error.char!r}")
        assert isinstance(error, UnexpectedToken)
        at_end = error.token.type == "$END"
        position = len(text.rstrip()) if at_end else error.token.start_pos
        wanted = sorted(map(self._spell, self._acceptable(text, start, position)))
        before = text[:position]
        ends_line = at_end or error.token == "}" or before.rstrip(" \t").endswith("\n")
        is_open = ends_line and not before.rstrip().endswith((";", "{", "}"))
        hint = f"; expected {' or '.join(wanted)}" if 0 < len(wanted) <= 4 else ""
        if not hint and is_open and "';'" in wanted and self.name != "cat":  # There it is an operator.
            hint = "; is a ';' missing before it?"
        return ParseError(position, f"unexpected {'end' if at_end else repr(error.token.rstrip())}{hint}")

    def _acceptable(self, text: str, start: str | None, position: int) -> Iterator[str]:
        """The terminals that could come at `position`. Lark's own list lacks those of an imported grammar."""
        parser = self._lark.parse_interactive(text, start)
        parser.parser_state.parse_conf.callbacks = {}  # No tree is wanted.
        with suppress(UnexpectedInput):
            for token in parser.iter_parse():
                if (token.start_pos or 0) >= position:
                    break
        for name in ("$END", *(terminal.name for terminal in self._lark.terminals)):
            with suppress(UnexpectedToken):
                parser.copy(deepcopy_values=False).feed_token(Token(name, ""))  # type: ignore[no-untyped-call]
                yield name

    def _spell(self, terminal: str) -> str:
        if terminal == "$END":
            return "the end"
        pattern = self._lark.get_terminal(terminal).pattern
        name = re.sub("^[a-z]+__", "", terminal)  # Without the grammar that it comes from.
        return repr(pattern.value) if pattern.type == "str" else name.strip("_").lower().replace("_", " ")

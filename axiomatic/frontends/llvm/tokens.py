"""The tokens of one statement. Their positions are found only for an error."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import TypeVar

from axiomatic.frontends.llvm.module import Module
from axiomatic.support.errors import SourceError

T = TypeVar("T")
_TOKEN = re.compile(r'[%@!c]?"[^"]*"|[%@!#]?[-+\w$.]+|;[^\n]*|\S')
INTEGER = re.compile(r"-?[0-9]{1,400}")
CLOSERS = {"(": ")", "[": "]", "{": "}", "<": ">"}


class Tokens:
    def __init__(self, module: Module, start: int, end: int) -> None:
        self.module, self.start, self.end = module, start, end
        self.tokens: list[str] = _TOKEN.findall(module.text, start, end)
        if module.text.find(";", start, end) >= 0:
            self.tokens = [token for token in self.tokens if token[0] != ";"]
        self.tokens += ("", "")  # So that looking ahead needs no test.
        self.at = 0

    def error(self, message: str) -> SourceError:
        """At the next token."""
        found = (m for m in _TOKEN.finditer(self.module.text, self.start, self.end) if m[0][0] != ";")
        match = next(islice(found, self.at, None), None)
        return self.module.error(match.start() if match else self.end, message)

    @property
    def next(self) -> str:
        return self.tokens[self.at]

    def take(self) -> str:
        token = self.tokens[self.at]
        if not token:
            raise self.error("the line ends too soon")
        self.at += 1
        return token

    def accept(self, token: str) -> bool:
        if self.tokens[self.at] != token:
            return False
        self.at += 1
        return True

    def expect(self, token: str) -> None:
        if self.tokens[self.at] != token:
            raise self.error(f"expected '{token}'")
        self.at += 1

    def one_of(self, table: dict[str, T], what: str) -> T:
        if self.next not in table:
            raise self.error(f"expected {what}")
        return table[self.take()]

    def number(self) -> int:
        if not INTEGER.fullmatch(self.next):
            raise self.error("expected an integer")
        return int(self.take())

    def count(self) -> int:
        if self.next.startswith("-"):
            raise self.error("expected a number that is not negative")
        return self.number()

    def separated(self, closer: str) -> Iterator[None]:
        """Stops before each item of a list with commas, and takes its end."""
        if not self.accept(closer):
            yield
            while self.accept(","):
                yield
            self.expect(closer)

    def skip(self) -> None:
        """One token, or one group in brackets."""
        waiting: list[str] = []
        while True:
            token = self.take()
            if token in CLOSERS:
                waiting.append(CLOSERS[token])
            elif waiting and token == waiting[-1]:
                waiting.pop()
            if not waiting:
                return

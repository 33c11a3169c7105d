"""The memory orders of a C or C++ program: guessed from its text, then marked and followed in its code."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import cast

from axiomatic.frontends.edits.c_orders import spellings_in
from axiomatic.frontends.edits.operators import operator_at
from axiomatic.frontends.edits.sites import Orders, OrderSite, Role, Spelling
from axiomatic.frontends.edits.tokens import Words
from axiomatic.frontends.llvm import order_flow as llvm
from axiomatic.frontends.llvm.linker import LinkedImage, marks_in
from axiomatic.frontends.llvm.marks import Fences, Insertion, Marked, Marking
from axiomatic.program.program import Program
from axiomatic.support.errors import Source

_DEFINED = re.compile(r"(?:#\s*define\s+| -D ?)(\w+)")


class MarkedOrders:
    """Every guess is numbered and, if it can be, marked with that number. Those that matter become sites.

    A site whose `roles` are empty could not be marked or followed. It may belong to no access at all.
    """

    def __init__(self, marked: Marked, wanted: bool, uses_kernel: bool) -> None:
        self.marked = marked
        self.sites: list[OrderSite] = []
        self.marks: dict[int, int] = {}  # For each site that has one, the number of its mark.
        self.unreached = 0  # The number of orders in compiled functions that nothing calls.
        self._linked: tuple[Fences, Program] | None = None  # The last program, and its fences.
        self._uses: list[tuple[int, llvm.Use]] | None = None  # In that program.
        if not wanted:
            return
        guesses: list[OrderSite] = []  # By the numbers of their marks.
        markings: dict[int, Marking] = {}
        for file, spelling in self._spellings(uses_kernel):
            numbers = range(len(guesses), len(guesses) + len(spelling.orders))
            guesses += [OrderSite(file, spelling, n, frozenset(), False) for n in range(len(numbers))]
            if spelling.form != "name":
                markings |= dict.fromkeys(numbers, _marking(file, spelling, numbers))
        marked.add_orders(list(dict.fromkeys(markings.values())))
        accepted = set(marked.markings)
        self._sift(guesses, {number for number, marking in markings.items() if marking in accepted})

    def program(self, fences: Fences, orders: Orders) -> Program:
        """A fence that is passed tells the engine the complement of its site's number."""
        if self._linked is None or self._linked[0] != fences:
            told = {mark: ~n for n, mark in self.marks.items() if "fence" in self.sites[n].roles}
            self._linked, self._uses = (fences, self.marked.program(fences, told)), None
        return llvm.with_orders(self._linked[1], {self.marks[n]: order for n, order in orders.items()})

    def ordering(self, program: Program, stack: Sequence[int]) -> Iterator[tuple[int, Role]]:
        """The traced sites that give an access its order, by its calls and its site in the last program."""
        image = program.image
        assert isinstance(image, LinkedImage)
        if self._uses is None:
            flows = llvm.flows(image, llvm.reachable(image)) if self.marks else {}
            traced = (pair for pair in self.marks.items() if self.sites[pair[0]].traced)
            self._uses = [(n, use) for n, mark in traced for use in flows[mark].uses if use.role != "fence"]
        *calls, access = (image.sites.origins[site][1] for site in stack)
        return (
            (n, cast(Role, use.role))
            for n, use in self._uses
            if access in use.accesses and use.is_under(calls)
        )

    def _spellings(self, uses_kernel: bool) -> Iterator[tuple[int, Spelling]]:
        build = self.marked.build
        operators = list(llvm.operators([unit.module for unit in build.units]))
        macros = {name for source in self.marked.sources for name in _DEFINED.findall(source.text)}
        macros.update(_DEFINED.findall(" ".join(["", *build.flags])))
        for file, source in enumerate(self.marked.sources):
            path, words = os.path.realpath(source.file), Words(source.text)
            users = (unit.module.file for unit in build.units if path in map(os.path.realpath, unit.files))
            is_cpp = not next(users, source.file).lower().endswith(".c")
            places = dict.fromkeys(place[1:] for place in operators if place[0] == path)
            found = [
                *spellings_in(words, is_cpp, uses_kernel),
                *_operators(source, words, places, is_cpp, macros),
            ]
            yield from ((file, spelling) for spelling in sorted(found, key=lambda one: one.start))

    def _sift(self, guesses: Sequence[OrderSite], accepted: set[int]) -> None:
        image = self.marked.program({}, {}).image
        assert isinstance(image, LinkedImage)
        flows = llvm.flows(image, llvm.reachable(image))
        compiled = {number for module in self.marked.modules for number in marks_in(module.text)}
        self.unreached = sum(guesses[number].order != "RLX" for number in compiled - flows.keys())
        for number, guess in enumerate(guesses):
            if number in flows and (site := _followed(guess, flows[number])):
                self.marks[len(self.sites)] = number
                self.sites.append(site)
            elif number not in accepted and guess.spelling.form != "implicit":  # Such as a constant.
                self.sites.append(guess)
        uses = [(n, use) for n, mark in self.marks.items() for use in flows[mark].uses]
        for n, failure in (pair for pair in uses if pair[1].role == "failure"):
            successes = (m for m, use in uses if m != n and use.role == "update" and _is_within(failure, use))
            self.sites[n] = self.sites[n]._replace(successes=tuple({*self.sites[n].successes, *successes}))


def _followed(guess: OrderSite, flow: llvm.Flow) -> OrderSite | None:
    """None if it is only compared, or is that of a signal fence, which no model can show to be needed."""
    roles = frozenset(use.role for use in flow.uses)
    may_have_uses = flow.is_stored and guess.spelling.form == "token"
    if "signal" in roles or not (roles or may_have_uses):
        return None
    traced = not (flow.is_stored or flow.is_tested) and (flow.is_direct or "fence" not in roles)
    return guess._replace(roles=cast(frozenset[Role], roles), traced=traced)


def _is_within(failure: llvm.Use, success: llvm.Use) -> bool:
    return failure.calls == success.calls and failure.accesses <= success.accesses


def _marking(file: int, spelling: Spelling, numbers: Sequence[int]) -> Marking:
    words = (llvm.marked(n, spelling.words[order]) for n, order in zip(numbers, spelling.orders, strict=True))
    insertions = tuple(Insertion(*edit, rank) for rank, edit in spelling.ranked(*words))
    return Marking(file, insertions, range(spelling.start, spelling.end))


def _operators(
    source: Source, words: Words, places: Iterable[tuple[int, int, bool]], is_cpp: bool, macros: set[str]
) -> Iterator[Spelling]:
    lines, index = source.text.split("\n"), {start: n for n, start in enumerate(words.starts)}
    for line, column, loads in places:
        before = "".join(lines[line - 1 : line]).encode()[: column - 1].decode(errors="ignore")
        at = index.get(sum(len(text) + 1 for text in lines[: line - 1]) + len(before))
        if at is not None and (spelling := operator_at(words, at, loads, is_cpp, macros)):
            yield spelling

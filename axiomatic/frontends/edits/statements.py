"""C and .ax. A statement that is the whole body of an `if` or a loop gets braces with its new neighbour."""

import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property

from axiomatic.frontends.edits import ax_orders, c_orders
from axiomatic.frontends.edits.editor import Editor, Slot
from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.sites import OrderSite, Role
from axiomatic.frontends.edits.tokens import Words
from axiomatic.program.ops import Effect, Load, Statement, Store, Update, tags_of
from axiomatic.support.errors import Span

_COMMENT = re.compile(r"//[^\n]*|/\*.*?\*/", re.DOTALL)
_ML_COMMENT = re.compile(r"(?<=[;{}\n])[ \t]*\(\*\s.*?\*\)", re.DOTALL)
_LABELS = re.compile(r"(?:\b\w+\s*:\s*)*\Z")
_HEADER_END = re.compile(r"(?:\)|\belse|\bdo)\s*\Z")
_WORD = re.compile(r"\s*(\w*)\s*")
_BRACKET = re.compile(r"[][(){};]")
ASSIGNS = r"(?:\+\+|--|(?:[-+*/%&|^]|<<|>>)?=(?!=))"  # The operators that change what precedes them.
_ASSIGNED = re.compile(rf"[\s)]*{ASSIGNS}")
_ROLES: dict[type, Role] = {Load: "load", Store: "store", Update: "update", Effect: "fence"}
_NEAR = 400  # Characters to look back for labels.


class StatementEditor(Editor):
    @cached_property
    def code(self) -> str:
        """The text with blanks for its comments."""
        code = self.text
        for comment in (_COMMENT, _ML_COMMENT) if self.program.language == "C" else (_COMMENT,):
            code = comment.sub(lambda match: re.sub(r"[^\n]", " ", match[0]), code)
        return code

    def edits(self, additions: Mapping[Slot, Sequence[str]]) -> Iterable[Edit]:
        closing, opening = [], []
        for (offset, inner, *_), calls in sorted(additions.items()):
            if inner:
                opening.append(Edit(offset, f"({', '.join(calls)}, "))
                closing.append(Edit(self._operand_end(offset), ")"))
                continue
            statements = [f"{call};" for call in calls]
            # A label in .ax marks its own statement. In C it is a goto's target, and goes first.
            start = self.labelled_start(offset) if self.program.language == "ax" else offset
            if self.code[offset] == "}":
                opening.append(self._at_end(offset, statements))
            elif self.is_lone_body(offset):
                opening.append(Edit(start, f"{{ {' '.join(statements)} "))
                closing.append(Edit(self._statement_end(offset), " }"))
            else:
                opening.append(self.before(start, statements))
        return [*closing, *opening]

    @cached_property
    def sites(self) -> Sequence[OrderSite]:
        """The orders of the calls that have become operations."""
        roles: dict[Span, set[Role]] = {}
        statements = set()
        for thread in self.program.all_threads:
            for op in thread.code.ops:
                if isinstance(op, Statement):
                    statements.add(thread.sites[op.site])
                elif isinstance(op, Load | Store | Update | Effect):
                    roles.setdefault(thread.sites[op.site], set()).add(_ROLES[type(op)])
        words, sites = Words(self.code), list[OrderSite]()
        if self.program.language == "ax":
            spellings = ax_orders.spellings_in(words)
        else:
            is_kernel = any(tag[0] == "'" for op in self.program.ops for tag in tags_of(op))
            spellings = c_orders.spellings_in(words, is_cpp=False, is_kernel=is_kernel)
        for spelling in spellings:
            call = None if spelling.call is None else self.program.source.span(spelling.call)
            if call is None or call not in roles:
                continue
            # A compare-exchange also loads and stores what it expects.
            role = next(role for role in ("update", "store", "load", "fence") if role in roles[call])
            traced = spelling.form != "name" and (role != "fence" or call in statements)
            for index in range(len(spelling.orders)):
                success = next(
                    (n for n, site in enumerate(sites) if site.spelling.call == spelling.call), None
                )
                site = OrderSite(0, spelling, index, frozenset({role}), traced)
                if success is not None:
                    site = site._replace(roles=frozenset({"failure"}), successes=(success,))
                sites.append(site)
        return sites

    def labelled_start(self, statement: int) -> int:
        labels = _LABELS.search(self.code, max(0, statement - _NEAR), statement)
        assert labels
        return labels.start()

    def is_lone_body(self, statement: int) -> bool:
        return bool(_HEADER_END.search(self.code[: self.labelled_start(statement)].rstrip()[-5:]))

    def can_precede(self, load: int) -> bool:
        """It must be a plain operand, with no other load or call inside."""
        if self.program.language != "ax":
            return False
        end = self._operand_end(load)
        if (
            end == load
            or _ASSIGNED.match(self.code, end)
            or self.code[:load].rstrip(" \t\n(").endswith(("++", "--"))
        ):
            return False
        first, last = map(self.program.source.span, (load, end))
        return self.code.count("(", load, end) <= 1 and not any(first < other < last for other in self._loads)

    @cached_property
    def _loads(self) -> set[Span]:
        threads = self.program.all_threads
        return {t.sites[op.site] for t in threads for op in t.code.ops if isinstance(op, Load | Update)}

    def _at_end(self, brace: int, statements: list[str]) -> Edit:
        indent = self.indentation(brace)
        if indent is None:
            return self.before(brace, statements)
        line = self.code[:brace].rstrip().rpartition("\n")[2]
        inside = max(line[: len(line) - len(line.lstrip())], indent, key=len)
        return Edit(brace - len(indent), "".join(f"{inside}{statement}\n" for statement in statements))

    def _word(self, at: int) -> tuple[str, int]:
        """The word after `at`, and the offset of what follows it."""
        match = _WORD.match(self.code, at)
        assert match
        return match[1], match.end()

    def _operand_end(self, start: int) -> int:
        word, after = self._word(start)
        return self._after(after, ")]") if word and self.code[after] in "([" else start + len(word)

    def _after(self, start: int, ends: str) -> int:
        """The offset after the first of `ends` that leaves no bracket open."""
        depth = 0
        for match in _BRACKET.finditer(self.code, start):
            depth += (match[0] in "([{") - (match[0] in ")]}")
            if depth == 0 and match[0] in ends:
                return match.end()
        raise AssertionError("the program was parsed")

    def _statement_end(self, start: int) -> int:
        word, after = self._word(start)
        if word in ("if", "while", "for", "switch"):
            end = self._statement_end(self._after(after, ")"))
            following, rest = self._word(end)
            return self._statement_end(rest) if (word, following) == ("if", "else") else end
        if word == "do":
            return self._after(self._statement_end(after), ";")
        if word and self.code[after] == ":":
            return self._statement_end(after + 1)
        return self._after(after, "}" if not word and self.code[after] == "{" else ";")

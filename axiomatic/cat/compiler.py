"""Compiles the statements of .cat and .bell files into a model."""

import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, cast

from lark import Token

from axiomatic.cat import bell, nodes, values
from axiomatic.cat.declarations import Declarations
from axiomatic.cat.expressions import Closure, Expressions, Names, Syntax, UnboundError
from axiomatic.cat.model import UNDEFINED, Axiom, Model, Test, offenders
from axiomatic.cat.nodes import Node
from axiomatic.cat.primitives import PRIMITIVES
from axiomatic.cat.values import CatError, Cross, Events, Family, Linearisations, Members, Tag
from axiomatic.graphs.kernel import LOCK_WRITE
from axiomatic.support import files
from axiomatic.support.errors import Source, SourceError
from axiomatic.support.limits import Inclusions, allow_recursion
from axiomatic.support.parsing import Grammar, ParseError, comment_end

_GRAMMAR = Grammar("cat", lexer="basic")
_COMMENT_OR_STRING = re.compile(r'\(\*|/\*|//|#|"[^"\n]*"')


def compile_model(
    name: str,
    sources: Sequence[Source],
    given: Mapping[str, Node],
    variants: frozenset[str] = frozenset(),
    search: Sequence[str] = (),
    preludes: Sequence[str] = (),
) -> Model:
    """Compiles the sources in order, a bell file first. They can use the names in `given`.

    Includes are looked for in `search` too. `preludes`, in catalogs/library, are read first for their
    definitions.
    """
    allow_recursion()
    compiler = _Compiler(given, variants, preludes)
    compiler.search = search
    for source in sources:
        if not source.text.strip():
            raise SourceError(source.span(0), "this file is empty")
        try:
            compiler.load(source, compiler.names)
        except UnboundError as error:
            raise error.explained() from None
        except RecursionError:
            raise SourceError(source.span(0), "expressions are nested too deeply") from None
    rest = partial(compile_model, name, sources, variants=variants, search=search, preludes=preludes)
    return replace(compiler.model(name), again=partial(_again, rest, given))


def _again(compiled: Callable[..., Model], given: Mapping[str, Node], more: Mapping[str, Node]) -> Model:
    return compiled({**given, **more})


def library(name: str, given: Mapping[str, Node]) -> Model:
    """A file of catalogs/library that states what a question means, whatever the model."""
    return compile_model(name, [_library_file(name)], given)


def _library_file(name: str) -> Source:
    return files.read(files.shipped("catalogs", "library", name))


def _without_comments(text: str) -> str:
    """The text with its comments blanked, so that positions stay as they are."""
    pieces, kept, at = [], 0, 0
    while found := _COMMENT_OR_STRING.search(text, at):
        if found[0][0] == '"':
            at = found.end()
        else:
            at = _comment_end(text, found.start())
            pieces += [text[kept : found.start()], " " * (at - found.start())]
            kept = at
    return "".join(pieces) + text[kept:]


def _comment_end(text: str, start: int) -> int:
    """Dartagnan's comments do not nest, so one may quote C such as `(*p)`. No other is left open."""
    try:
        return comment_end(text, start)
    except ParseError:
        end = text.find("*)", start + 2)
        if not text.startswith("(*", start) or end < 0 or re.search(r"\(\*[^\w(]", text[start + 2 : end + 1]):
            raise
        return end + 2


class _Compiler:
    def __init__(self, given: Mapping[str, Node], variants: frozenset[str], preludes: Sequence[str]) -> None:
        self.variants = frozenset(variant.lower() for variant in variants)  # As in herd7, case is ignored.
        self.search: Sequence[str] = ()
        self.catdep = False
        self.expressions = Expressions(self.variants)
        self.including = 0
        self.inclusions = Inclusions()
        self.call_name: str | None = None
        self.title = ""
        self.axioms: list[Axiom] = []
        self.flags: list[tuple[str, Axiom]] = []
        self.choices: list[Node] = []
        self.ordered: frozenset[str] = frozenset()
        self.first_names: dict[Node, str] = {}
        self.annotations: set[str] = set()
        self.declarations = Declarations()
        self.files: list[str] = []
        # co is not predefined: a model gets it by `with co from`. Only mixed sizes give `siblings`.
        predefined = {n: nodes.primitive(n) for n in PRIMITIVES if n not in ("co", "siblings")} | dict(given)
        self.names: Names = dict(values.BUILTINS)
        self.names |= {name: values.of_node(node) for name, node in predefined.items()}
        self.names["Ftotal"] = values.of_node(bell.TOTAL_FENCES)
        self.names["id"] = Events(nodes.IDENTITY, "relation")
        self.load(_library_file("stdlib.cat"), self.names)
        self.initial_and_final = self.names["co0"].node
        for prelude in preludes:
            self.load(_library_file(prelude), self.names)
        self.axioms.clear()
        self.flags.clear()

    def model(self, name: str) -> Model:
        return Model(
            name,
            self.title,
            axioms=tuple(self.axioms),
            flags=tuple(self.flags),
            choices=tuple(self.choices),
            ordered=self.ordered,
            definitions={key: value.node for key, value in self.names.items() if isinstance(value, Events)},
            names=self.first_names,
            annotations=frozenset(self.annotations),
            bell=self.declarations.bell(self.expressions, self.names),
            variants=self.variants,
            computes_dependencies=self.catdep,
            files=tuple(self.files),
        )

    def load(self, source: Source, names: Names) -> None:
        try:
            title, catdep, block = _GRAMMAR.parse_file(source.file, _without_comments(source.text)).children
        except ParseError as error:
            raise error.within(source) from None
        self.files.append(source.file)
        if not self.including:
            if catdep and not self.catdep:
                self.catdep = True
                self.load(_library_file("registers.cat"), names)
            words = [word for word in (title.children if title else []) if word]
            self.title = words[-1].strip('"') if words else ""
        outer, self.expressions.source = self.expressions.source, source
        self._block(block, names)
        self.expressions.source = outer

    def _block(self, block: Syntax, names: Names) -> None:
        for statement in block.children:
            try:
                self.expressions.spend(len(statement.children))
                if statement.data not in ("show", "debug"):
                    getattr(self, f"_{statement.data}")(names, *statement.children)
            except CatError as error:
                raise SourceError(self.expressions.span(statement), str(error)) from None

    def _define(self, names: Names, bound: Names) -> None:
        for name, value in bound.items():
            if isinstance(value, Events) and value.node.operands:
                self.first_names.setdefault(value.node, name)
        names |= bound
        if isinstance(bound.get("cross"), Closure) and self._is_cross_product(bound["cross"]):
            names["cross"] = values.cross

    def _let(self, names: Names, bindings: Syntax) -> None:
        self._define(names, self.expressions.bind(bindings, names))

    def _is_cross_product(self, function: Closure) -> bool:
        """herd7's library spells `cross` as an enumeration. One that acts like ours can stay symbolic."""
        a, b, c, d, e = (Events(nodes.variable(is_set=False), "relation") for _ in range(5))
        sample = Members((Members((a, b)), Members((c, d)), Members((e,))))

        def meaning(result: Any) -> set[frozenset[Node]]:
            return {frozenset(nodes.alternatives(values.relation(item))) for item in result.items}

        try:
            result = self.expressions.call(function, sample)
            return isinstance(result, Members) and meaning(result) == meaning(values.cross(sample))
        except (CatError, SourceError):
            return False

    def _let_rec(self, names: Names, bindings: Syntax, check: Syntax | None) -> None:
        self._define(names, self.expressions.bind_recursively(bindings, names))
        if check:
            self._check(names, *check.children)

    def _check(self, names: Names, *parts: Any) -> None:
        role, negation, test, expression, name = parts
        value = self.expressions.value(expression, names)
        if test == "empty" and isinstance(value, Members) and value.items:
            value = Events(nodes.IDENTITY, "set")
        relation = values.events(value, None if test == "empty" else "relation").node
        span = self.expressions.span(role or negation or test)
        label = str(name or self.call_name or f"{test}@{span.line}")
        axiom = Axiom(label, cast(Test, str(test)), relation, bool(negation), span)
        if role == "flag":
            self.flags.append((label, axiom))
        elif role:  # A failed `assert` is a fault of the model, which is worth a flag at least.
            flag = UNDEFINED if role == "undefined_unless" else f"failed-assertion-{label}"
            self.flags.append((flag, axiom._replace(negated=not negation)))
        else:
            self.axioms.append(axiom)

    def _include(self, names: Names, quoted: Token) -> None:
        name = quoted.strip('"')
        beside = os.path.dirname(self.expressions.source.file)
        shipped = [files.shipped("catalogs", folder) for folder in ("library", "models")]
        paths = (os.path.normpath(os.path.join(folder, name)) for folder in (beside, *self.search, *shipped))
        path = next(filter(files.exists, paths), None)
        if path is None:
            raise CatError(f"cannot find {name}; -I adds a folder to look in")
        if objection := self.inclusions.objection(path, self.including):
            raise CatError(objection)
        self.including += 1
        self.load(files.read(path), names)
        self.including -= 1

    def _procedure(self, names: Names, name: Token, pattern: Any, body: Syntax) -> None:
        names[str(name)] = procedure = self.expressions.closure(pattern, body, names)
        procedure.names.setdefault(str(name), procedure)

    def _call(self, names: Names, name: Token, argument: Syntax, label: Token | None) -> None:
        procedure = names.get(name)
        if not isinstance(procedure, Closure) or procedure.body.data != "block":
            raise CatError(f"{name} is not a procedure")
        outer, self.call_name = self.call_name, label or self.call_name
        self.expressions.enter(procedure, self.expressions.value(argument, names), self._block)
        self.call_name = outer

    def _forall(self, names: Names, name: Token, among: Syntax, body: Syntax) -> None:
        items = self.expressions.value(among, names)
        if isinstance(items, Members):
            for item in items.items:
                self._block(body, self.expressions.scope(names, {str(name): item}))
            return
        family = values.as_family(items)
        first, others = len(self.axioms), (len(self.flags), len(self.choices))
        self._block(body, self.expressions.scope(names, {str(name): family.body}))
        if others != (len(self.flags), len(self.choices)) or any(a.negated for a in self.axioms[first:]):
            raise CatError("`forall` over events can hold only plain checks")
        for n, axiom in enumerate(self.axioms[first:], first):
            failures = values.over_all("each", family, offenders(axiom.test, axiom.relation))
            self.axioms[n] = axiom._replace(test="empty", relation=failures)

    def _with_from(self, names: Names, name: Token, among: Syntax) -> None:
        options = self.expressions.value(among, names)
        if self._adopt_coherence(options, name):
            names[str(name)] = Events(nodes.CO, "relation")
            return
        if isinstance(options, Members) and len(options.items) == 1:
            self._define(names, {str(name): options.items[0]})
            return
        value = values.chosen(options)
        self.choices.append(values.unwrapped(value).node)
        self._define(names, {str(name): value})

    def _adopt_coherence(self, options: Any, name: Token) -> bool:
        """Engines enumerate one order of each location's writes themselves, initial write first."""
        family = options.sets if isinstance(options, Cross) else None
        if self.ordered or not isinstance(family, Family) or family.over != "locations":
            return False
        orders, sets = family.body, set(nodes.alternatives(family.domain))
        if not (
            isinstance(orders, Linearisations)
            and orders.events is family.variable
            and not orders.base.free
            and set(nodes.alternatives(self.initial_and_final)) <= set(nodes.alternatives(orders.base))
            and {part.detail for part in sets} in ({"W"}, {"W", LOCK_WRITE})
        ):
            return False
        self.ordered = frozenset(part.detail for part in sets)
        if orders.base is not self.initial_and_final:
            within = nodes.sequence(family.domain, nodes.plus(orders.base), family.domain)
            unmet = nodes.difference(nodes.intersection(within, nodes.LOC), nodes.CO)
            self.axioms.append(Axiom(f"{name}-base", "empty", unmet, False, self.expressions.span(name)))
        return True

    def _if_variant(self, names: Names, variant: Syntax, yes: Syntax, no: Syntax | None) -> None:
        if block := yes if self.expressions.value(variant, names) else no:
            self._block(block, names)

    def _match_block(self, names: Names, subject: Syntax, *clauses: Syntax) -> None:
        self._block(self.expressions.select(self.expressions.value(subject, names), clauses), names)

    def _enum(self, names: Names, name: Token, *spellings: Token) -> None:
        tags = [Tag(str(spelling)) for spelling in spellings]
        names |= self.declarations.enum(str(name), tags)
        self.annotations |= {tag.name for tag in tags}
        names["annot"] = Events(nodes.union(*map(nodes.tagged, sorted(self.annotations))), "set")

    def _instructions(self, names: Names, kind: Token, *positions: Syntax) -> None:
        self.declarations.allow(str(kind), [self.expressions.value(each, names) for each in positions])

    def _default(self, names: Names, kind: Token, *positions: Syntax) -> None:
        self.declarations.default(str(kind), [self.expressions.value(each, names) for each in positions])

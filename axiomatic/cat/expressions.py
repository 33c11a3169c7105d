"""Evaluates cat expressions at compile time. Functions are applied now; only relation operators remain."""

from collections.abc import Sized
from functools import reduce
from typing import Any, NamedTuple, TypeAlias

from lark import Token, Tree

from axiomatic.cat import nodes, values
from axiomatic.cat.values import CatError, Element, Events, Family, Members, Tag, Tuple, relation
from axiomatic.support.errors import Source, SourceError, Span, suggest
from axiomatic.support.limits import MAX_CALL_DEPTH, MAX_OPEN, MAX_RELATION_DEPTH, MAX_STEPS

Syntax: TypeAlias = Tree[Any]
Names: TypeAlias = dict[str, Any]
_NAMES_PER_STEP = 32  # Copying this many bindings takes about as long as evaluating one node.
_HINTS = {
    **dict.fromkeys(("newSet", "newRelation"), "; `with … from` makes a choice"),
    **dict.fromkeys(("classes", "lift", "delift", "deliftinter", "bisimulation"), "; it is not supported"),
}


class UndefinedError(SourceError):
    """A name with no definition, which nothing has recovered from."""

    name = ""


class UnboundError(SourceError):
    """A name with no definition, which `try` recovers from."""

    def __init__(self, span: Span, name: str, known: Names) -> None:
        super().__init__(span, name)
        self.known = known

    def explained(self) -> SourceError:
        """Finding a similar name is slow, so it waits until the error is final."""
        hint = _HINTS.get(self.message) or suggest(self.message, self.known)
        error = UndefinedError(self.span, f"{self.message} is not defined{hint}")
        error.name = self.message
        return error


class Closure:
    """A function or a procedure."""

    def __init__(self, pattern: Any, body: Syntax, names: Names, source: Source) -> None:
        self.pattern, self.body, self.names, self.source = pattern, body, names, source


class _Rest:
    """The rest of a set of events, while a recursion over it is followed for one symbolic step."""

    def __init__(self, match: int, names: Names) -> None:
        self.match, self.names = match, names


class _Folded(NamedTuple):
    """`item` joined by `operator` to the result of the recursive call."""

    operator: str | None = None
    item: Any = None


class Expressions:
    def __init__(self, variants: frozenset[str]) -> None:
        self.variants = variants
        self.source = Source("", "")
        self.depth = 0  # Of calls.
        self.nesting = 0
        self.steps = 0

    def span(self, tree: Syntax | Token) -> Span:
        token = _first_token(tree)
        return self.source.span(token.start_pos or 0 if token else 0)

    def spend(self, steps: int, names: Sized = ()) -> None:
        """Counts work, and a copy of `names`: a few lines of cat can ask for any amount of both."""
        self.steps += steps + len(names) // _NAMES_PER_STEP
        if self.steps > MAX_STEPS:
            raise CatError(f"the model expands to more than {MAX_STEPS:,} terms")

    def scope(self, names: Names, bound: Names) -> Names:
        self.spend(1, names)
        return names | bound

    def closure(self, pattern: Any, body: Syntax, names: Names) -> Closure:
        return Closure(pattern, body, self.scope(names, {}), self.source)

    def value(self, tree: Syntax, names: Names) -> Any:
        self.nesting += 1
        try:
            if self.nesting > MAX_OPEN:
                raise CatError("this is nested too deeply")
            return self._measured(getattr(self, f"_{tree.data}")(names, *tree.children))
        except CatError as error:
            if _first_token(tree) is None:
                raise  # An enclosing expression has a position.
            raise SourceError(self.span(tree), str(error)) from None
        finally:
            self.nesting -= 1

    def _measured(self, value: Any) -> Any:
        """Sets and tuples can share their parts, but comparing them visits each part every time."""
        self.spend(1)
        if type(value) is Events:
            if value.node.depth > MAX_RELATION_DEPTH:
                raise CatError(f"this is built from operators nested more than {MAX_RELATION_DEPTH} deep")
        elif isinstance(value, tuple):
            for part in value:
                self._measured(part)
        return value

    def match_pattern(self, pattern: Any, value: Any) -> Names:
        if isinstance(pattern, Token):
            return {} if pattern == "_" else {str(pattern): value}
        if not isinstance(value, Tuple) or len(value.items) != len(pattern.children):
            raise CatError(f"expected {len(pattern.children)} values")
        pairs = zip(pattern.children, value.items, strict=True)
        return {name: v for part, item in pairs for name, v in self.match_pattern(part, item).items()}

    def bind(self, bindings: Syntax, names: Names) -> Names:
        bound: Names = {}
        for binding in bindings.children:
            if binding.data == "function_binding":
                name, pattern, body = binding.children
                bound[str(name)] = self.closure(pattern, body, names)
            else:
                pattern, body = binding.children
                try:
                    bound |= self.match_pattern(pattern, self.value(body, names))
                except UnboundError as error:  # herd7 is lazy: it objects only if the definition is used.
                    if not isinstance(pattern, Token):
                        raise
                    bound[str(pattern)] = error
        return bound

    def bind_recursively(self, bindings: Syntax, names: Names) -> Names:
        parts = [binding.children for binding in bindings.children]
        if all(len(part) == 3 or part[1].data == "function" for part in parts):
            closures = self.bind(bindings, names)
            for closure in closures.values():
                self.spend(0, closures)
                closure.names.update(closures)
            return closures
        if not all(len(part) == 2 and isinstance(part[0], Token) for part in parts):
            raise CatError("`let rec` defines either functions or sets and relations, one name each")
        bodies = [values.NOTHING] * len(parts)
        for _ in range(2):  # The first pass finds out which are sets and which are relations.
            unknowns = [Events(nodes.variable(body.kind == "set"), body.kind) for body in bodies]
            inner = self.scope(names, {str(name): x for (name, _), x in zip(parts, unknowns, strict=True)})
            bodies = [values.events(self.value(body, inner)) for _, body in parts]
        solved = nodes.fixpoint([x.node for x in unknowns], [body.node for body in bodies])
        return {str(p[0]): Events(n, body.kind) for p, n, body in zip(parts, solved, bodies, strict=True)}

    def enter(self, function: Closure, argument: Any, evaluate: Any) -> Any:
        if self.depth >= MAX_CALL_DEPTH:
            raise CatError(f"calls are nested more than {MAX_CALL_DEPTH} deep")
        names = self.scope(function.names, self.match_pattern(function.pattern, argument))
        caller, self.source = self.source, function.source
        self.depth += 1
        try:
            return evaluate(function.body, names)
        finally:
            self.source = caller
            self.depth -= 1

    def call(self, function: Any, argument: Any) -> Any:
        if isinstance(function, Closure) and function.body.data != "block":
            return self.enter(function, argument, self.value)
        if not callable(function):
            raise CatError("this is not a function; an operator may be missing after it")
        return function(argument)

    def select(self, subject: Any, clauses: tuple[Syntax, ...]) -> Any:
        """The body of the first clause for a tag."""
        for clause in clauses:
            if isinstance(subject, Tag) and clause.children[0] in ("_", subject.name):
                return clause.children[1]
        raise CatError("no clause matches")

    def _name(self, names: Names, name: Token) -> Any:
        if name not in names:
            raise UnboundError(self.span(name), str(name), names)
        if isinstance(names[name], UnboundError):
            raise names[name].with_traceback(None)
        return names[name]

    def _zero(self, *_: Any) -> Any:
        return values.NOTHING

    def _universe(self, *_: Any) -> Any:
        return Events(nodes.IDENTITY, "set")

    def _tag(self, names: Names, tag: Token) -> Any:
        return Tag(str(tag))

    def _tuple(self, names: Names, *items: Syntax) -> Any:
        return Tuple(tuple(self.value(item, names) for item in items))

    def _members(self, names: Names, *items: Syntax) -> Any:
        return values.members([self.value(item, names) for item in items])

    def _operand(self, tree: Syntax, names: Names, kind: values.Kind) -> nodes.Node:
        try:
            return values.events(self.value(tree, names), kind).node
        except CatError as error:
            raise SourceError(self.span(tree), str(error)) from None

    def _identity(self, names: Names, members: Syntax) -> Any:
        return Events(self._operand(members, names, "set"), "relation")

    def _union(self, names: Names, *operands: Syntax) -> Any:
        parts = [self.value(operand, names) for operand in operands]
        rest = [part for part in parts if not isinstance(part, _Folded)]
        if len(rest) < len(parts):
            return _Folded("|", values.pointwise(nodes.union, rest)) if _Folded() in parts else None
        if all(isinstance(part, Members) for part in parts):
            return values.members([item for part in parts for item in part.items])
        return values.pointwise(nodes.union, parts)

    def _add(self, names: Names, first: Syntax, second: Syntax) -> Any:
        item, rest = self.value(first, names), self.value(second, names)
        if isinstance(rest, _Folded):
            return _Folded("++", item) if rest.operator is None else None
        if isinstance(item, Element):
            return values.pointwise(nodes.union, [item.singleton, rest])
        if values.is_empty(rest):
            return values.members([item])
        if not isinstance(rest, Members):
            raise CatError("expected a set after ++")
        return values.members([item, *rest.items])

    def _intersection(self, names: Names, *operands: Syntax) -> Any:
        parts = [self.value(operand, names) for operand in operands]
        if all(isinstance(part, Members) for part in parts):
            common = set(parts[0].items).intersection(*(part.items for part in parts))
            return values.members([item for item in parts[0].items if item in common])
        return values.pointwise(lambda *rs: reduce(nodes.intersection, rs), parts)

    def _difference(self, names: Names, *operands: Syntax) -> Any:
        a, b = (self.value(operand, names) for operand in operands)
        if isinstance(a, Members) and isinstance(b, Members):
            unwanted = set(b.items)
            return values.members([item for item in a.items if item not in unwanted])
        return values.pointwise(nodes.difference, [a, b])

    def _sequence(self, names: Names, *steps: Syntax) -> Any:
        return Events(nodes.sequence(*(self._operand(step, names, "relation") for step in steps)), "relation")

    def _product(self, names: Names, *sides: Syntax) -> Any:
        return Events(nodes.product(*(self._operand(side, names, "set") for side in sides)), "relation")

    def _complement_of(self, names: Names, operand: Syntax) -> Any:
        value = self.value(operand, names)
        kind = "set" if isinstance(value, Members) else values.events(value).kind
        everything = nodes.IDENTITY if kind == "set" else nodes.ALL_PAIRS
        return Events(nodes.difference(everything, values.events(value).node), kind)

    def _plus(self, names: Names, r: Syntax) -> Any:
        return Events(nodes.plus(relation(self.value(r, names))), "relation")

    def _star(self, names: Names, r: Syntax) -> Any:
        return Events(nodes.optional(nodes.plus(relation(self.value(r, names)))), "relation")

    def _optional(self, names: Names, r: Syntax) -> Any:
        return Events(nodes.optional(relation(self.value(r, names))), "relation")

    def _inverse(self, names: Names, r: Syntax) -> Any:
        return Events(nodes.inverse(relation(self.value(r, names))), "relation")

    def _apply(self, names: Names, function: Syntax, argument: Syntax) -> Any:
        return self.call(self.value(function, names), self.value(argument, names))

    def _function(self, names: Names, pattern: Any, body: Syntax) -> Any:
        return self.closure(pattern, body, names)

    def _let_in(self, names: Names, bindings: Syntax, body: Syntax) -> Any:
        return self.value(body, self.scope(names, self.bind(bindings, names)))

    def _let_rec_in(self, names: Names, bindings: Syntax, body: Syntax) -> Any:
        return self.value(body, self.scope(names, self.bind_recursively(bindings, names)))

    def _attempt(self, names: Names, first: Syntax, second: Syntax) -> Any:
        try:
            return self.value(first, names)
        except UnboundError:
            return self.value(second, names)

    def _conditional(self, names: Names, condition: Syntax, yes: Syntax, no: Syntax) -> Any:
        objection = self.value(condition, names)  # True, False, or a node that is empty if it holds.
        if isinstance(objection, bool) or objection is nodes.EMPTY:
            return self.value(no if objection is False else yes, names)
        fails = nodes.domain(nodes.sequence(nodes.ALL_PAIRS, objection, nodes.ALL_PAIRS))
        holds = nodes.difference(nodes.IDENTITY, fails)
        return values.pointwise(
            lambda a, b: nodes.union(nodes.sequence(holds, a), nodes.sequence(fails, b)),
            [self.value(yes, names), self.value(no, names)],
        )

    def _subset(self, names: Names, *sides: Syntax) -> Any:
        return _outside(*(self.value(side, names) for side in sides))

    def _member(self, names: Names, item: Syntax, among: Syntax) -> Any:
        return _outside(values.members([self.value(item, names)]), self.value(among, names))

    def _equal(self, names: Names, *sides: Syntax) -> Any:
        a, b = (self.value(side, names) for side in sides)
        if not isinstance(a, Members | Events):
            return a == b
        there, back = _outside(a, b), _outside(b, a)
        return there and back if isinstance(there, bool) else nodes.union(there, back)

    def _variant_set(self, names: Names, name: Token) -> bool:
        return name.strip('"').lower() in self.variants

    def _variant_not(self, names: Names, operand: Syntax) -> bool:
        return not self.value(operand, names)

    def _variant_both(self, names: Names, *operands: Syntax) -> bool:
        return all(self.value(operand, names) for operand in operands)

    def _variant_either(self, names: Names, *operands: Syntax) -> bool:
        return any(self.value(operand, names) for operand in operands)

    def _match(self, names: Names, scrutinee: Syntax, *clauses: Syntax) -> Any:
        subject = self.value(scrutinee, names)
        by_form = {str(clause.data): clause.children for clause in clauses}
        if by_form.keys() == {"clause"}:
            return self.value(self.select(subject, clauses), names)
        if by_form.keys() != {"empty_clause", "element_clause"}:
            raise CatError("a match on a set needs a clause for {} and one for `element ++ rest`")
        [base], (head, tail, step) = by_form["empty_clause"], by_form["element_clause"]
        if values.is_empty(subject):
            return self.value(base, names)
        if isinstance(subject, Members):
            inner = self.scope(names, {str(head): subject.items[0], str(tail): Members(subject.items[1:])})
            return self.value(step, inner)
        if isinstance(subject, _Rest):
            unchanged = all(v is subject or v is subject.names.get(name) for name, v in names.items())
            return _Folded() if unchanged and subject.match == id(scrutinee) else None
        family = values.as_family(subject)
        inner = self.scope(names, {str(head): family.body, str(tail): _Rest(id(scrutinee), names)})
        return _fold(family, self.value(step, inner), self.value(base, names))


def _first_token(tree: Syntax | Token) -> Token | None:
    pending = [tree]
    while pending:
        if isinstance(part := pending.pop(), Token):
            return part
        if part is not None:
            pending += reversed(part.children)
    return None


def _outside(a: Any, b: Any) -> Any:
    if isinstance(a, Members) and isinstance(b, Members):
        return set(a.items) <= set(b.items)
    return values.pointwise(nodes.difference, [a, b]).node


def _fold(family: Family, folded: Any, base: Any) -> Any:
    """The result of a whole recursion over events, from one step of it."""
    if not isinstance(folded, _Folded) or folded.operator is None:
        raise CatError(
            "a recursion over events must have the form `f(e) ++ recur(rest)` or `f(e) | recur(rest)`"
        )
    if folded.operator == "++" and not isinstance(folded.item, Element):
        if not values.is_empty(base):
            raise CatError("a recursion that maps over events must end in {}")
        return family._replace(body=folded.item)
    body = values.unwrapped(folded.item)
    each = Events(values.over_all("each", family, body.node), body.kind)
    return values.pointwise(nodes.union, [each, base])

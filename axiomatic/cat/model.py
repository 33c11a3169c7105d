"""A compiled memory model."""

from copy import copy
from functools import cache
from typing import Any, Literal, NamedTuple, TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.nodes import Node
from axiomatic.support.errors import InputError, Span

Test: TypeAlias = Literal["acyclic", "irreflexive", "empty"]
UNDEFINED = "*undef*"  # herd7's flag for a failed `undefined_unless`.
DATA_RACE = "data-race"  # The kernel's model reports undefined behaviour by this flag.


class Axiom(NamedTuple):
    """A check as the model states it. A flag is one too, but labels executions instead of rejecting them."""

    name: str
    test: Test
    relation: Node
    negated: bool
    span: Span

    @property
    def asks_for_an_edge(self) -> bool:
        return self.test == "empty" and self.negated


@cache
def offenders(test: Test, r: Node) -> Node:
    """A relation that is empty exactly when r passes the test, and is as cheap as we can make it."""
    if test == "empty":
        return r
    if test == "acyclic":
        return nodes.intersection(nodes.plus(r), nodes.IDENTITY)
    if r.operator == "union":
        return nodes.union(*(offenders(test, part) for part in r.operands))
    if r.operator == "sequence":
        return nodes.intersection(nodes.inverse(r.operands[1]), r.operands[0])
    return nodes.intersection(r, nodes.IDENTITY)


class Model:
    """What a .cat file, with its includes and its bell file, comes to."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.builtin: str | None = None  # The built-in model that has the same content, if any.
        self.whole = self  # The model of which this one is a copy with other checks, as by --skip-check.
        self.mapping: str | None = None  # The one way to compile for it; None covers them all.
        self.objection: str | None = None  # Why it cannot judge a test in the way that was asked.
        self.title = ""
        self.axioms: list[Axiom] = []
        self.flags: list[tuple[str, Axiom]] = []  # Each is raised where its check holds.
        self.choices: list[Node] = []  # What each `with … from` picks.
        # The sets that `co` orders within each location; none if the model has no coherence order.
        self.ordered: frozenset[str] = frozenset()
        self.definitions: dict[str, Node] = {}  # The last meaning of each name.
        self.names: dict[Node, str] = {}  # The first name of each node.
        self.annotations: set[str] = set()  # The tags that its enums declare.
        self.macros: Any = None  # From its .def file, for the C front end.
        self.files: list[str] = []
        self.cache: dict[Any, Any] = {}  # What has been worked out about it.

    def without(self, skipped: frozenset[str]) -> "Model":
        """A copy that lacks the axioms and flags of these names. `data-race` is any undefined behaviour."""
        known = {axiom.name for axiom in self.axioms} | {axiom.name for _, axiom in self.flags}
        undefined = self.undefined if DATA_RACE in skipped else []
        known |= {DATA_RACE} if self.undefined else set()
        if unknown := skipped - known:
            raise InputError(
                f"error: {self.name} has no check named {min(unknown)}; it has {', '.join(sorted(known))}"
            )
        model = copy(self)
        model.axioms = [axiom for axiom in self.axioms if axiom.name not in skipped]
        model.flags = [(flag, c) for flag, c in self.flags if c.name not in skipped and c not in undefined]
        model.builtin, model.cache = None, {}
        return model

    @property
    def undefined(self) -> list[Axiom]:
        """The checks that hold where an execution has undefined behaviour."""
        return [check for name, check in self.flags if name in (UNDEFINED, DATA_RACE)]

    def relation_named(self, name: str) -> Node:
        if name not in self.definitions:
            known = ", ".join(sorted(key for key, node in self.definitions.items() if not node.diagonal))
            raise InputError(f"error: the model {self.name} defines no relation {name}; it has {known}")
        return self.definitions[name]

    def __repr__(self) -> str:
        return f"<Model {self.name}>"

"""A compiled memory model."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Literal, NamedTuple, TypeAlias

from axiomatic.cat import nodes
from axiomatic.cat.bell import Bell
from axiomatic.cat.nodes import Node
from axiomatic.support.errors import InputError, Source, Span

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


@cache
def cheapest_form(test: Test, r: Node) -> tuple[bool, Node]:
    """Whether to look for a cycle or for any edge, and in which relation."""
    cyclic = test == "acyclic" or (test == "irreflexive" and r.operator == "plus")
    return cyclic, nodes.generator(r) if cyclic else offenders(test, r)


@dataclass(frozen=True, eq=False, repr=False)
class Model:
    """What a .cat file, with its includes and its bell file, comes to. It hashes by identity, for caches."""

    name: str
    title: str = ""
    axioms: tuple[Axiom, ...] = ()
    flags: tuple[tuple[str, Axiom], ...] = ()  # Each is raised where its check holds.
    choices: tuple[Node, ...] = ()  # What each `with … from` picks.
    ordered: frozenset[str] = frozenset()  # The sets that `co` orders within each location, if it has a `co`.
    definitions: Mapping[str, Node] = field(default_factory=dict)  # The last meaning of each name.
    names: Mapping[Node, str] = field(default_factory=dict)  # The first name of each node.
    annotations: frozenset[str] = frozenset()  # The tags that its enums declare.
    bell: Bell = field(default_factory=Bell)
    variants: frozenset[str] = frozenset()
    files: tuple[str, ...] = ()
    computes_dependencies: bool = False  # It starts with `catdep`, so po relates register events too.
    dartagnans: bool = False  # It is in Dartagnan's dialect, where an update of C is a read and a write.

    # How it is to be applied to a program.
    mapping: str | None = None  # The one way to compile for it; None covers them all.
    macros: Source | None = None  # Its .def file, for the C front end.
    refusal: str | None = None  # Why it cannot judge a test in the way that was asked.

    original: "Model | None" = None  # The model from which this one was derived by a change of its checks.
    stands_for: "Model | None" = None  # The model whose meaning this one extends to locks.
    again: "Callable[[Mapping[str, Node]], Model] | None" = None  # Compiles it with more names given.
    unsplit: "Model | None" = None  # If it is for accesses in pieces, the same model for whole ones.

    @property
    def whole(self) -> "Model":
        """The model with all its checks. Skipping one does not change how programs are compiled."""
        return self.original or self

    def with_axioms(self, axioms: Iterable[Axiom]) -> "Model":
        return replace(self, axioms=tuple(axioms), original=self.whole, stands_for=None)

    def with_flags(self, flags: Iterable[tuple[str, Axiom]]) -> "Model":
        return replace(self, flags=tuple(flags), original=self.whole)

    def without_choices(self) -> "Model":
        return replace(self, choices=(), original=self.whole, stands_for=None)

    def standing_for(self, other: "Model") -> "Model":
        """For a model that agrees with `other` on programs without locks, and so shares its profile."""
        return replace(self, stands_for=other)

    def without(self, skipped: frozenset[str]) -> "Model":
        """Leaves out the axioms and flags of these names. `data-race` is any undefined behaviour."""
        known = self.check_names
        undefined = self.undefined if DATA_RACE in skipped else []
        if unknown := skipped - known:
            raise InputError(
                f"error: {self.name} has no check named {min(unknown)}; it has {', '.join(sorted(known))}"
            )
        axioms = [axiom for axiom in self.axioms if axiom.name not in skipped]
        flags = [(flag, c) for flag, c in self.flags if c.name not in skipped and c not in undefined]
        return self.with_axioms(axioms).with_flags(flags)

    @property
    def check_names(self) -> set[str]:
        names = {axiom.name for axiom in self.axioms} | {axiom.name for _, axiom in self.flags}
        return names | {DATA_RACE} if self.undefined else names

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

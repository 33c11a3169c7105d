"""Rewrites a program into the events that its model speaks of, or refuses the pair."""

from collections.abc import Iterator
from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.model import Model
from axiomatic.cat.primitives import FAMILY_SETS
from axiomatic.errors import SourceError
from axiomatic.mappings.schemes import (
    BRANCH,
    HIDDEN,
    NEUTRAL,
    ORDER_NAMES,
    ORDERS,
    SCHEMES,
    Recipe,
    Scheme,
    combined,
)
from axiomatic.program import ops
from axiomatic.program.expressions import Address
from axiomatic.program.program import Program, Variable

FENCE_CELL = Address("$fence")
_PORTABLE = ("C", "ax")
_FULL_FENCES = frozenset({"MFENCE", "SYNC", "DMB.SY", "DMB.ISH", "DSB.SY", "DSB.ISH", "Fence.rw.rw"})
_SOURCE_TAGS = frozenset({*ORDERS, "A", "RMW"})


class _RefusalError(Exception):
    """An operation's site, and why the model has no meaning for it."""


def sets_used(model: Model) -> frozenset[str]:
    used: frozenset[str] | None = model.cache.get(sets_used)
    if used is None:
        checks = [*model.axioms, *(check for _, check in model.flags)]
        reached = nodes.descendants(check.relation for check in checks)
        used = model.cache[sets_used] = frozenset(n.detail for n in reached if n.operator == "primitive")
    return used


def family_of(model: Model) -> str | None:
    """The key of the model's scheme: the word before its title, or else the one family whose sets it uses."""
    if model.annotations & sets_used(model):
        return "Linux"
    if model.architecture in SCHEMES:
        return model.architecture
    families = [family for family, sets in FAMILY_SETS.items() if sets & sets_used(model)]
    return families[0] if len(families) == 1 else None


def scheme_of(model: Model) -> Scheme:
    scheme: Scheme | None = model.cache.get(Scheme)
    if scheme is None:
        scheme = model.cache[Scheme] = SCHEMES.get(family_of(model) or "", NEUTRAL)
    return scheme


def compile_for(program: Program, *models: Model) -> Program:
    """With several models, the result has the fences and tags of each, so all can judge one execution."""
    language = program.language
    schemes = [scheme_of(model) for model in models]
    if language not in _PORTABLE and not any(
        language in s.native + s.hosts for s in schemes if s is not NEUTRAL
    ):
        for model, scheme in zip(models, schemes, strict=True):
            if scheme is not NEUTRAL:
                raise SourceError(
                    program.source.span(0), f"the model {model.name} does not apply to {language}"
                )
    threads = list(program.threads)
    for n, thread in enumerate(threads):
        try:
            code = _compiled(thread.code, language, models)
        except _RefusalError as refusal:
            raise SourceError(thread.sites[refusal.args[0]], refusal.args[1]) from None
        if code is not thread.code:
            threads[n] = thread._replace(code=code)
            program = program._replace(threads=tuple(threads))
    if program.recovery:
        program = program._replace(recovery=compile_for(program.recovery, *models))
    if any(scheme.fences["FULL"] == (HIDDEN,) for scheme in schemes):
        program = program._replace(variables={**program.variables, FENCE_CELL.name: Variable()})
    return program


@lru_cache(maxsize=4096)
def _compiled(code: ops.Code, language: str, models: tuple[Model, ...]) -> ops.Code:
    for op in code.ops:
        for model in models:
            _check_tags(op, model)
    schemes = [scheme_of(model) for model in models]
    foreign = [(m, s) for m, s in zip(models, schemes, strict=True) if language not in s.native]
    if not foreign:
        return code
    compiler = _Compiler(foreign, keep_tags=len(foreign) < len(models) or language not in _PORTABLE)
    return ops.Code(new for op in code.ops for new in compiler.compile(op))


def _check_tags(op: ops.Op, model: Model) -> None:
    if not isinstance(op, ops.Load | ops.Store | ops.Update | ops.Effect) or scheme_of(model) is NEUTRAL:
        return
    for tag in sorted(op.tags):
        if tag.startswith("'") and tag not in model.annotations:
            raise _RefusalError(op.site, f"the model {model.name} does not declare the annotation {tag}")
        if tag in ("LKR", "UL", "LF", "RL", "RU", "NT") and tag not in sets_used(model):
            what = "non-temporal stores; ex86 has them" if tag == "NT" else "kernel locks"
            raise _RefusalError(op.site, f"the model {model.name} has no {what}")


def _order(tags: ops.Tags) -> str | None:
    return next((order for order in ORDERS if order in tags), None)


class _Compiler:
    def __init__(self, targets: list[tuple[Model, Scheme]], keep_tags: bool) -> None:
        self.targets, self.keep_tags = targets, keep_tags
        self.schemes = [scheme for _, scheme in targets]
        self.hardware = any(scheme.hardware for scheme in self.schemes)
        # To AArch64, A means acquire, so beside it C's accesses are not marked A for atomic.
        self.arm = any(scheme is SCHEMES["AArch64"] for scheme in self.schemes)
        self.branches = 0

    def compile(self, op: ops.Op) -> Iterator[ops.Op]:
        if isinstance(op, ops.Effect) and "F" in op.tags:
            yield from self._fence(op)
        elif isinstance(op, ops.Load | ops.Store | ops.Update):
            yield from self._access(op)
        elif isinstance(op, ops.Jump) and self.hardware:
            yield op._replace(scope=None)
        elif not (self.hardware and isinstance(op, ops.Mark) and op != ops.BODY):
            yield op

    def _fence(self, op: ops.Effect) -> Iterator[ops.Op]:
        if self.keep_tags:
            yield op
        tag = min(op.tags - {"F"}, default="RLX")
        kind = "FULL" if tag in _FULL_FENCES else ORDER_NAMES.get(tag, tag)
        # With two models, a kind that only one of them has is nothing to the other.
        known = [scheme.fences[kind] for scheme in self.schemes if kind in scheme.fences]
        if not known and not self.keep_tags:
            model, scheme = self.targets[0]
            kinds = ", ".join([*(k for k in scheme.fences if k.islower()), *ORDER_NAMES])
            raise _RefusalError(op.site, f"the model {model.name} has no fence {kind}; it has {kinds}")
        yield from self._fences(tuple(dict.fromkeys(sum(known, ()))), op)

    def _fences(
        self, names: tuple[str, ...], op: ops.Load | ops.Store | ops.Update | ops.Effect
    ) -> Iterator[ops.Op]:
        for name in names:
            if name == BRANCH:
                assert isinstance(op, ops.Load | ops.Update)
                self.branches += 1
                label = f"$acquired{self.branches}"
                yield from (ops.Jump(op.target, label, op.site), ops.Label(label))
            elif name == HIDDEN:
                tags = frozenset({"RMW", "X"})
                write = tags if any(scheme.paired for scheme in self.schemes) else None
                yield ops.Update(FENCE_CELL.name, FENCE_CELL, 0, 1, tags, tags, write, op.site)
            else:
                yield ops.Effect(frozenset({"F", name}), op.site)

    def _recipe(self, table: str, tags: ops.Tags) -> Recipe:
        recipes = [getattr(scheme, table).get(_order(tags), Recipe()) for scheme in self.schemes]
        for n, scheme in enumerate(self.schemes):
            if self.arm and scheme is SCHEMES["C"]:
                recipes[n] = Recipe(*(tuple(tag for tag in part if tag != "A") for part in recipes[n]))
        return combined(recipes)

    def _tags(self, old: ops.Tags, *new: str) -> ops.Tags:
        kept = old - {"A"} if self.arm else old
        return (kept if self.keep_tags else old - _SOURCE_TAGS).union(new)

    def _access(self, op: ops.Load | ops.Store | ops.Update) -> Iterator[ops.Op]:
        if isinstance(op, ops.Update):
            recipe, access = self._update(op)
        elif isinstance(op, ops.Load):
            recipe = self._recipe("loads", op.tags)
            access = op._replace(tags=self._tags(op.tags, *recipe.read))
        else:
            recipe = self._recipe("stores", op.tags)
            access = op._replace(tags=self._tags(op.tags, *recipe.write))
        yield from (*self._fences(recipe.before, op), access, *self._fences(recipe.after, op))

    def _update(self, op: ops.Update) -> tuple[Recipe, ops.Op]:
        success, failure = self._recipe("updates", op.tags), self._recipe("updates", op.failure_tags)
        own = [tag for scheme in self.schemes for tag in scheme.update_tags]
        read = self._tags(op.tags, *own, *success.read)
        write = self._tags(op.write_tags or op.tags, *own, *success.write)
        failed = self._tags(
            op.failure_tags, *(tag for tag in own if tag not in ("RMW", "AMO")), *failure.read
        )
        paired = op.write_tags is not None or any(scheme.paired for scheme in self.schemes)
        update = op._replace(tags=read if paired else read | write, failure_tags=failed)
        return combined([success, failure]), update._replace(write_tags=write if paired else None)

"""Applies the recipes of one or more schemes to a thread's code."""

from collections.abc import Iterable, Iterator
from itertools import count
from typing import TypeAlias

from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, apply, registers_of
from axiomatic.program.flow import successors
from axiomatic.program.orders import ACQUIRING, ATOMIC_ORDERS, ORDER_NAMES, ORDERS
from axiomatic.support.digraphs import reached
from axiomatic.targets.architectures import ARCHITECTURES
from axiomatic.targets.families import architecture_of
from axiomatic.targets.schemes import BRANCH, FENCE_CELL, HIDDEN, Recipe, Scheme, combined

_FULL_FENCES = frozenset(tag for architecture in ARCHITECTURES for tag in architecture.full_fences)
_SOURCE_TAGS = frozenset({*ORDERS.values(), "A", "RMW"})
WILL_SUCCEED = "$will-succeed"  # The register that holds the guess of a conditional update's outcome.
Tagged: TypeAlias = ops.Load | ops.Store | ops.Update | ops.Effect


class RefusalError(Exception):
    """An operation's site, and why the model has no meaning for it."""


def _order(tags: ops.Tags, orders: Iterable[str] = ORDERS.values()) -> str | None:
    return next((order for order in orders if order in tags), None)


def _fence_kind(op: ops.Effect) -> str:
    tag = min(op.tags - {"F"}, default="RLX")
    return "FULL" if tag in _FULL_FENCES else ATOMIC_ORDERS.get(tag, tag)


def _after_acquires(code: ops.Code) -> set[int]:
    """The operations that an acquire or a seq_cst access may precede.

    Any other seq_cst access happens after no seq_cst access, except through its own location.
    """

    def acquires(op: ops.Op) -> bool:
        if isinstance(op, ops.Effect):
            return _fence_kind(op) in ACQUIRING
        if isinstance(op, ops.Update):
            return not (op.tags | op.failure_tags).isdisjoint(ACQUIRING)
        return isinstance(op, ops.Load | ops.Store) and _order(op.tags) in ACQUIRING

    # A function, whose thread has acquired at its start.
    if any(isinstance(op, ops.Return) for op in code.ops):
        return set(range(len(code.ops)))
    starts = [pc + 1 for pc, op in enumerate(code.ops) if acquires(op)]
    return set(reached(lambda pc: successors(code, pc) if pc < len(code.ops) else (), starts))


class Lowering:
    """With `keep_tags` the source's tags and fences stay, for a model that sees it as it is written."""

    orders: tuple[str, ...] = tuple(ORDERS.values())  # The keys of the recipes.

    def __init__(self, models: list[Model], keep_tags: bool) -> None:
        self.models, self.keep_tags = models, keep_tags
        self.use([architecture_of(model).scheme for model in models])
        # To AArch64, A means acquire, so beside it C's accesses are not marked A for atomic.
        self.arm = any("A" in architecture_of(model).ordering for model in models)
        self.labels = (f"$lowered{n}" for n in count())

    def use(self, schemes: list[Scheme]) -> None:
        self.schemes = schemes
        self.hardware = any(scheme.hardware for scheme in schemes)
        self.paired = any(scheme.paired for scheme in schemes)
        self.fails_alike = all(scheme.fails_alike for scheme in schemes)

    def lower(self, code: ops.Code) -> ops.Code:
        later = _after_acquires(code)
        return ops.Code(new for pc, op in enumerate(code.ops) for new in self._lower(op, pc in later))

    def _lower(self, op: ops.Op, after_acquire: bool) -> Iterator[ops.Op]:
        if isinstance(op, Tagged) and any(tag.startswith("'") for tag in op.tags):
            yield op  # An annotation is in the model's own terms already.
        elif isinstance(op, ops.Effect) and "F" in op.tags:
            yield from self._fence(op)
        elif isinstance(op, ops.Load | ops.Store):
            yield from self._access(op, after_acquire)
        elif isinstance(op, ops.Update):
            yield from self._update(op, after_acquire)
        elif isinstance(op, ops.Jump) and self.hardware:
            yield op._replace(scope=None)
        elif not (self.hardware and isinstance(op, ops.Mark) and op != ops.BODY):
            yield op

    def _fence(self, op: ops.Effect) -> Iterator[ops.Op]:
        if self.keep_tags:
            yield op
        kind = _fence_kind(op)
        for model, scheme in zip(self.models, self.schemes, strict=True):
            # With two models, a kind that only one has is nothing to the other. But an order binds both.
            elsewhere = self.keep_tags or any(kind in other.fences for other in self.schemes)
            if kind not in scheme.fences and (kind in ORDER_NAMES or not elsewhere):
                kinds = ", ".join(name for k in scheme.fences if (name := ORDER_NAMES.get(k, k)).islower())
                message = f"the model {model.name} has no fence {ORDER_NAMES.get(kind, kind)}; it has {kinds}"
                raise RefusalError(op.site, message)
        names = (name for scheme in self.schemes for name in scheme.fences.get(kind, ()))
        yield from self._fences(tuple(dict.fromkeys(names)), op)

    def _fences(self, names: tuple[str, ...], op: Tagged, only_if: Expr = 1) -> Iterator[ops.Op]:
        skip = next(self.labels) if names and only_if != 1 else None
        if skip:
            yield ops.Jump(apply("!", only_if), skip, op.site, None if self.hardware else skip)
        for name in names:
            if name == BRANCH:
                assert isinstance(op, ops.Load | ops.Update)
                yield from self._branch(op.target, op.site)
            elif name == HIDDEN:
                tags = frozenset({"RMW", "X"})
                write = tags if self.paired else None
                yield ops.Update(FENCE_CELL.name, FENCE_CELL, 0, 1, tags, tags, write, op.site)
            else:
                yield ops.Effect(frozenset({"F", name}), op.site)
        if skip:
            yield ops.Label(skip)

    def _branch(self, on: Expr, site: int) -> tuple[ops.Op, ...]:
        label = next(self.labels)
        return ops.Jump(on, label, site), ops.Label(label)

    def _recipe(self, table: str, tags: ops.Tags, after_acquire: bool) -> Recipe:
        recipes = []
        for scheme in self.schemes:
            recipe = getattr(scheme, table).get(_order(tags, self.orders), Recipe())
            if self.arm and scheme.name == "C":
                recipe = Recipe(*(tuple(tag for tag in part if tag != "A") for part in recipe))
            recipes += [recipe, Recipe(before=recipe.between)] if after_acquire else [recipe]
        return combined(recipes)

    def _tags(self, old: ops.Tags, *new: str) -> ops.Tags:
        kept = old - {"A"} if self.arm else old
        return (kept if self.keep_tags else old - _SOURCE_TAGS).union(new)

    def _access(self, op: ops.Load | ops.Store, after_acquire: bool) -> Iterator[ops.Op]:
        loads = isinstance(op, ops.Load)
        recipe = self._recipe("loads" if loads else "stores", op.tags, after_acquire)
        yield from self._fences(recipe.before, op)
        yield op._replace(tags=self._tags(op.tags, *(recipe.read if loads else recipe.write)))
        yield from self._fences(recipe.after, op)

    def _update(self, op: ops.Update, after_acquire: bool) -> Iterator[ops.Op]:
        success = self._recipe("updates", op.tags, after_acquire)
        failure = self._recipe("failures", op.failure_tags, after_acquire)
        update, either = self._tagged(op, success, failure), combined([success, failure])
        if isinstance(op.condition, int):
            yield from (*self._fences(either.before, op), update, *self._fences(either.after, op))
            return
        comparisons = {scheme.comparison for scheme in self.schemes}
        if "data" in comparisons:
            update = update._replace(value=Apply("?:", (op.condition, op.value, op.value)))
        if "branch" in comparisons:  # It lies between the read and the write, so it takes two here.
            update = update._replace(branches=True)
            for register in dict.fromkeys(r for r in registers_of(op.condition) if r != op.target):
                yield from self._branch(register, op.site)
        before = _without(success.before, failure.before)
        if before and not self.fails_alike:
            # A failure lacks these fences, so the outcome is guessed before them and checked afterwards.
            yield from (ops.Choose(WILL_SUCCEED, 0, 1), *self._fences(failure.before, op))
            yield from self._fences(before, op, only_if=WILL_SUCCEED)
            yield update._replace(condition=apply("&&", WILL_SUCCEED, op.condition))
            yield ops.Assume(apply("==", WILL_SUCCEED, apply("!=", op.condition, 0)), ops.WRONG_GUESS)
        else:
            yield from (*self._fences(either.before, op), update)
        if "branch" in comparisons:
            yield from self._branch(op.target, op.site)
        yield from self._fences(failure.after, op)
        yield from self._fences(_without(success.after, failure.after), op, only_if=op.condition)

    def _tagged(self, op: ops.Update, success: Recipe, failure: Recipe) -> ops.Update:
        own = [tag for scheme in self.schemes for tag in scheme.update_tags]
        if all(scheme.hardware for scheme in self.schemes):  # One instruction reads for both outcomes.
            success = combined([success, failure])
            failure = success if self.fails_alike else failure
        read = self._tags(op.tags, *own, *success.read)
        write = self._tags(op.write_tags or op.tags, *own, *success.write)
        failed = self._tags(op.failure_tags, *_without(tuple(own), ("RMW", "AMO")), *failure.read)
        paired = op.write_tags is not None or self.paired
        return op._replace(
            tags=read if paired else read | write,
            failure_tags=failed,
            write_tags=write if paired else None,
            exclusive=any(scheme.exclusive for scheme in self.schemes),
            controls=any(_order(op.tags, self.orders) in scheme.controlling for scheme in self.schemes),
        )


def _without(names: tuple[str, ...], others: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(name for name in names if name not in others)

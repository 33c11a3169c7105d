"""Compiles the kernel's primitives: for hardware by the kernel's port, and for each version of its model."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from axiomatic.cat.model import Model
from axiomatic.graphs import kernel
from axiomatic.program import ops
from axiomatic.program.expressions import apply
from axiomatic.program.program import Program
from axiomatic.targets import ports
from axiomatic.targets.architectures import LINUX
from axiomatic.targets.families import architecture_of, is_neutral, needs_no_fences
from axiomatic.targets.lowering import Lowering, RefusalError, Tagged
from axiomatic.targets.ports import ACQUIRE, FULL, LOCK, NO_RETURN, ONCE, RELEASE, Port

_ORDERS = (LOCK, FULL, ACQUIRE, RELEASE, NO_RETURN, ONCE)
_LOCKING = kernel.LOCK_STEPS | kernel.LOCK_TESTS
_WORD = "$lock-word"


def is_primitive(op: ops.Op) -> bool:
    return any(tag[0] == "'" or tag in _LOCKING for tag in ops.tags_of(op))


@lru_cache(maxsize=4096)
def has_primitives(code: ops.Code) -> bool:
    return any(map(is_primitive, code.ops))


@lru_cache(maxsize=256)
def ports_of(*models: Model) -> tuple[Port, ...]:
    """Empty if one of the models has none, or has annotations of its own."""
    if any(model.annotations for model in models):
        return ()
    weak = [model for model in models if not (is_neutral(model) and needs_no_fences(model))]
    found = tuple(port for model in weak if (port := architecture_of(model).port))
    return () if len(found) < len(weak) else found or (ports.SEQUENTIAL,)


def with_lock_words(program: Program, model: Model) -> Program:
    """The first step of compiling for hardware, for those who rewrite waits."""
    return program.with_code(lock_words) if program.language == "C" and ports_of(model) else program


def lock_words(code: ops.Code) -> Iterator[ops.Op]:
    """A lock becomes a word that is 1 while it is held."""
    pc = 0
    while pc < len(code.ops):
        if end := _end_of_test(code, pc):
            pc = end
        op = code.ops[pc]
        yield from _on_word(op, f"$tried{pc}") if isinstance(op, ops.Effect) and _is_on_a_lock(op) else [op]
        pc += 1


def _is_on_a_lock(op: ops.Effect) -> bool:
    """The barrier by which <linux/spinlock.h> stands in for a lock's write is not."""
    return op.address is not None and bool(op.tags & _LOCKING)


def _end_of_test(code: ops.Code, pc: int) -> int | None:
    """A test of a lock is a choice between two arms. This gives its last event, which says all about it."""
    jump = code.ops[pc + 1] if isinstance(code.ops[pc], ops.Choose) and pc + 1 < len(code.ops) else None
    last = code.labels[jump.scope] - 1 if isinstance(jump, ops.Jump) and jump.scope else None
    return last if last and ops.tags_of(code.ops[last]) & kernel.LOCK_TESTS else None


def _on_word(op: ops.Effect, label: str) -> list[ops.Op]:
    """As in the kernel, spin_trylock() only reads a lock that it finds held, and that orders nothing."""
    assert op.address is not None
    free, once = apply("==", _WORD, 0), frozenset({ONCE})
    attempt = ops.Update(
        _WORD, op.address, 1, free, frozenset({kernel.LOCK_READ, ACQUIRE}), once, once, op.site
    )
    look = ops.Load(_WORD, op.address, once, op.site)
    if op.target and kernel.LOCK_FAILED in op.tags:
        return [look, ops.Jump(_WORD, label, op.site), attempt, ops.Label(label), ops.Assign(op.target, free)]
    if op.target:
        return [look, ops.Assign(op.target, apply("!", free))]
    if kernel.UNLOCK in op.tags:
        return [ops.Store(op.address, 0, frozenset({RELEASE}), op.site)]
    return [attempt, ops.Assume(free, op.site)] if kernel.LOCK_READ in op.tags else []


def for_hardware(code: ops.Code, models: Sequence[Model]) -> ops.Code:
    """The code's locks must be words already."""
    return ops.Code(_Porting(models[0], ports_of(*models)).ported(code))


def for_linux(code: ops.Code, models: Sequence[Model]) -> ops.Code:
    """Our own definitions and headers are the same for every version of the model."""
    model = next((model for model in models if architecture_of(model).name == LINUX.name), None)
    if model is None:
        return code
    if "lkmmv2" not in model.variants and any(map(_is_fully_ordered, code.ops)):
        porting = _Porting(model, [ports.FENCED_UPDATES], kept=frozenset({"RMW"}))
        code = ops.Code(
            new for op in code.ops for new in (porting.primitive(op) if _is_fully_ordered(op) else [op])
        )
    spellings = {tag.lower(): tag for tag in model.annotations if tag.lower() not in model.annotations}
    return ops.Code(_respelled(op, spellings) for op in code.ops) if spellings else code


def _is_fully_ordered(op: ops.Op) -> bool:
    return isinstance(op, ops.Update) and FULL in op.tags


def _respelled(op: ops.Op, spellings: dict[str, str]) -> ops.Op:
    if not isinstance(op, Tagged):
        return op

    def respelled(tags: ops.Tags) -> ops.Tags:
        return frozenset(spellings.get(tag, tag) for tag in tags)

    if isinstance(op, ops.Update):
        written = op.write_tags and respelled(op.write_tags)
        op = op._replace(failure_tags=respelled(op.failure_tags), write_tags=written)
    return op._replace(tags=respelled(op.tags))


class _Porting(Lowering):
    orders = _ORDERS

    def __init__(self, model: Model, chosen: Sequence[Port], kept: ops.Tags = frozenset()) -> None:
        super().__init__([], keep_tags=False)
        self.model, self.ports, self.kept = model, chosen, kept
        self.labels = (f"{label}k" for label in self.labels)

    def ported(self, code: ops.Code) -> Iterator[ops.Op]:
        for op in code.ops:
            yield from self.primitive(op) if is_primitive(op) else [op]

    def primitive(self, op: ops.Op) -> Iterator[ops.Op]:
        assert isinstance(op, Tagged)
        tests = isinstance(op, ops.Update) and op.condition != 1
        self.use([(port.conditional if tests else None) or port.scheme for port in self.ports])
        written = op.write_tags if isinstance(op, ops.Update) else None
        marks = {tag.lower() for tag in op.tags.union(written or ()) if tag[0] == "'"}
        if marks <= {kernel.ENTER, kernel.LEAVE} and marks:  # Only a grace period would notice.
            return
        known = self.schemes[0].fences if isinstance(op, ops.Effect) else _ORDERS
        if unknown := min(marks.difference(known), default=None):
            what = "grace periods and SRCU" if "rcu" in unknown else f"mapping for the annotation {unknown}"
            message = f"the model {self.model.name} has no {what}; use the kernel's model, with --conf"
            raise RefusalError(op.site, message)
        if isinstance(op, ops.Effect):
            fences = (fence for scheme in self.schemes for mark in marks for fence in scheme.fences[mark])
            yield from self._fences(tuple(dict.fromkeys(fences)), op)
        elif isinstance(op, ops.Update):
            tags = op.tags.union(marks, [LOCK] if kernel.LOCK_READ in op.tags else [])
            op = op._replace(tags=tags, failure_tags=op.failure_tags & self.kept | {ONCE}, write_tags=None)
            yield from self._update(op, after_acquire=False)
        else:
            yield from self._access(op._replace(tags=frozenset(marks)), after_acquire=False)

    def _tags(self, old: ops.Tags, *new: str) -> ops.Tags:
        return (old & self.kept).union(new)

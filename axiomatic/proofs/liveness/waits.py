"""A thread may stay in spin_lock() or a grace period for ever, if a holder or a reader never lets it go."""

import re
from collections.abc import Iterator
from functools import lru_cache

from axiomatic.cat import nodes
from axiomatic.cat.compiler import library
from axiomatic.cat.model import Model
from axiomatic.graphs import kernel
from axiomatic.program.expressions import apply
from axiomatic.program.ops import TRIES, Assume, Choose, Code, Effect, Jump, Label, Op, tags_of
from axiomatic.program.program import Program
from axiomatic.witnesses.explanations import Stuck
from axiomatic.witnesses.witness import Witness

_STAYS = "$stays"
_WAITING = {*kernel.WAITS, *kernel.LOCK_TESTS}
_NAME = re.compile(r"\w+")


def has_waits(program: Program) -> bool:
    return any(isinstance(op, Effect) and not op.tags.isdisjoint(_WAITING) for op in program.ops)


def with_waits(program: Program) -> Program:
    """Wherever it may be held up, a thread can choose to say so in an event, and go no further."""
    return program.with_code(_staying)


def _staying(code: Code) -> Iterator[Op]:
    for pc, op in enumerate(code.ops):
        wait = next((kernel.WAITS[tag] for tag in tags_of(op) if tag in kernel.WAITS), None)
        if wait and isinstance(op, Effect) and code.ops[pc - 1] != TRIES:
            onward = f"$onward{pc}"
            yield from (Choose(_STAYS, 0, 1), Jump(apply("!", _STAYS), onward, op.site, onward))
            yield from (Effect(frozenset({wait}), op.site, op.address), Assume(0, op.site), Label(onward))
        yield op


@lru_cache(maxsize=16)
def causes(model: Model) -> Model:
    """Its axiom says that every such choice has a cause."""
    given = {name: model.definitions.get(name, nodes.EMPTY) for name in ("rcu-rscs", "srcu-rscs")}
    sets = {
        "Unfinished": kernel.UNFINISHED,
        "For-lock": kernel.FOR_LOCK,
        "For-rcu": kernel.FOR_RCU,
        "For-srcu": kernel.FOR_SRCU,
    }
    return library("kernel-waits.cat", given | {name: nodes.tagged(tag) for name, tag in sets.items()})


def explained(stuck: Stuck, witness: Witness) -> Stuck:
    """With what the thread waits for, if it does."""
    for wait, cause in witness.edges(witness.evaluator.value(causes(witness.model).definitions["waits-for"])):
        if wait.thread == stuck.thread:
            called = _NAME.match(stuck.span.text, stuck.span.column - 1)
            stuck = stuck._replace(routine=called[0] if called else "a macro", subject=wait.location)
            is_lock = wait.kind == kernel.FOR_LOCK
            return stuck._replace(holder=cause.thread) if is_lock else stuck._replace(reader=cause.thread)
    return stuck

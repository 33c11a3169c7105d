"""What a program may do by load buffering, where po | rf has a cycle.

A smallest such violation ends with a write that some loads read early. The hardware models allow what is
left when that write goes and those loads read something older. That is an execution of the same program, and
so one of SC, provided that their values decide nothing.
"""

from collections.abc import Container, Iterator, Sequence
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.program import ops
from axiomatic.program.dependencies import computed_from
from axiomatic.program.expressions import Apply, Register, registers_of
from axiomatic.program.program import Program
from axiomatic.proofs.robustness.monitor.threads import picks
from axiomatic.proofs.robustness.segments import Order, Reached, Segment, Segments, least
from axiomatic.proofs.robustness.shapes import is_rejected
from axiomatic.proofs.robustness.static import StaticTest
from axiomatic.proofs.robustness.violations import Question
from axiomatic.support.scheduler import Task
from axiomatic.targets.lowering import WILL_SUCCEED

_READ, _WRITE = frozenset({"M", "R"}), frozenset({"M", "W"})
_DEPENDENT = Order(_READ, frozenset(), Reached(_WRITE, frozenset({"data"})))
_OUTCOME = "$outcome"  # The free choice that stands for an update's comparison.


class Buffering(NamedTuple):
    """For each thread, the loads that a later write may overtake."""

    early: list[set[ops.Op]]
    deciding: list[set[ops.Op]]  # Their values decide something, but not by a branch or an address.


class _CausalCycles(StaticTest):
    """The critical cycles to which one in po | rf can shorten. This holds of any model.

    The largest prefix without such a cycle leaves some threads before reads, each of which takes a later
    write of another of them. If that prefix is an execution of SC, then SC `reaches` those reads.
    """

    def __init__(self, question: Question, reaches: Sequence[Container[int]]) -> None:
        super().__init__(question)
        self.reaches = reaches
        self._own: dict[int, list[Segment]] = {}

    def _segments(self, thread: int) -> list[Segment]:
        if thread not in self._own:
            pairs = filter(_is_read_to_write, self.threads[thread].pairs)
            self._own[thread] = least(pair for pair in pairs if pair.entry.pc in self.reaches[thread])
        return self._own[thread]


def _is_read_to_write(segment: Segment) -> bool:
    return "R" in segment.order.entry and "W" in segment.order.exit.tags


def buffering(question: Question, reaches: Sequence[Container[int]]) -> Task[Buffering | None]:
    """None if there can be no cycle in po | rf, given the operations that each thread `reaches` under SC."""
    program, model = question.program, question.model
    if facts_of(model).causal:
        return None
    static = _CausalCycles(question, reaches)
    if (yield from static.search()):
        return None
    found = Buffering([], [])
    for thread, segments in zip(program.threads, static.threads, strict=True):
        overtaken = {thread.code.ops[pc] for pc in _overtaken(segments, model)}
        tested = set(_tested(thread.code, model))
        deciding = {op for op in overtaken if not tested.isdisjoint(computed_from(thread.code, [op]))}
        found.early.append(overtaken - deciding)
        found.deciding.append(deciding)
        yield
    return found


def _overtaken(segments: Segments, model: Model) -> set[int]:
    return {
        entry.pc
        for entry, _, order in filter(_is_read_to_write, segments.pairs)
        if not is_rejected(model, ((order, ("rf",)), (_DEPENDENT, ("rf",))))
    }


def _compares(op: ops.Op) -> bool:
    condition = op.condition if isinstance(op, ops.Update) else None
    free = (
        isinstance(condition, Apply) and condition.operator == "?:" and len(set(condition.operands[1:])) == 1
    )
    return condition is not None and not free


def _tested(code: ops.Code, model: Model) -> Iterator[Register]:
    follows_picks = nodes.primitive("pick-data") in nodes.descendants(a.relation for a in model.axioms)
    for op in code.ops:
        if isinstance(op, ops.Assume) or _compares(op):
            yield from registers_of(ops.condition_of(op))
        if not follows_picks:
            yield from picks(op)


def loosened(program: Program, found: Buffering) -> tuple[Program, Program]:
    """The program with the tests of those values left free, which has all its executions and more.

    The second result keeps the tests, but has each operation at the same index as the first.
    """
    deciding: dict[ops.Code, set[ops.Op]] = {}
    for thread, own in zip(program.threads, found.deciding, strict=True):
        deciding.setdefault(thread.code, set()).update(own)

    def pairs(code: ops.Code) -> Iterator[tuple[ops.Op, ops.Op]]:
        loaded = computed_from(code, deciding[code])
        for op in code.ops:
            tested = set(registers_of(ops.condition_of(op)))
            if isinstance(op, ops.Assume) and tested & loaded:
                yield op._replace(condition=1), op
            elif isinstance(op, ops.Update) and tested & loaded:
                yield (choose := ops.Choose(_OUTCOME, 0, 1)), choose
                outcome = WILL_SUCCEED if WILL_SUCCEED in tested else _OUTCOME
                # It still depends.
                yield (
                    op._replace(condition=Apply("?:", (op.condition, outcome, outcome))),
                    op,
                )
            else:
                yield op, op

    loose = program.with_code(lambda code: (op for op, _ in pairs(code)))
    return loose, program.with_code(lambda code: (op for _, op in pairs(code)))

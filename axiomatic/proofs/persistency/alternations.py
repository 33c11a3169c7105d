"""The alternation bound, written into the program so that every engine keeps to it."""

from collections.abc import Iterator

from axiomatic.program.expressions import Apply
from axiomatic.program.ops import Assign, Assume, Code, Effect, Jump, Label, Op, Store, streams
from axiomatic.program.program import Program

PAST_BOUND = "ALTERNATION-BOUND"  # The tag of the event at which the bound stops a thread.
_OTHER, _SWITCHES = "$next-phase", "$alternations"


def limited(program: Program, most: int) -> Program:
    """Each thread stops before it switches between ordinary and non-temporal stores once too often."""
    return program.with_code(lambda code: _counted(code, most) if streams(code) else code.ops)


def is_past_bound(op: Op) -> bool:
    return isinstance(op, Effect) and PAST_BOUND in op.tags


def _counted(code: Code, most: int) -> Iterator[Op]:
    for index, op in enumerate(code.ops):
        if isinstance(op, Store):
            # The register is 0 before the first store, and then names the kind that would be a switch.
            this, other = (1, 2) if "NT" in op.tags else (2, 1)
            within = f"$within{index}"
            yield Assign(_SWITCHES, Apply("+", (_SWITCHES, Apply("==", (_OTHER, this)))))
            yield Assign(_OTHER, other)
            yield Jump(Apply("<=", (_SWITCHES, most)), within, op.site)
            yield from (Effect(frozenset({PAST_BOUND}), op.site), Assume(0, op.site), Label(within))
        yield op

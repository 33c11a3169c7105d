"""Makes the moments that `never` speaks of into final states, by letting threads stop."""

from collections.abc import Collection, Iterator

from axiomatic.program import ops
from axiomatic.program.expressions import Expr, apply
from axiomatic.program.program import Observable, Program
from axiomatic.proofs.moments import observed_by, only_counts_labels

STOPPED = "$stopped"  # A register.
_GOES_ON, _ACTED, _END = "$goes-on", "$acted", "$end-of-thread"


def with_stops(program: Program, extends: bool) -> tuple[Program, bool]:
    """Also says whether threads stop anywhere. If not, one that is blocked is at no label that counts.

    `extends` says that a thread can always go on. A label becomes a register that is set by stopping there.
    """
    nevers = [claim.condition for claim in program.properties if claim.quantifier == "never"]
    if not nevers:
        return program, False
    anywhere = not (extends and all(only_counts_labels(observed_by(program, c), c) for c in nevers))
    labels = {observable.label for observable in observed_by(program, *nevers) if observable.label}
    observables = {
        name: Observable(o.thread, _at(o.label)) if o.label else o for name, o in program.observables.items()
    }
    stopping = program.with_code(lambda code: _Stops(labels, anywhere).rewritten(code))
    return stopping._replace(observables=observables), anywhere


def _at(label: str) -> str:
    return f"$at {label}"


class _Stops:
    def __init__(self, labels: Collection[str], anywhere: bool) -> None:
        self.labels, self.anywhere, self.offers = labels, anywhere, 0

    def rewritten(self, code: ops.Code) -> Iterator[ops.Op]:
        here: list[str] = []
        for op in code.ops:
            if self.anywhere and isinstance(op, ops.WITH_EVENTS):
                # Until its first event, the thread is still at its statement, and at that statement's labels.
                yield from self._offer([], op.site, _ACTED)
                yield ops.Assign(_ACTED, 1)
            elif self.anywhere and isinstance(op, ops.Assume) and op.site != ops.WRONG_GUESS:
                yield from self._offer([], op.site, apply("!", op.condition))
            yield op
            if isinstance(op, ops.Statement) and (here or self.anywhere):
                yield ops.Assign(_ACTED, 0)
                yield from self._offer(here, op.site, 1)
            here = [*here, *{op.name}.intersection(self.labels)] if isinstance(op, ops.Label) else []
        yield ops.Label(_END)

    def _offer(self, labels: list[str], site: int, when: Expr) -> Iterator[ops.Op]:
        self.offers += 1
        onward = f"$onward{self.offers}"
        yield ops.Jump(apply("!", when), onward, site)
        yield ops.Choose(_GOES_ON, 0, 1)
        yield ops.Jump(_GOES_ON, onward, site)
        yield from (ops.Assign(register, 1) for register in (STOPPED, *map(_at, labels)))
        yield ops.Jump(1, _END, site)
        yield ops.Label(onward)

"""Asks a question again, of accesses in pieces, once its program turns out to be mixed-size.

The model's profile then claims almost nothing, so the shortcuts for one size are off. Only unrolling remains:
the other methods, unified fairness and crashes are refused.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import wraps
from typing import Any, TypeVar, cast

from axiomatic.cat.model import Model
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Unrolling
from axiomatic.program import ops
from axiomatic.program.program import Program
from axiomatic.program.sizes import MixedSizeError, Use, clashes
from axiomatic.proofs.answers import Options
from axiomatic.support.clock import LimitError, tick
from axiomatic.targets.architectures import ASSEMBLIES, HOMES

Q = TypeVar("Q", bound=Callable[..., Any])


def of_any_sizes(unrolls: Callable[[Program, Options], bool] = lambda *_: False) -> Callable[[Q], Q]:
    """For a question whose first arguments are a program, a model and options.

    Unrolling finds mixed sizes at no cost. Unless the question only `unrolls`, they are looked for first.
    """

    def decorate(question: Q) -> Q:
        @wraps(question)
        def ask(program: Program, model: Model, *rest: Any, **named: Any) -> Any:
            try:
                if program.language in ASSEMBLIES and not model.unsplit:
                    # One size has no byte order, but herd7's variant gives it one all the same.
                    if "mixed" in model.variants and HOMES[program.language].bytewise.big_endian:
                        raise MixedSizeError(program.source.span(0))
                    if not unrolls(program, rest[0]):
                        require_one_size(program)
                if not model.unsplit:
                    return question(program, model, *rest, **named)
                span = program.source.span(0)
            except MixedSizeError as error:
                span = error.span
            from axiomatic.targets.pieces import for_pieces

            arguments = [for_pieces(a, span) if isinstance(a, Model) else a for a in (model, *rest)]
            return question(program, *arguments, **named)

        return cast(Q, ask)

    return decorate


def require_one_size(program: Program) -> None:
    """Raises MixedSizeError, unless no execution has mixed sizes, however long it is."""
    if not program.has_loops:
        with suppress(LimitError):
            Graph(program, Unrolling())
            return
    tick()
    uses = list(_uses(program))
    if (clash := clashes(program, (use for use, _ in uses))) is not None:
        thread, site = uses[clash][1]
        raise MixedSizeError(program.threads[thread].sites[site])


def _uses(program: Program) -> Iterator[tuple[Use, tuple[int, int]]]:
    """With their threads and sites. The analysis takes sizes to be equal, which is right up to a clash."""
    from axiomatic.program.analysis import Analysis, cells_at, memory_contents
    from axiomatic.program.known import listed

    contents = memory_contents(program)
    for n, thread in enumerate(program.threads):
        for pc, known in Analysis(thread.code, [thread.registers], True, contents).addresses.items():
            op = thread.code.ops[pc]
            if isinstance(op, ops.Load | ops.Store | ops.StoreConditional | ops.Update):
                for address in listed(known) or cells_at(program, known):
                    yield (address, op.bits, not isinstance(op, ops.Load)), (n, op.site)

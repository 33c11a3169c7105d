"""What every enumeration of a program without an image needs. Such a program is compiled already.

The search follows axioms that are paths of po, rf, co and fr, in a model with no `with … from` of its own. A
model with other axioms takes --engine enumerate, and is evaluated on each execution; an assertion that fails
in an allowed prefix then counts, and races are refused. The kernel's model takes that option too, and a
program without branches, RCU or locks. The automata's lock is refused, and so is a filter beside undefined
behaviour, and `run` if a read could take a later write.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from axiomatic.cat.content import sees_dependencies
from axiomatic.cat.facts import facts_of
from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_prefixes
from axiomatic.engines.enumeration.findings import Aim, Finding
from axiomatic.engines.enumeration.rules import finds_buffering
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.engines.enumeration.threads.plain import State
from axiomatic.graphs.kernel import has_sections
from axiomatic.program import ops
from axiomatic.program.expressions import registers_of
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Conclusion, Options, ProgramError, bounds, program_error, unknown
from axiomatic.support.clock import LimitError
from axiomatic.support.errors import SourceError, UnsupportedError
from axiomatic.support.scheduler import Task, to_the_end
from axiomatic.targets.lock import has_lock
from axiomatic.targets.profiles import profile_of
from axiomatic.witnesses.runs.rerun import rerun
from axiomatic.witnesses.witness import Witness


def enumeration(program: Program, model: Model, aim: Aim, bound: int | None) -> Enumeration:
    """Raises UnsupportedError unless it would find all that the other engines do.

    Without a bound it is an argument beside them, and must find no more either.
    """
    if lack := _model_lack(program, model) or _program_lack(program):
        raise UnsupportedError(f"the enumeration is not for {lack}")
    search = Enumeration(program, model, aim, bound, compiled=True)
    # What it finds in a prefix may be part of no whole execution.
    if bound is None and not (search.exact or profile_of(model).extends):
        raise UnsupportedError(f"the enumeration follows only some of the axioms of {model.name}")
    return search


def _model_lack(program: Program, model: Model) -> str | None:
    if finds_buffering(model):
        return _buffering_lack(program, model)
    if not facts_of(model).causal:
        return f"{model.name}, which may allow a cycle in po | rf"
    if model.choices:
        return f"{model.name}, which has a `with … from` of its own"
    if not allows_prefixes(model):
        return f"{model.name}, which may reject a prefix of an execution that it allows"
    if program.has_loops and sees_dependencies(model):
        return f"loops under {model.name}, which has dependencies"
    return None


def _buffering_lack(program: Program, model: Model) -> str | None:
    if any(claim.quantifier == "never" for claim in program.properties):
        return f"`never` under {model.name}, where a thread's later writes can feed its earlier reads"
    tests = (ops.condition_of(op) for op in program.ops if not isinstance(op, ops.Assert))
    if not profile_of(model).orders_dependencies and any(any(registers_of(test)) for test in tests):
        return f"branches under {model.name}, which does not order all that they decide"
    return "RCU" if any(has_sections(thread.code) for thread in program.threads) else None


def refuse_gaps(search: Enumeration) -> None:
    """Once the search has ended."""
    if search.progress.buffering:
        raise UnsupportedError("the enumeration leaves out some of this program's load buffering")


def _program_lack(program: Program) -> str | None:
    if program.bytewise:
        return "mixed-size accesses in assembly"
    if has_lock(program):
        return "the lock of thread automata"
    for op in program.ops:
        if isinstance(op, ops.StoreConditional):
            return "store-conditionals"
        if isinstance(op, ops.Effect) and (op.address is not None or op.target):
            return "flushes and kernel locks"
        if op == ops.FORK:
            return "operands that run in no fixed order"
    return None


def refuse_filter(program: Program) -> None:
    """A race or a fault counts only if the filter keeps its execution, which a prefix does not tell."""
    if program.filter != 1:
        raise UnsupportedError("the enumeration is not for a filter beside undefined behaviour")


def state_of(witness: Witness) -> State:
    return tuple(witness.value(term) or 0 for term in witness.graph.observed.values())


def error_in(program: Program, model: Model, finding: Finding) -> ProgramError | None:
    """If the finding is a fault, and the model allows it."""
    if not (finding.fault and (witness := rerun(program, model, finding.run))):
        return None
    refuse_filter(program)
    assert finding.thread is not None
    span = program.threads[finding.thread].sites[finding.run.threads[finding.thread].site]
    return program_error(span, finding.fault, witness)


@contextmanager
def as_chosen(program: Program) -> Iterator[None]:
    """The user has named the engine, so no other can take its place."""
    try:
        yield
    except UnsupportedError as error:
        raise SourceError(program.source.span(0), f"{error}; leave out --engine enumerate") from None


def deepened(
    program: Program, model: Model, options: Options, at_bound: Callable[[int], Task[Conclusion]]
) -> Conclusion:
    answer = None
    try:
        for bound in bounds(options):
            with as_chosen(program):
                answer = to_the_end(at_bound(bound))
            if not answer.bound:
                break
    except LimitError as limit:
        return answer or unknown(program, model, limit)
    assert answer
    return answer

"""What `never` speaks of: the moments of an execution, at which each thread has come to some point.

Usually the events before those points are an execution of their own. Under load buffering a thread's later
write may be among the causes of its own past. Such a write is *early*: it has been seen, though the thread
has yet to come to it.

It counts as made, unless a fence stands between the point and the write. So `never (A@cs && A.r == 1)` fails
exactly when `cs: assert(r != 1)` does. In a witness with early writes the threads run on past their points,
and one more thread reads each shared variable that the condition names.
"""

from collections.abc import Collection
from functools import lru_cache, partial
from typing import NamedTuple

from axiomatic.cat import nodes
from axiomatic.cat.facts import acyclic_relations
from axiomatic.cat.model import Model
from axiomatic.cat.patterns import relates
from axiomatic.engines.search import Evaluated, Goal
from axiomatic.graphs.algebra import FALSE, TRUE, Bit, Row, every, some
from axiomatic.graphs.events import INITIAL, Event
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.terms import Term
from axiomatic.graphs.unroll import Spins, Unrolling
from axiomatic.program import ops
from axiomatic.program.expressions import Apply, Expr, registers_of
from axiomatic.program.program import Observable, Program, Thread

_SEEN = "seen"


class Moments(NamedTuple):
    """Those of `graph` in which a condition holds: its executions in which `term` and `goal` do."""

    graph: Graph
    term: Term
    goal: Goal | None = None


def observed_by(program: Program, *conditions: Expr) -> list[Observable]:
    return [program.observables[name] for condition in conditions for name in registers_of(condition)]


def prefixes(graph: Graph, condition: Expr, extends: bool) -> Moments:
    """The moments with no early write. `extends` says that a thread can always go on."""
    named = observed_by(graph.program, condition)
    # Running on cannot spoil "these threads are at these labels", so then the others need not stop.
    anywhere = not (extends and only_counts_labels(named, condition))
    hows = [
        how._replace(stop_at=_labels(named, n), stop_anywhere=anywhere) for n, how in enumerate(graph.hows)
    ]
    return _where(Graph(graph.program, hows), condition)


def with_early_writes(graph: Graph, model: Model, condition: Expr) -> Moments:
    """All moments. Each thread pauses at its point and goes on, and one more reads each observed cell."""
    named = observed_by(graph.program, condition)
    anywhere = not only_counts_labels(named, condition)
    sees_memory = any(observable.thread is None for observable in named)

    def pausing(n: int, how: Unrolling) -> Unrolling:
        if not (sees_memory or any(observable.thread == n for observable in named)):
            return how
        spins = Spins.FOLLOW if how.spins is Spins.FOLLOW else Spins.KEEP_ONE
        return how._replace(spins=spins, stop_at=_labels(named, n), stop_anywhere=anywhere, goes_on=True)

    hows = [pausing(n, how) for n, how in enumerate(graph.hows)]
    program = _with_observers(graph.program, condition)
    paused = Graph(program, hows + [Unrolling()] * (len(program.threads) - len(hows)))
    return _where(paused, condition)._replace(
        goal=partial(_is_moment, model, {o.thread for o in named}, len(hows))
    )


def _where(graph: Graph, condition: Expr) -> Moments:
    resting = [run.resting for run, how in zip(graph.runs, graph.hows, strict=True) if how.stop_anywhere]
    return Moments(graph, graph.terms.both([*resting, graph.condition(condition)]))


def _labels(named: list[Observable], thread: int) -> frozenset[str]:
    return frozenset(o.label for o in named if o.thread == thread and o.label)


def only_counts_labels(named: list[Observable], condition: Expr) -> bool:
    return all(observable.label for observable in named) and _is_positive(condition)


def _is_positive(condition: Expr) -> bool:
    """Whether more threads at their labels can only make it truer."""
    if not isinstance(condition, Apply):
        return not isinstance(condition, int) or condition >= 0
    if condition.operator in ("<", "<="):
        return isinstance(condition.operands[0], int) and _is_positive(condition.operands[1])
    return condition.operator in ("&&", "||", "+") and all(map(_is_positive, condition.operands))


def _with_observers(program: Program, condition: Expr) -> Program:
    """The condition's cells become the registers of threads that read them. No other cell is observed."""
    threads = list(program.threads)
    observables = {name: program.observables[name] for name in registers_of(condition)}
    for name, observable in observables.items():
        if observable.thread is None:
            observables[name] = observable._replace(thread=len(threads), of=_SEEN)
            code = ops.Code([ops.Load(_SEEN, observable.of, frozenset(), 0)])
            site = program.source.span(0)._replace(text=f"{name}, at that moment")
            threads.append(Thread(f"({name})", code, (), [site]))
    claims = tuple(claim for claim in program.properties if claim.condition is condition)
    return program._replace(threads=tuple(threads), observables=observables, properties=claims, filter=1)


def _is_moment(model: Model, named: Collection[int | None], threads: int, evaluator: Evaluated) -> Bit:
    """The threads after the first `threads` are observers."""
    base = evaluator.base
    runs = base.graph.runs
    past: Row = {}
    future: Row = {}
    for run in runs:
        pauses = [(base.truth(guard), position) for guard, position in run.pauses]
        for event in run.events if pauses else ():
            executes = base.executed.get(event, TRUE)
            past[event] = executes & some(paused for paused, at in pauses if event.index < at)
            future[event] = executes & some(paused for paused, at in pauses if event.index >= at)
    writes = (event for event, later in future.items() if later and "W" in event.tags)
    return every(
        [
            *(_is_unseen_or_early(evaluator, model, named, write, past, future) for write in writes),
            *(_reads_latest(evaluator, run.events[0], past) for run in runs[threads:]),
        ]
    )


def _is_unseen_or_early(
    evaluator: Evaluated, model: Model, named: Collection[int | None], write: Event, past: Row, future: Row
) -> Bit:
    """A write from a thread's future can be a cause of some thread's past only if it is one of its own.

    Even so, another thread that is observed cannot have seen it from beyond a fence.
    """
    causes: dict[int, Bit] = {}
    for effect, bit in evaluator.value(nodes.CAUSALITY).get(write, {}).items():
        causes[effect.thread] = causes.get(effect.thread, FALSE) | bit & past.get(effect, FALSE)
    own = causes.pop(write.thread, FALSE)
    earlier = (event for event in evaluator.base.graph.runs[write.thread].events if write.follows(event))
    fenced = some(future[event] for event in earlier if _holds_back(model, event.sure_tags, write.sure_tags))
    fenced = TRUE if _holds_back(model, (), write.sure_tags) else fenced
    observed = some(bit for thread, bit in causes.items() if thread in named)
    return ~future[write] | (own | ~some(causes.values())) & ~(observed & fenced)


@lru_cache(maxsize=1024)
def _holds_back(model: Model, between: tuple[str, ...], write: tuple[str, ...]) -> bool:
    """Whether a write would be ordered after a plain read at the point, given its sets and one event's."""
    edges = ["a R a", "a po z", *(f"z {tag} z" for tag in write)]
    edges += ["a po m", "m po z", *(f"m {tag} m" for tag in between)] if between else []
    return any(relates(order, ", ".join(edges)) for order in acyclic_relations(model))


def _reads_latest(evaluator: Evaluated, observer: Event, past: Row) -> Bit:
    """Its source is the last of the writes that have been made, or seen."""
    rf, co = evaluator.value(nodes.RF), evaluator.value(nodes.CO) if evaluator.base.ordered else {}

    def has_happened(write: Event) -> Bit:
        seen = some(bit & past.get(read, FALSE) for read, bit in rf.get(write, {}).items())
        return TRUE if write.thread == INITIAL else past.get(write, FALSE) | seen

    return some(
        bit & has_happened(write) & ~some(after & has_happened(w) for w, after in co.get(write, {}).items())
        for write, bit in evaluator.base.decisions.sources.get(observer, {}).items()
    )

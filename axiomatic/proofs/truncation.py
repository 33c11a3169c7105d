"""When an unrolling may cut a thread short: after an idle iteration, at a loop bound, or at a label.

What is left must be an execution too. Under load buffering it need not be, since a thread's later writes can
feed its earlier reads. docs/proofs.md has the preconditions.

An iteration is *idle* if it only reads, and changes no live register or dependency. Where a thread may not
halt after the first, one is kept if it can fail an assertion or fault, or if a race is possible. A loop with
a constant trip count is unrolled fully, or up to 16 trips if it can also be left early. Where values can come
out of thin air, a branch can justify itself by a write beyond the bound, so only an unrolling that cuts no
loop is complete.
"""

from axiomatic.cat.model import Model
from axiomatic.cat.removal import allows_fewer_spins, allows_prefixes, needs_one_spin_at_most
from axiomatic.engines.choose import search_for
from axiomatic.engines.search import Engine
from axiomatic.graphs.graph import Graph
from axiomatic.graphs.unroll import Spins, Unrolling
from axiomatic.program.assumptions import with_failing_updates, without_assumptions
from axiomatic.program.program import Program
from axiomatic.proofs.undefined import possible_checks
from axiomatic.targets.lock import has_lock
from axiomatic.targets.profiles import profile_of


def extends(program: Program, model: Model) -> bool:
    """Whether a thread can always take its next step. It can in a built-in model, unless a lock is held."""
    return profile_of(model).extends and not has_lock(program)


def unrolling_for(program: Program, model: Model, bound: int, undefined: bool = False) -> Unrolling:
    """It has every reachable state and every fault. With `undefined`, it has every race too."""
    checks = possible_checks(program, model) if undefined else []
    if not (allows_fewer_spins(model) and all(needs_one_spin_at_most(model, check) for check in checks)):
        spins = Spins.FOLLOW
    elif checks:  # The other access of a race may come only after the thread has left its loop.
        spins = Spins.KEEP_ONE
    elif allows_prefixes(model) and extends(program, model) and program.filter == 1:
        spins = Spins.DROP  # What goes wrong in an idle iteration does so even if the thread halts there.
    else:
        spins = Spins.KEEP_FAILING
    return Unrolling(bound, spins, stop_anywhere=has_lock(program))


def may_pass_bound(search: Engine) -> bool:
    """Whether some execution may need more than the unrolling has."""
    graph, model = search.graph, search.model
    if graph.cut == 0:
        return False
    if not (allows_prefixes(model) or profile_of(model).orders_dependencies) or _reaches_cut(search):
        return True
    # The way to the first cut rests on no write beyond a cut. Any other read that does needs a new source.
    program, hows = graph.program, graph.hows
    if not allows_prefixes(model):  # An assumption or a failed update on the way orders nothing.
        program = with_failing_updates(without_assumptions(program))
    elif not extends(program, model):  # There may be none, so its thread must be able to stop.
        hows = [how._replace(stop_anywhere=True) for how in hows]
    if program is graph.program and hows == graph.hows:
        return False
    return _reaches_cut(search_for(Graph(program, hows), model, "auto"))


def _reaches_cut(search: Engine) -> bool:
    return search.find(search.graph.cut, symmetric=True) is not None

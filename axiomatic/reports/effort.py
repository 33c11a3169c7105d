"""How much of a C program was explored and, if that was not enough, what to try next."""

from axiomatic.cat.removal import allows_fewer_spins
from axiomatic.proofs.answers import UNDECIDED, Conclusion, Explored
from axiomatic.proofs.methods import Kind, Method
from axiomatic.reports.captions import Record, counted, present
from axiomatic.support.clock import OutOfTimeError
from axiomatic.targets.profiles import profile_of

_SMALLER = "fewer threads or operations"


def effort_lines(answer: Conclusion) -> list[str]:
    if answer.explored is None:
        return []
    complete, blocked, limit, share = answer.explored
    amount = counted(complete, "complete execution", "complete executions")
    amount += f", and {blocked:,} in which a thread waits or is cut short" if blocked else ""
    if limit is None:
        return [f"Explored {amount}.", *_beyond(answer, complete)]
    if share:
        amount += f": at a guess, {f'{min(share, 0.99):.0%}' if share >= 0.01 else 'under 1%'} of all"
    search = "The search without a bound" if answer.bound else "The search"
    part = "" if answer.bound else " A small --unroll searches a part."
    if isinstance(limit, OutOfTimeError):
        return [f"{search} ran out of time after {amount}.", f"Try a longer --timeout, or {_SMALLER}.{part}"]
    advice = f"If a loop or a recursion can go on for ever, give it an end. Otherwise try {_SMALLER}."
    if not (profile_of(answer.model).extends or allows_fewer_spins(answer.model)):
        advice = "Under this model no round of a wait can be left out, even in pthread_join. Try rc11."
    return [f"{search} stopped because {limit}, after {amount}.", advice]


def _beyond(answer: Conclusion, complete: int) -> list[str]:
    """After a search that got to its end."""
    if answer.bound:
        return ["Some loop goes on past the bound. Try a larger --unroll, or none."]
    if _rests_on(answer.method, "sampled"):
        return ["For a proof, replace it by a constant, or by __VERIFIER_nondet_bool or _uchar."]
    if answer.verdict in UNDECIDED:
        return ["For a proof, try a model such as rc11, tso or sc."]
    if not complete and answer.verdict != "holds":
        return ["No execution reaches the program's end. `axiomatic live` shows where it waits."]
    return []


def _rests_on(method: Method | str, kind: Kind) -> bool:
    return isinstance(method, Method) and (
        method.kind == kind or any(_rests_on(p, kind) for p in method.parts)
    )


def effort_record(explored: Explored) -> Record:
    complete, blocked, limit, share = explored
    return {"complete": complete, "blocked": blocked} | present(limit=limit and str(limit), share=share)

"""How much of a C program was explored and, if that was not enough, what to try next."""

from axiomatic.proofs.answers import UNDECIDED, Conclusion, Explored
from axiomatic.reports.captions import Record, counted

_SMALLER = "fewer threads or operations"


def effort_lines(answer: Conclusion) -> list[str]:
    if answer.explored is None:
        return []
    complete, blocked, share = answer.explored
    amount = counted(complete, "complete execution", "complete executions")
    amount += f", and {blocked:,} in which a thread waits or is cut short" if blocked else ""
    if share is not None:
        return [f"It stopped after {amount}: {_portion(share)}.", _advice(answer, share)]
    lines = [f"Explored {amount}."]
    if answer.bound:
        lines.append("Some loop goes on past the bound. Try a larger --unroll, or none.")
    elif answer.method.kind == "sampled":
        lines.append("For a proof, replace it by a constant, or by __VERIFIER_nondet_bool or _uchar.")
    elif answer.verdict in UNDECIDED:
        lines.append("For a proof, try a model such as rc11, tso or sc.")
    elif not complete and answer.verdict != "holds":
        lines.append("No execution reaches the program's end. `axiomatic live` shows where it waits.")
    return lines


def _portion(share: float) -> str:
    return (
        "at a guess, under 1% of the search"
        if share < 0.01
        else f"at a guess, {min(share, 0.99):.0%} of the search"
    )


def _advice(answer: Conclusion, share: float) -> str:
    if answer.bound and share < 0.01:
        return f"If a loop can run for ever, give it an end. Otherwise try a longer --timeout, or {_SMALLER}."
    if answer.bound:
        return f"Try a longer --timeout, or {_SMALLER}."
    return f"Try a longer --timeout, {_SMALLER}, or a small --unroll to search a part."


def effort_record(explored: Explored) -> Record:
    record: Record = {"complete": explored.complete, "blocked": explored.blocked}
    return record if explored.share is None else record | {"share": round(explored.share, 4)}

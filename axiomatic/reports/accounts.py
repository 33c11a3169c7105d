"""Why a target is reached or is not, as text and as JSON."""

import os
import re
from collections.abc import Iterator

from axiomatic.cat import nodes
from axiomatic.cat.model import UNDEFINED, Axiom
from axiomatic.reports.breaches import breach_lines, breach_record
from axiomatic.reports.captions import Record, present
from axiomatic.reports.means import means_record, means_text, protection_lines, protection_record
from axiomatic.support.clock import OutOfTimeError
from axiomatic.witnesses.exclusions import Exclusion, Reason, Subject
from axiomatic.witnesses.explanations import Account
from axiomatic.witnesses.witness import Link

# The last term of a union, which is empty unless the test has mixed sizes.
_FOR_PIECES = r" \| (\([^()]*\)|\w+); siblings$"
_SUBJECTS = {
    "assertion": "a failing assertion",
    "end": "the end of the program",
    "graph": "the given events and edges",
}


def account_lines(account: Account) -> list[str]:
    lines = []
    if cycle := account.weakness:
        lines += ["SC would forbid this, for a cycle in po | rf | co | fr:", *breach_lines(cycle)]
        if cycle.execution.model.name == "sc":
            lines.append(
                "  The model has no co. This cycle is for one order of the writes; every order has one."
            )
    for exclusion in account.exclusions:
        lines += _exclusion_lines(exclusion, account.unfolded)
    lines += protection_lines(account.protections)
    for name, raised in account.flags.items():
        what = "has undefined behaviour, by" if name == UNDEFINED else "raises the flag"
        lines += [
            f"An allowed execution {what} {_cited(raised.axiom)}",
            *breach_lines(raised, account.unfolded),
        ]
    return [*lines, *_notes(account)]


def account_record(account: Account) -> Record:
    return {"complete": account.complete} | present(
        forbidden=[_exclusion_record(exclusion) for exclusion in account.exclusions],
        protections=list(map(protection_record, account.protections)),
        sc_cycle=account.weakness and breach_record(account.weakness),
        flags=[{"flag": name, **breach_record(raised)} for name, raised in account.flags.items()],
        notes=list(_notes(account)),
    )


def weak_edges(account: Account) -> list[Link]:
    return account.weakness.edges if account.weakness else []


def _notes(account: Account) -> Iterator[str]:
    if account.sequential:
        yield "This needs no weak behaviour: po | rf | co | fr has no cycle."
    if account.without_target:
        yield "The program has no condition and no assertion, so there is nothing to reach."
    if account.bound is not None:
        times = "once" if account.bound == 1 else f"{account.bound} times"
        yield f"This explains the executions that repeat no loop more than {times}."
    if error := account.interruption:
        cause = "its share of the time ran out" if isinstance(error, OutOfTimeError) else repr(error)
        yield f"The explanation is not complete: {cause}. The verdict stands."


def _named(subject: Subject) -> str:
    if isinstance(subject, str):
        return _SUBJECTS[subject]
    return f"not ({subject.text})" if subject.quantifier == "forall" else f"({subject.text})"


def _exclusion_lines(exclusion: Exclusion, unfolded: bool) -> list[str]:
    subject, how, reasons = exclusion
    target = _named(subject)
    lines = ["The model allows no complete execution at all."] if subject == "end" else []
    total = sum(reason.candidates or 0 for reason in reasons)
    if how == "no-choice":
        return [*lines, f"In every candidate that reaches {target}, a `with … from` has nothing to pick."]
    if not reasons:
        return [*lines, f"No candidate reaches {target}: no choice of rf gives those values, in any model."]
    if how == "counted":
        count = "One candidate reaches" if total == 1 else f"{total} candidates reach"
        lines.append(f"{count} {target}.")
    elif how == "minimal":
        axioms = " and ".join(reason.example.axiom.name for reason in reasons)
        verb = "is enough" if len(reasons) == 1 else "are together enough, and each is needed"
        lines.append(f"Many candidates may reach {target}. To forbid them all, {axioms} {verb}.")
    else:
        lines.append(f"Many candidates may reach {target}. Time ran out before all reasons were found.")
    for reason in reasons:
        lines.append(f"{_who_breaks(reason, total)} {_cited(reason.example.axiom)}")
        lines += breach_lines(reason.example, unfolded)
        if reason.example.means:
            this = "This" if reason.candidates == 1 else "This example"  # The others may need other means.
            lines.append(f"  {this} relies on {means_text(reason.example.means)}.")
    return lines


def _who_breaks(reason: Reason, total: int) -> str:
    if reason.candidates is None or reason.candidates == 1 < total:
        return "One breaks"
    return (
        "It breaks" if total == 1 else f"{'All' if reason.candidates == total else reason.candidates} break"
    )


def _cited(axiom: Axiom) -> str:
    rule = " ".join(axiom.span.text.split()).removesuffix(f" as {axiom.name}")
    if nodes.primitive("siblings") not in nodes.descendants([axiom.relation]):
        rule = re.sub(_FOR_PIECES, "", rule)
    return f"{axiom.name} ({os.path.basename(axiom.span.file)}:{axiom.span.line}): {rule}"


def _exclusion_record(exclusion: Exclusion) -> Record:
    reasons = [
        breach_record(example) | {"candidates": count} | present(relies_on=means_record(example.means))
        for example, count in exclusion.reasons
    ]
    return {"target": _named(exclusion.subject), "how": exclusion.how, "reasons": reasons}

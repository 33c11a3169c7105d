"""Explanations as lines of text and as JSON."""

import os
from collections.abc import Iterator
from typing import Any

from axiomatic.cat.model import UNDEFINED, Axiom
from axiomatic.reports.captions import action, letters, place, source_text, step_record
from axiomatic.witnesses.breaches import Breach
from axiomatic.witnesses.derivations import Edge, Path
from axiomatic.witnesses.exclusions import Exclusion, Reason
from axiomatic.witnesses.witness import Step

GIVEN_GRAPH = "the given events and edges"
NO_EXECUTION = "the end of the program"  # The target, when the model allows no execution at all.


def exclusion_lines(exclusion: Exclusion) -> list[str]:
    target, how, reasons = exclusion
    lines = ["The model allows no complete execution at all."] if target == NO_EXECUTION else []
    total = sum(reason.candidates or 0 for reason in reasons)
    if how == "no-choice":
        return [*lines, f"In every candidate that reaches {target}, a `with … from` has nothing to pick."]
    if not reasons:
        return [*lines, f"No candidate reaches {target}: no choice of rf gives those values, in any model."]
    if how == "counted":
        subject = "One candidate reaches" if total == 1 else f"{total} candidates reach"
        lines.append(f"{subject} {target}.")
    elif how == "minimal":
        axioms = " and ".join(reason.example.axiom.name for reason in reasons)
        verb = "is enough" if len(reasons) == 1 else "are together enough, and each is needed"
        lines.append(f"Many candidates may reach {target}. To forbid them all, {axioms} {verb}.")
    else:
        lines.append(f"Many candidates may reach {target}. Time ran out before all reasons were found.")
    for reason in reasons:
        lines.append(f"{_who_breaks(reason, total)} {_cited(reason.example.axiom)}")
        lines += breach_lines(reason.example)
    return lines


def _who_breaks(reason: Reason, total: int) -> str:
    if reason.candidates is None or reason.candidates == 1 < total:
        return "One breaks"
    return (
        "It breaks" if total == 1 else f"{'All' if reason.candidates == total else reason.candidates} break"
    )


def weakness_lines(cycle: Breach) -> list[str]:
    lines = ["SC would forbid this, for a cycle in po | rf | co | fr:", *breach_lines(cycle)]
    if cycle.execution.model.name == "sc":
        lines.append("  The model has no co. This cycle is for one order of the writes; every order has one.")
    return lines


def flag_lines(name: str, raised: Breach) -> list[str]:
    what = "has undefined behaviour, by" if name == UNDEFINED else "raises the flag"
    return [f"An allowed execution {what} {_cited(raised.axiom)}", *breach_lines(raised)]


def _cited(axiom: Axiom) -> str:
    rule = " ".join(axiom.span.text.split()).removesuffix(f" as {axiom.name}")
    return f"{axiom.name} ({os.path.basename(axiom.span.file)}:{axiom.span.line}): {rule}"


def breach_lines(breach: Breach) -> list[str]:
    """The path, what its derived edges unfold to, and the events."""
    if not breach.through:
        return ["  The check asks for an edge or an event, and there is none."]
    events, execution = breach.events, breach.execution
    names = letters(execution.events)
    paths = [path for path in (breach.path, breach.also) if path]
    lines = [" and ".join(_spelled(path, names) for path in paths) or f"at {names[breach.through[0]]}"]
    if breach.outside:
        lines[0] += f", which is not in {breach.outside}"
    lines += dict.fromkeys(line for path in paths for edge in path for line in _unfolding(edge, names, 1))
    language = execution.program.language
    rows = [(names[e], place(e), action(e), source_text(e, language) if e.span else "") for e in events]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines += ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    return [f"  {line}" for line in lines]


def _spelled(path: Path, names: dict[Step, str]) -> str:
    return names[path[0].source] + "".join(f" -{edge.relation}-> {names[edge.target]}" for edge in path)


def _unfolding(edge: Edge, names: dict[Step, str], depth: int) -> Iterator[str]:
    parts, via = edge.parts, []
    while len(parts) == 1 and parts[0].parts:
        via.append(parts[0].relation)
        parts = parts[0].parts
    if parts:
        by = f"  (by {', '.join(via)})" if via else ""
        yield f"{'  ' * depth}{edge.relation}: {_spelled(parts, names)}{by}"
    for part in parts:
        yield from _unfolding(part, names, depth + 1)


def exclusion_record(exclusion: Exclusion) -> dict[str, Any]:
    reasons = [breach_record(example) | {"candidates": count} for example, count in exclusion.reasons]
    return {"target": exclusion.target, "how": exclusion.how, "reasons": reasons}


def breach_record(breach: Breach) -> dict[str, Any]:
    axiom = breach.axiom
    where = {"axiom": axiom.name, "file": axiom.span.file, "line": axiom.span.line} if axiom.span.file else {}
    return where | {
        "test": "~" * axiom.negated + axiom.test,
        "through": [step.id for step in breach.through],
        "path": [_edge_record(edge) for edge in breach.path],
        **({"also": [_edge_record(edge) for edge in breach.also]} if breach.also else {}),
        "events": [step_record(step) for step in breach.events],
    }


def _edge_record(edge: Edge) -> dict[str, Any]:
    record = {"from": edge.source.id, "relation": edge.relation, "to": edge.target.id}
    return record | {"parts": [_edge_record(part) for part in edge.parts]} if edge.parts else record

"""How one execution fails one check, as text and as JSON."""

from collections.abc import Iterator

from axiomatic.reports.captions import (
    Record,
    action,
    aligned,
    letters,
    place,
    present,
    source_text,
    step_record,
)
from axiomatic.witnesses.breaches import Breach
from axiomatic.witnesses.derivations import Edge, Path, is_anonymous
from axiomatic.witnesses.witness import Step

_HELPERS = ("obsco", "rmwco", "cobase")  # Parts of co in herd7's library.


def breach_lines(breach: Breach, unfolded: bool = False) -> list[str]:
    """The path, what its derived edges unfold to, and the events. Helpers stay whole unless `unfolded`."""
    if not breach.through:
        return ["  The check asks for an edge or an event, and there is none."]
    events, execution = breach.events, breach.execution
    names = letters(execution.events)
    paths = [path for path in (breach.path, breach.also) if path]
    lines = [" and ".join(_spelled(path, names) for path in paths) or f"at {names[breach.through[0]]}"]
    if breach.outside:
        lines[0] += f", which is not in {breach.outside}"
    edges = (edge for path in paths for edge in path)
    lines += dict.fromkeys(line for edge in edges for line in _unfolding(edge, names, 1, unfolded))
    language = execution.program.language
    rows = [(names[e], place(e), action(e), source_text(e, language) if e.span else "") for e in events]
    lines += ["  ".join(row).rstrip() for row in aligned(rows)]
    return [f"  {line}" for line in lines]


def _spelled(path: Path, names: dict[Step, str]) -> str:
    return names[path[0].source] + "".join(f" -{edge.relation}-> {names[edge.target]}" for edge in path)


def _unfolding(edge: Edge, names: dict[Step, str], depth: int, unfolded: bool) -> Iterator[str]:
    parts, via = edge.parts, []
    while len(parts) == 1 and parts[0].parts:
        via.append(parts[0].relation)
        parts = parts[0].parts
    if not unfolded and (edge.relation in _HELPERS or is_anonymous(parts)):
        return
    if parts:
        by = f"  (by {', '.join(via)})" if via else ""
        yield f"{'  ' * depth}{edge.relation}: {_spelled(parts, names)}{by}"
    for part in parts:
        yield from _unfolding(part, names, depth + 1, unfolded)


def breach_record(breach: Breach) -> Record:
    axiom = breach.axiom
    where = {"axiom": axiom.name, "file": axiom.span.file, "line": axiom.span.line} if axiom.span.file else {}
    return where | {
        "test": f"~{axiom.test}" if axiom.negated else axiom.test,
        "through": [step.id for step in breach.through],
        "path": [_edge_record(edge) for edge in breach.path],
        **present(also=[_edge_record(edge) for edge in breach.also]),
        "events": [step_record(step) for step in breach.events],
    }


def _edge_record(edge: Edge) -> Record:
    record = {"from": edge.source.id, "relation": edge.relation, "to": edge.target.id}
    return record | present(parts=[_edge_record(part) for part in edge.parts])

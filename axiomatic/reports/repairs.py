"""A repair as text and as JSON."""

from collections.abc import Sequence

from axiomatic.questions.fence.results import Change, Fence, Repair
from axiomatic.reports.captions import Record, counted
from axiomatic.reports.story import short_name


def change_records(changes: Sequence[Change]) -> list[Record]:
    return [dict(zip(("file", "line", "column", "from", "to"), change, strict=True)) for change in changes]


def change_lines(changes: Sequence[Change]) -> list[str]:
    return [
        f"  {short_name(file)}:{line}:{column}: {old} -> {new}" for file, line, column, old, new in changes
    ]


def repair_record(repair: Repair) -> Record:
    """The keys beyond those of every answer."""
    if repair.text is None:
        return {}
    fences = [
        ({"thread": ",".join(fence.threads)} if isinstance(fence, Fence) else {"file": fence.file})
        | {"line": fence.line, "column": fence.column, "kind": fence.kind}
        for fence in repair.fences
    ]
    count, changes = len(fences) + len(repair.changes), change_records(repair.changes)
    record = {"fences": fences, "changes": changes, "count": count, "cost": repair.cost, "diff": repair.diff}
    needless = [{"line": span.line, "column": span.column, "kind": kind} for span, kind in repair.needless]
    return record | {"needless": needless} if repair.answer.program.asks_about_crashes else record


def repair_text(repair: Repair) -> str:
    """What follows the verdict. `patch` skips the lines before the diff."""
    if repair.text is None:
        return ""
    fences, changes, proved = len(repair.fences), len(repair.changes), repair.verdict == "repaired"
    needless = "".join(
        f"  The {kind} at line {span.line}, column {span.column} is not needed.\n"
        for span, kind in repair.needless
    )
    if fences + changes == 0:
        return f"  No fence is needed{'' if proved else ' within the bound'}.\n{needless}"
    parts = [counted(changes, "stronger order", "stronger orders")] if changes else []
    parts += [counted(fences, "fence", "fences")] if fences else []
    summary = f"{' and '.join(parts)}, of cost {repair.cost}. No cheaper set works"
    lines = [f"{summary}." if proved else f"{summary}, but this one is not proved to work beyond the bound."]
    lines += change_lines(repair.changes)
    for fence in repair.fences:
        where = (
            f"{', '.join(fence.threads)} line " if isinstance(fence, Fence) else f"{short_name(fence.file)}:"
        )
        lines.append(f"  {where}{fence.line}: {fence.kind}")
    return "".join(f"  {line}\n" for line in lines) + needless + repair.diff

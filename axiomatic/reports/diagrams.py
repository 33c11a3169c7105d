"""Which events and edges of an execution are drawn, and in which rows."""

from collections import Counter, defaultdict
from collections.abc import Container, Iterable, Sequence
from typing import TypeAlias

from axiomatic.cat.content import sets_used
from axiomatic.reports.captions import brief, file_and_line, letters, source_files
from axiomatic.reports.drawing.diagram import Arrow, Box, Diagram
from axiomatic.support.digraphs import components, shortest_path
from axiomatic.witnesses.witness import END, START, Link, Step, Witness

_Pair: TypeAlias = tuple[Step, Step]
_ALIASES = {"po-loc": "po"} | {name + scope: name for name in ("rf", "co", "fr") for scope in "ei"}
_CROWDED = 16  # Edges of po.
_SMALL = 5  # Threads of at most this many events all start at the top, as in a litmus test's picture.


def diagram(
    execution: Witness,
    show: Iterable[str],
    stress: Sequence[Link],
    marked: Iterable[Step],
    caption: Sequence[str],
) -> Diagram:
    """The edges in `stress`, their ends and the `marked` events are bold."""
    involved = {*marked, *(step for x, _, y in stress for step in (x, y))}
    hidden = {step for step in execution.events if step not in involved and _is_left_out(step)}
    order = _reduced([pair for pair in execution.relation("po") if hidden.isdisjoint(pair)])
    bold = dict.fromkeys(
        link for x, name, y in stress for link in _links(x, _ALIASES.get(name, name), y, order)
    )
    links = dict.fromkeys([(x, "po", y) for x, y in order]) | dict.fromkeys(_usual(execution))
    if len(order) > _CROWDED:
        links = _thinned(links | bold, bold)
    shown = [(x, name, y) for name in show for x, y in _reduced(execution.relation(name))]
    # Initial writes would add an arrow for each location and say nothing, so they appear only when bold,
    # or when their own relations are asked for.
    wanted = involved | {step for x, name, y in shown if name in ("rf", "co") for step in (x, y)}
    steps = [step for step in execution.events if (step.thread and step not in hidden) or step in wanted]
    index = {step: n for n, step in enumerate(steps)}
    drawn = [link for link in links | dict.fromkeys(shown) | bold if link[0] in index and link[2] in index]
    threads = list(
        dict.fromkeys(
            [*(None for step in steps if not step.thread), *(t.name for t in execution.program.threads)]
        )
    )
    rows, names = _rows(steps, drawn), letters(execution.events)
    numbered = execution.program.language in ("ax", "automata")
    sources = source_files(execution.program)
    several_files = any(
        step.span and step.origin and step.origin.stack and step.span.file != sources[0] for step in steps
    )

    def box(step: Step) -> Box:
        line = step.span.line if step.span else None
        text = brief(step)
        if step.origin and step.span:
            if not step.origin.stack:
                return Box(text, threads.index(step.thread), rows[step], step in involved)
            text = f"{names[step]}: {text}  ({file_and_line(step.span) if several_files else line})"
            file = sources.index(step.span.file) if step.span.file in sources else len(sources)
            return Box(text, threads.index(step.thread), rows[step], step in involved, line, file)
        if step.thread:
            text = f"{names[step]}: {text}  ({line})" if numbered else f"{names[step]}: {text}"
        return Box(text, threads.index(step.thread), rows[step], step in involved, line)

    arrows = [Arrow(index[x], name, index[y], (x, name, y) in bold) for x, name, y in drawn]
    return Diagram(
        [thread or "init" for thread in threads], list(map(box, steps)), arrows, list(caption), _what(stress)
    )


def _is_left_out(step: Step) -> bool:
    return bool(step.origin and not step.origin.told and step.kind not in (START, END))


def _is_call(step: Step) -> bool:
    return bool(step.origin and step.origin.folded)


def _what(stress: Sequence[Link]) -> str:
    ends = Counter(step for x, _, y in stress for step in (x, y))
    return "path" if any(count % 2 for count in ends.values()) else "cycle"


def _links(x: Step, name: str, y: Step, order: list[_Pair]) -> list[Link]:
    """A po edge is drawn as the chain of arrows that are there anyway."""
    if name != "po":
        return [(x, name, y)]
    reached, chain = {x}, []
    for a, b in order:
        if a in reached and b.id <= y.id:
            reached.add(b)
            chain.append((a, name, b))
    return chain if y in reached else [(x, name, y)]


def _usual(execution: Witness) -> list[Link]:
    """rf, co, fr and dependencies, without the edges that follow from others."""

    def edges(name: str) -> list[_Pair]:
        return execution.relation(name) if name in execution.model.definitions else []

    po, rf = set(edges("po")), edges("rf")
    # Of a library call, only whom it waited for is of interest.
    co = _reduced([(x, y) for x, y in edges("co") if not (_is_call(x) or _is_call(y))])
    overwrites = dict(co)
    fr = [(read, overwrites[write]) for write, read in rf if overwrites.get(write, read) != read]
    relations = {
        # A C thread reads its own writes all the time.
        "rf": [(x, y) for x, y in rf if not (y.origin and x.thread == y.thread)],
        "co": [pair for pair in co if pair not in po and pair not in rf],
        "fr": [pair for pair in fr if pair not in po and pair not in co],
        "rmw": edges("rmw"),
    }
    for name in ("addr", "data", "ctrl"):
        matters = name in sets_used(execution.model)
        relations[name] = [
            pair for pair in execution.primitive(name) if matters and pair not in relations["rmw"]
        ]
    # ctrl goes on to all that follows a branch. After a wait loop that is everything, and says little.
    first = {x: y for x, y in reversed(relations["ctrl"]) if y.kind != "F" or _is_barrier(y)}
    relations["ctrl"] = [] if execution.program.language in ("ax", "automata") else list(first.items())
    return [(x, name, y) for name, pairs in relations.items() for x, y in pairs]


def _is_barrier(fence: Step) -> bool:
    """These fences order through a control dependency."""
    return not {"ISYNC", "ISB"}.isdisjoint(fence.tags)


def _thinned(links: dict[Link, None], kept: Container[Link]) -> dict[Link, None]:
    """Without the co, fr and dependency edges whose order follows from a path of other edges."""
    onward: dict[Step, list[Step]] = defaultdict(list)
    for x, _, y in links:
        onward[x].append(y)
    left = dict(links)
    for x, name, y in links:
        if name not in ("po", "rf", "rmw") and (x, name, y) not in kept:
            onward[x].remove(y)
            if shortest_path(onward.__getitem__, x, y):
                del left[x, name, y]
            else:
                onward[x].append(y)
    return left


def _reduced(pairs: list[_Pair]) -> list[_Pair]:
    """The transitive reduction of a strict order. Any other relation would lose edges, and stays whole."""
    after: dict[int, int] = {}
    for x, y in pairs:
        after[x.id] = after.get(x.id, 0) | 1 << y.id
    far = dict.fromkeys(after, 0)
    for x, y in pairs:
        far[x.id] |= after.get(y.id, 0)
    if any(far[x] & ~row or row >> x & 1 for x, row in after.items()):
        return pairs
    return [(x, y) for x, y in pairs if not far[x.id] >> y.id & 1]


def _rows(steps: list[Step], links: list[Link]) -> dict[Step, int]:
    """Longer threads are staggered so that rf, co and fr point down or across, where no cycle prevents it."""
    threads: dict[str | None, list[Step]] = {}
    for step in steps:
        threads.setdefault(step.thread, []).append(step)
    if all(len(own) <= _SMALL for own in threads.values()):
        return {step: row for own in threads.values() for row, step in enumerate(own)}
    before: dict[Step, list[Step]] = {step: [] for step in steps}
    for x, name, y in links:
        if name in ("po", "rf", "co", "fr"):
            before[y].append(x)
    rows: dict[Step, int] = {}
    free = dict.fromkeys(threads, 0)
    for group in components(before):
        for step in sorted(group):
            for late in threads[step.thread][: threads[step.thread].index(step) + 1]:
                if late not in rows:
                    outer = (rows[x] for x in before[late] if x in rows and x not in group)
                    rows[late] = max([free[late.thread], *outer])
                    free[late.thread] = rows[late] + 1
    return rows

"""The relations of an explorer's trace, worked out apart from the product."""

from itertools import pairwise

import networkx


def event_at(trace, at):
    thread, index = at
    return trace.runs[thread].events[index]


def links(trace):
    """The edges of po, rf, co and fr between accesses, as triples; of po, only the immediate ones."""
    for (before, _), (after, _) in pairwise(trace.accesses()):
        if before[0] == after[0]:
            yield before, "po", after
    for at, event in trace.accesses():
        if event.source is not None:
            yield event.source, "rf", at
        order = (trace.coherence or {}).get(event.address, ())
        if event.written is not None and order:
            yield from ((at, "co", later) for later in order[order.index(at) + 1 :])
        if event.read is not None and order:
            first = 0 if event.source is None else order.index(event.source) + 1
            yield from ((at, "fr", later) for later in order[first:] if later != at)


def cycle(trace):
    """The links of a cycle in po | rf | co | fr; none if the trace is SC."""
    relations = {(source, target): relation for source, relation, target in links(trace)}
    try:
        edges = networkx.find_cycle(networkx.DiGraph(list(relations)))
    except networkx.NetworkXNoCycle:
        return []
    return [(source, relations[source, target], target) for source, target in edges]

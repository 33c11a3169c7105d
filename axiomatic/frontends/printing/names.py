"""One form for all the tests that differ only by renaming, and the names that the literature gives them."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, permutations

from axiomatic.frontends.printing.tests import Access, Test

# By the first and last access of each thread around the cycle (Maranget, Sarkar and Sewell 2012).
_FAMILIES = {
    "WW RR": "MP", "WR WR": "SB", "RW RW": "LB", "WW RW": "S", "WW WR": "R", "WW WW": "2+2W",
    "W RW RR": "WRC", "W RR WR": "RWC", "W RW RW": "WWC", "W RW WW": "WRW+2W", "W RR WW": "WRR+2W",
    "W RW WR": "WRW+WR", "WW RW RR": "ISA2", "WW RR WR": "W+RWC", "WR WR WR": "3.SB", "RW RW RW": "3.LB",
    "WW WW WW": "3.2W", "WW RW WR": "Z6.0", "WW WW RW": "Z6.1", "WW RW RW": "Z6.2", "WW WW RR": "Z6.3",
    "WW WR WR": "Z6.4", "WW WW WR": "Z6.5", "W RR W RR": "IRIW", "W RR W RW": "IRRWIW", "W RW W RW": "IRWIW",
}  # fmt: skip
_COHERENCE = {"WW": "CoWW", "RW": "CoRW1", "WR": "CoWR0", "W RR": "CoRR", "W RW": "CoRW2", "W WR": "CoWR"}
_PLAIN = ("", "p", "rlx")


def renamings(test: Test) -> Iterator[Test]:
    """For each order of the threads. Locations and values count up, and a final value is the last."""
    finals = dict(test.finals)
    for threads in permutations(test.threads):
        accesses = [access for thread in threads for access in thread]
        places = {x: n for n, x in enumerate(dict.fromkeys(access.location for access in accesses))}
        values = {(x, 0): 0 for x in places}
        for write in sorted(
            (a for a in accesses if a.written), key=lambda a: a.written == finals.get(a.location)
        ):
            values[write.location, write.written] = sum(x == write.location for x, _ in values)

        def renamed(
            a: Access, places: dict[int, int] = places, values: dict[tuple[int, int], int] = values
        ) -> Access:
            read = None if a.read is None else values[a.location, a.read]
            return a._replace(location=places[a.location], written=values[a.location, a.written], read=read)

        ends = sorted((places[x], values[x, value]) for x, value in test.finals)
        yield Test(tuple(tuple(map(renamed, thread)) for thread in threads), tuple(ends))


def named(test: Test) -> tuple[str, Test]:
    """The same for every renaming of a test. Different tests may have one name."""
    candidates = ((_family(variant), _suffix(variant), variant) for variant in renamings(test))
    (_, family), suffix, chosen = min(candidates, key=lambda c: (c[0], c[1].count("+po"), c[1], _key(c[2])))
    return family + suffix, chosen


def _key(test: Test) -> str:
    """Sets have no order of their own."""
    texts = [
        [(a.form and a.form.text, a.fence and a.fence.text, *a[1:4], *a[5:]) for a in t] for t in test.threads
    ]
    return repr((texts, test.finals))


def _kind(access: Access) -> str:
    assert access.form
    return "U" if access.form.reads and access.form.writes else "R" if access.form.reads else "W"


def _family(test: Test) -> tuple[bool, str]:
    """Whether it has no usual name, and its name."""
    shapes = ["".join(map(_kind, thread)) for thread in test.threads]
    if len(test.locations) == 1:
        usual = _COHERENCE.get(" ".join(shapes))
    else:
        ends = " ".join(shape if len(shape) == 1 else shape[0] + shape[-1] for shape in shapes)
        usual = _FAMILIES.get(ends) if _is_cycle(test) else None
    return usual is None, usual or "+".join(shapes)


def _is_cycle(test: Test) -> bool:
    """Whether rf, co or fr leads from each thread's last access to the first of the next."""
    for thread, following in zip(test.threads, (*test.threads[1:], test.threads[0]), strict=True):
        last, first = thread[-1], following[0]
        if last.location != first.location or (len(thread) > 1 and thread[0].location == last.location):
            return False
        is_later = first.written > max(last.written, last.read or 0)
        if not (is_later if first.written else last.written and first.read == last.written):
            return False
    return True


def _suffix(test: Test) -> str:
    parts = ["-".join(_edges(thread, len(test.locations) > 1)) for thread in test.threads if len(thread) > 1]
    if set(parts) <= {"po"}:
        return ""
    return (
        f"+{parts[0]}s" if len(parts) > 1 and len(set(parts)) == 1 else "".join(f"+{part}" for part in parts)
    )


def _edges(thread: Sequence[Access], says_same: bool) -> Iterator[str]:
    for before, after in pairwise(thread):
        assert before.form and after.form
        links = [name for name in ("addr", "data", "ctrl") if getattr(after, name)]
        link = "".join([*links, after.fence.name if after.fence else ""])
        if says_same and before.location == after.location:
            link += "rfi" if before.written and after.read == before.written else "" if link else "pos"
        is_plain = before.form.name in _PLAIN and after.form.name in _PLAIN
        yield (link or "po") + ("" if is_plain else before.form.name + after.form.name)

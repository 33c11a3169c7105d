"""The tags of the kernel's locks and of RCU. Its model understands a critical section only if it is whole."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import chain

from axiomatic.graphs.events import Event
from axiomatic.graphs.paths import Origin, Path
from axiomatic.graphs.terms import Term
from axiomatic.program.ops import Code, Effect, Load, Store, Tags

LOCK_READ, LOCK_WRITE, UNLOCK = "LKR", "LKW", "UL"
LOCK_STEPS = frozenset({LOCK_READ, LOCK_WRITE, UNLOCK})
LOCK_FAILED = "LF"
FOUND_LOCKED = "RL"
LOCK_TESTS = frozenset({LOCK_FAILED, FOUND_LOCKED, "RU"})  # The other two find it locked or unlocked.
# The model raises these for any lock of <linux/spinlock.h>, whose events are also ordinary accesses.
WORD_LOCK_FLAGS = frozenset(
    {"mixed-lock-accesses", "unpaired-LKR", "unpaired-LKW", "unmatched-unlock", "lock-final"}
)
KERNEL_SETS = frozenset({"LK", "LS", "SRCU", *LOCK_STEPS, *LOCK_TESTS})
# Where a thread may be held up, each with the tag of the event by which `live` says that it is.
FOR_LOCK, FOR_RCU, FOR_SRCU = "lock-wait", "rcu-wait", "srcu-wait"
SYNC, SYNC_SRCU = "'sync-rcu", "'sync-srcu"
WAITS = {LOCK_READ: FOR_LOCK, SYNC: FOR_RCU, SYNC_SRCU: FOR_SRCU}
GRACE_PERIODS = frozenset({SYNC, SYNC_SRCU})
ENTER, LEAVE = "'rcu-lock", "'rcu-unlock"
ENTER_SRCU, LEAVE_SRCU = "'srcu-lock", "'srcu-unlock"
ENTRIES = frozenset({ENTER, ENTER_SRCU})
_DOMAIN, _COOKIE = "$srcu-domain", "$srcu-cookie"
UNFINISHED = "unfinished"  # The set of the events that `exits` adds.


@lru_cache(maxsize=4096)
def has_sections(code: Code) -> bool:
    return any(isinstance(op, Effect | Load) and op.tags & ENTRIES for op in code.ops)


def depth_change(tags: Tags) -> int:
    """1 if an event enters a section, and -1 if it leaves one."""
    return bool(tags & ENTRIES) - (LEAVE in tags or LEAVE_SRCU in tags)


def has_whole_sections(events: Sequence[Event]) -> bool:
    """Whether each section begins and ends among them. Leaving one for a moment lets a grace period end."""
    entered = []
    for event in events:
        if ENTER in event.tags:
            entered.append(event.path)
        elif LEAVE in event.tags and (not entered or entered.pop() != event.path):
            return False
    return not entered


def may_wait_for_open_section(threads: Sequence[Sequence[Event]]) -> bool:
    """Whether an execution has a grace period, and a thread whose last section lacks one of `exits`."""
    counts = [Counter(tag for event in events for tag in event.tags) for events in threads]
    return any(own[SYNC] or own[SYNC_SRCU] for own in counts) and any(
        own[ENTER] > own[LEAVE] or own[ENTER_SRCU] > own[LEAVE_SRCU] for own in counts
    )


def exits(events: Sequence[Event], path: Path) -> Iterator[tuple[Effect | Store, Path]]:
    """What ends the open sections of a thread that gets no further, each with the paths that need it.

    A section lasts at least until there. Left open, it would hold up no grace period at all.
    """
    return chain(_rcu_exits(events, path), _srcu_exits(events, path))


def _srcu_exits(events: Sequence[Event], path: Path) -> Iterator[tuple[Effect | Store, Path]]:
    """Newer kernels enter by a read and leave by a write that depends on it. Older ones pass a number."""
    terms = path.terms
    earlier = [event for event in events if path.before >> event.index & 1]
    ends = [event for event in earlier if LEAVE_SRCU in event.tags]

    def matches(entry: Event, end: Event) -> Term:
        if entry.read:
            return end.incoming.get("data", {}).get(entry, 0)
        return terms.apply("==", entry.value or 0, end.value or 0)

    for entry in (event for event in earlier if ENTER_SRCU in event.tags):
        left = terms.some(terms.apply("&&", _passed(end, path), matches(entry, end)) for end in ends)
        if inside := path.given(terms.apply("&&", _passed(entry, path), terms.apply("!", left))):
            inside.registers |= {_DOMAIN: entry.address or 0, _COOKIE: entry.read or entry.value or 0}
            inside.taints[_COOKIE] = {Origin(entry): 1}
            tags = frozenset({LEAVE_SRCU, UNFINISHED})
            if entry.read:
                yield Store(_DOMAIN, _COOKIE, tags, entry.site), inside
            else:
                yield Effect(tags | {"SRCU"}, entry.site, _DOMAIN, _COOKIE), inside


def _passed(event: Event, path: Path) -> Term:
    return path.terms.both(literal for literal in event.path if literal not in path.literals)


def _rcu_exits(events: Sequence[Event], path: Path) -> Iterator[tuple[Effect, Path]]:
    terms, entries = path.terms, []
    depth: Term = 0
    for event in events:
        if path.before >> event.index & 1 and (ENTER in event.tags or LEAVE in event.tags):
            depth = terms.apply("+" if ENTER in event.tags else "-", depth, _passed(event, path))
            entries += [event] if ENTER in event.tags else []
    for level, entry in enumerate(entries):
        inside = path.given(terms.apply("<", level, depth))
        if inside is None:
            return
        yield Effect(frozenset({"F", LEAVE, UNFINISHED}), entry.site), inside
        path = inside

"""Where a LISA test puts its threads and locations, in the terms of a bell file."""

from typing import NamedTuple

# On a fence, these begin the tags that list the labels of the instructions which it orders.
FROM_LABEL, TO_LABEL = "$from ", "$to "
PARTIAL = "$partial"  # The tag of such a fence.


class Group(NamedTuple):
    """A node of a scope tree or of a level tree."""

    tag: str  # With its quote.
    at: int  # In the source.
    threads: tuple[int, ...]
    groups: tuple["Group", ...]


class Region(NamedTuple):
    location: str
    tag: str
    at: int


class Placement(NamedTuple):
    scopes: tuple[Group, ...] = ()
    levels: tuple[Group, ...] = ()
    regions: tuple[Region, ...] = ()

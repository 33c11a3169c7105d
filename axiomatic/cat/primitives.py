"""The sets and relations that a model does not define. Each is empty where it does not occur."""

from enum import IntEnum
from typing import NamedTuple

from axiomatic.graphs.events import BY_EVENT, DEPENDENCIES, REGISTER_RELATIONS, REGISTER_SETS
from axiomatic.graphs.kernel import KERNEL_SETS


class Reach(IntEnum):
    """How much of an execution a relation depends on. Work on a local one is cached for each thread."""

    LOCAL = 0  # Its edges lie within threads, and each depends on its own thread alone.
    CONFINED = 1  # That is true of its edges within threads, but it has others too.
    GLOBAL = 2


class Primitive(NamedTuple):
    is_set: bool
    reach: Reach


# The events that an operation tags with the set's name. Architectures and bell files have more of these.
TAG = Primitive(is_set=True, reach=Reach.LOCAL)
_TAGS = ("M", "R", "W", "F", "IW", "X", "EX", "A", "RMW", "AMO", "CRASH", *KERNEL_SETS)

PRIMITIVES = {
    **dict.fromkeys((*_TAGS, *REGISTER_SETS), TAG),
    **dict.fromkeys(REGISTER_RELATIONS, Primitive(is_set=False, reach=Reach.LOCAL)),
    "id": Primitive(is_set=True, reach=Reach.LOCAL),  # A set is the identity relation on its members.
    "FW": Primitive(is_set=True, reach=Reach.GLOBAL),
    **dict.fromkeys(("po", "int", "rmw", "amo", *DEPENDENCIES), Primitive(is_set=False, reach=Reach.LOCAL)),
    "siblings": Primitive(is_set=False, reach=Reach.LOCAL),
    **dict.fromkeys(("loc", "ext", "same-low-order-bits"), Primitive(is_set=False, reach=Reach.CONFINED)),
    **dict.fromkeys(("rf", "co", "scl"), Primitive(is_set=False, reach=Reach.GLOBAL)),
}


def is_occasional(name: str) -> bool:
    """Whether many programs lack it, as their events' tags and incoming edges show."""
    return name in BY_EVENT or (PRIMITIVES.get(name, TAG) is TAG and name not in ("M", "R", "W", "IW"))

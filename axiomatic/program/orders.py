"""C's memory orders: the names that programs give them, and the tags that operations carry."""

ATOMIC_ORDERS = {
    "relaxed": "RLX",
    "consume": "CON",
    "acquire": "ACQ",
    "release": "REL",
    "acq_rel": "ACQ_REL",
    "seq_cst": "SC",
}
ORDERS = ATOMIC_ORDERS | {"nonatomic": "NA"}
ORDER_NAMES = {tag: name for name, tag in ATOMIC_ORDERS.items()}

ACQUIRING, RELEASING = ("CON", "ACQ", "ACQ_REL", "SC"), ("REL", "ACQ_REL", "SC")
# Those that C forbids for an access that only reads, and for one that only writes.
NOT_FOR_READS, NOT_FOR_WRITES = ("REL", "ACQ_REL"), ("CON", "ACQ", "ACQ_REL")


def _powers(order: str) -> set[str]:
    acquires = {"CON"} if order == "CON" else {"CON", "ACQ"} if order in ACQUIRING else set()
    return acquires | ({"REL"} if order in RELEASING else set()) | {order} & {"SC"}


def includes(stronger: str, weaker: str) -> bool:
    return _powers(stronger) >= _powers(weaker)


def joined(*orders: str) -> str:
    """The weakest order that includes them all."""
    return next(tag for tag in ORDER_NAMES if all(includes(tag, order) for order in orders))

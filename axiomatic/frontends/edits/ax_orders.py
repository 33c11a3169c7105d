"""How .ax spells memory orders: as the last argument of an access or a fence."""

from collections.abc import Iterator

from axiomatic.frontends.edits.patch import Edit
from axiomatic.frontends.edits.sites import Spelling, fence_statement, replacing
from axiomatic.frontends.edits.tokens import Call, Words
from axiomatic.program.orders import ATOMIC_ORDERS, ORDER_NAMES
from axiomatic.targets.architectures import ARCHITECTURES

_ORDERS = ATOMIC_ORDERS | {"sc": "SC"}
_OPERANDS = {"fence": 0, "load": 1, "store": 2, "faa": 2, "xchg": 2, "cas": 3}


def spellings_in(words: Words) -> Iterator[Spelling]:
    calls = (words.call(at) for at in range(len(words)) if words[at] in _OPERANDS)
    return filter(None, (_spelling(words, call) for call in calls if call))


def _spelling(words: Words, call: Call) -> Spelling | None:
    at, is_fence = words.starts[call.name], words[call.name] == "fence"
    fence = fence_statement(words, call) if is_fence else None
    if len(call.arguments) == _OPERANDS[words[call.name]]:

        def edits(word: str) -> list[Edit]:
            return [Edit(words.ends[call.end - 1], word if is_fence else f", {word}")]

        order = "SC" if is_fence else "RLX"
        return Spelling("implicit", at, words.ends[call.end], (order,), ORDER_NAMES, edits, at, fence)
    last = call.arguments[-1]
    start, end, name = words.starts[last[0]], words.ends[last[-1]], "".join(words[n] for n in last)
    replaced = replacing(words, last[0], last[-1])
    if name in _ORDERS:
        return Spelling("token", start, end, (_ORDERS[name],), ORDER_NAMES, replaced, at, fence)
    if not is_fence:
        return None
    order, kinds = _kinds_beside(name.lower())
    return Spelling("name", start, end, (order,), {"RLX": "relaxed"} | kinds, replaced, at, fence)


def _kinds_beside(kind: str) -> tuple[str, dict[str, str]]:
    """The order that an architecture's fence stands for, and its fence for each order."""
    repairs = next((each.repairs for each in ARCHITECTURES if each.repairs.get(kind)), {kind: "ACQ"})
    return repairs[kind] or "", {order: name for name, order in repairs.items() if order}

"""A compilation scheme says which fences and tags give each of C's memory orders its meaning."""

from typing import Literal, NamedTuple, TypeAlias

from axiomatic.program.expressions import Address
from axiomatic.program.orders import ACQUIRING, ORDERS, RELEASING

HIDDEN = "hidden update"  # The causal models' fence.
FENCE_CELL = Address("$fence")  # What it updates.
BRANCH = "branch"  # On the value just read, for the control dependency.


class Recipe(NamedTuple):
    """The fences before an access, the tags of its read and of its write, and the fences after it."""

    before: tuple[str, ...] = ()
    read: tuple[str, ...] = ()
    write: tuple[str, ...] = ()
    after: tuple[str, ...] = ()
    between: tuple[str, ...] = ()  # Fences before it, if a seq_cst access or an acquire may have come first.


Recipes: TypeAlias = dict[str | None, Recipe]  # By memory order, or None for a bare access. Most need none.


class Scheme(NamedTuple):
    name: str
    fences: dict[str, tuple[str, ...]]  # From a fence's kind or memory order to the fences that implement it.
    loads: Recipes
    stores: Recipes
    updates: Recipes
    update_tags: tuple[str, ...] = ("RMW",)
    paired: bool = False  # Whether an update is two events.
    exclusive: bool = False  # Whether those are a load-linked and a store-conditional.
    # The orders of the updates after which later events depend on the store-conditional's success.
    controlling: tuple[str | None, ...] = ()
    # How the operands of a conditional update's test reach its write, besides as a pick.
    comparison: Literal["branch", "data", None] = None
    fails_alike: bool = True  # Whether an update that fails has begun as one that succeeds, fences and all.
    implied: frozenset[str] = frozenset()  # Fences that the axioms need not name to give them their meaning.
    hardware: bool = False  # It sees compiled code: operands are ordered, and a branch has no end.
    fails_as_load: bool = False  # An update that fails has the fences of a load.

    @property
    def failures(self) -> Recipes:
        return self.loads if self.fails_as_load else self.updates


_NOTHING = Recipe()


def fences(
    full: str, acquire: str = "", release: str = "", both: str = "", **own: str
) -> dict[str, tuple[str, ...]]:
    """The tag of the fence for each order, if it needs one, and for each of the architecture's own kinds."""
    kinds = {
        "FULL": full,
        "SC": full,
        "RLX": "",
        "CON": acquire,
        "ACQ": acquire,
        "REL": release,
        "ACQ_REL": both,
    }
    return {kind: (fence,) if fence else () for kind, fence in (kinds | own).items()}


def by_order(acquire: Recipe = _NOTHING, release: Recipe = _NOTHING, **exact: Recipe) -> Recipes:
    """Orders that both acquire and release get both recipes, unless `exact` has one for them."""
    table: Recipes = {}
    for order in ORDERS.values():
        parts = [acquire if order in ACQUIRING else _NOTHING, release if order in RELEASING else _NOTHING]
        table[order] = exact.get(order, combined(parts))
    return table


def combined(recipes: list[Recipe]) -> Recipe:
    return Recipe(*(tuple(dict.fromkeys(sum(field, ()))) for field in zip(*recipes, strict=True)))

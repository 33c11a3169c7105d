"""`weaken`, and the orders that `fence` raises, against trying the orders one by one."""

import re

import pytest

import axiomatic
from helpers.ordered import CHOICES, includes, random_shape
from helpers.sampling import give_up, random_cases

MODELS = ("rc11", "rc11", "rc11", "tso", "pso", "power", "aarch64", "riscv", "ra")
SIZES = {"litmus": 14, "ax": 8, "c": 5}


def is_safe(shape, orders, *models):
    verdicts = {axiomatic.check(shape.program(orders), model, explain=False).verdict for model in models}
    return "reachable" not in verdicts and (verdicts == {"unreachable"} or give_up())


def changed(shape, orders, changes):
    source, result = shape.program(orders).source, list(orders)
    tokens = re.finditer(r"(memory_order_)?(relaxed|seq_cst)", source.text)
    places = [source.span(token.start())[1:3] for token in tokens]
    for change in changes:
        result[places.index(change[1:3])] = "relaxed" if change.after == "dropped" else change.after
    return result


def size(orders):
    return sum(order == "seq_cst" for order in orders), sum(order != "relaxed" for order in orders)


@pytest.mark.parametrize("language", SIZES)
def test_the_result_is_safe_and_no_weaker_one_is(language):
    @random_cases(SIZES[language], decided=0.6)
    def each(random):
        models = random.sample(MODELS, random.choice((1, 1, 2)))
        shape = random_shape(random, language, models[0]) or give_up()
        source = ["seq_cst"] * len(shape.roles)
        found = axiomatic.weaken(shape.program(source), models)
        if found.verdict not in ("weakened", "minimal") or not found.is_minimal:
            return False
        orders = changed(shape, source, found.changes)
        assert shape.is_valid(orders) and found.remaining == size(orders)[1]
        for model in models:
            assert (
                axiomatic.check(axiomatic.parse(found.text, f"t.{language}"), model).verdict == "unreachable"
            )
        for n, role in enumerate(shape.roles):
            for weaker in (
                order for order in CHOICES[role] if order != orders[n] and includes(orders[n], order)
            ):
                variant = [*orders[:n], weaker, *orders[n + 1 :]]
                assert not (shape.is_valid(variant) and is_safe(shape, variant, *models))
        return True

    each()


@random_cases(12, decided=0.6)
def test_no_safe_choice_has_fewer_strong_orders(random):
    model = random.choice(MODELS)
    shape = random_shape(random, "litmus", model, threads=(2,), fences=0.2) or give_up()
    source = ["seq_cst"] * len(shape.roles)
    best = size(changed(shape, source, axiomatic.weaken(shape.program(source), model).changes))
    smaller = [orders for orders in shape.assignments() if size(orders) < best]
    assert not any(is_safe(shape, orders, model) for orders in random.sample(smaller, min(len(smaller), 60)))


@random_cases(12, decided=0.6)
def test_no_cheaper_orders_repair_it(random):
    model, language = random.choice(MODELS[:-1]), random.choice(("litmus", "litmus", "ax"))
    shape = random_shape(random, language, model, threads=(2,), fences=0.2) or give_up()
    source = ["relaxed"] * len(shape.roles)
    repair = axiomatic.fence(shape.program(source), model, aim="safety")
    assert axiomatic.check(axiomatic.parse(repair.text, f"t.{language}"), model).verdict == "unreachable"
    assert repair.cost <= axiomatic.fence(shape.program(source), model, aim="safety", strengthen=False).cost
    cheaper = [orders for orders in shape.assignments() if sum(size(orders)) < repair.cost]
    assert not any(is_safe(shape, orders, model) for orders in random.sample(cheaper, min(len(cheaper), 60)))

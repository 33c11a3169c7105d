"""Random cycles of accesses, whose memory orders are left open, in each language that has orders."""

import re
from itertools import product
from typing import NamedTuple

import axiomatic

CHOICES = {
    "load": ("relaxed", "acquire", "seq_cst"),
    "store": ("relaxed", "release", "seq_cst"),
    "update": ("relaxed", "acquire", "release", "acq_rel", "seq_cst"),
}
CHOICES |= {"failure": CHOICES["load"], "fence": CHOICES["update"]}
_POWERS = {"relaxed": "", "acquire": "a", "release": "r", "acq_rel": "ar", "seq_cst": "ars"}
_C = {
    "load": "{r} = atomic_load_explicit({x}, memory_order_%s);",
    "store": "atomic_store_explicit({x}, {v}, memory_order_%s);",
    "update": "{r} = atomic_exchange_explicit({x}, {v}, memory_order_%s);",
    "cas": "{r} = 1; atomic_compare_exchange_strong_explicit({x}, &{r}, {v},"
    " memory_order_%s, memory_order_%s);",
    "fence": "atomic_thread_fence(memory_order_%s);",
}
_AX = {
    "load": "{r} = load({x}, %s);",
    "store": "store({x}, {v}, %s);",
    "update": "{r} = xchg({x}, {v}, %s);",
    "fence": "fence(%s);",
}


def includes(stronger, weaker):
    return set(_POWERS[stronger]) >= set(_POWERS[weaker])


class Shape(NamedTuple):
    language: str  # The suffix of its file.
    threads: list  # Of statements: a kind, a cell, a value and a register.
    outcome: dict  # The value of each register, by its name. This is what must not happen.

    @property
    def roles(self):
        kinds = (kind for thread in self.threads for kind, *_ in thread)
        return [role for kind in kinds for role in (("update", "failure") if kind == "cas" else (kind,))]

    def is_valid(self, orders):
        return all(
            includes(orders[n - 1], orders[n]) for n, role in enumerate(self.roles) if role == "failure"
        )

    def assignments(self):
        return filter(self.is_valid, product(*(CHOICES[role] for role in self.roles)))

    def text(self, orders):
        forms, address = (_AX, "") if self.language == "ax" else (_C, "&" if self.language == "c" else "")
        bodies = [
            "".join(f"  {forms[kind].format(x=address + x, v=v, r=r)}\n" for kind, x, v, r in thread)
            for thread in self.threads
        ]
        registers = [[r for *_, r in thread if r] for thread in self.threads]
        return getattr(self, f"_{self.language}")(bodies, registers) % tuple(orders)

    def program(self, orders):
        return axiomatic.parse(self.text(orders), f"t.{self.language}")

    def _terms(self, registers, form):
        return [form.format(n, r, self.outcome.get(r, 0)) for n, own in enumerate(registers) for r in own]

    def _litmus(self, bodies, registers):
        threads = (
            f"P{n}(atomic_int *x, atomic_int *y, atomic_int *z) {{\n{_declared('int', own)}{body}}}\n"
            for n, (body, own) in enumerate(zip(bodies, registers, strict=True))
        )
        condition = " /\\ ".join(self._terms(registers, "{}:{}={}"))
        return f"C t\n{{}}\n{''.join(threads)}exists ({condition})\n"

    def _ax(self, bodies, registers):
        threads = (
            f"thread P{n} {{\n{_declared('local', own)}{body}}}\n"
            for n, (body, own) in enumerate(zip(bodies, registers, strict=True))
        )
        condition = " && ".join(self._terms(registers, "P{}.{} == {}"))
        return f"shared x, y, z;\n{''.join(threads)}exists ({condition});\n"

    def _c(self, bodies, registers):
        head = "#include <assert.h>\n#include <pthread.h>\n#include <stdatomic.h>\natomic_int x, y, z;\n"
        head += _declared("int", [f"last_{r}" for own in registers for r in own])
        threads = (
            f"void *p{n}(void *_) {{\n{_declared('int', own)}{body}{''.join(f'last_{r} = {r};' for r in own)}"
            "return 0;\n}\n"
            for n, (body, own) in enumerate(zip(bodies, registers, strict=True))
        )
        main = [f"pthread_t t{n}; pthread_create(&t{n}, 0, p{n}, 0);" for n in range(len(bodies))]
        main += [f"pthread_join(t{n}, 0);" for n in range(len(bodies))]
        main.append(f"assert(!({' && '.join(self._terms(registers, 'last_{1} == {2}'))}));")
        return f"{head}{''.join(threads)}int main(void) {{ {' '.join(main)} }}\n"


def _declared(kind, names):
    return "".join(f"  {kind} {name};\n" for name in names)


def random_shape(random, language, model, threads=(2, 2, 3), fences=0.3):
    """Its outcome needs some order under the model. None if no try gave such a one."""
    for _ in range(20):
        shape = Shape("litmus", _cycle(random, random.choice(threads), fences, language != "ax"), {})
        if not any(r for thread in shape.threads for *_, r in thread):
            continue
        weak, strong = (_outcomes(shape, order, model) for order in ("relaxed", "seq_cst"))
        if weak - strong:
            return shape._replace(language=language, outcome=dict(random.choice(sorted(weak - strong))))
    return None


def _cycle(random, count, fences, has_cas):
    threads = []
    for n in range(count):
        thread = []
        for place, cell in enumerate(("xyz"[n], "xyz"[(n + 1) % count])):
            kind = random.choice(["load", "store"] * 3 + ["update", "cas" if has_cas else "update"])
            thread += [("fence", "", 0, "")] if place and random.random() < fences else []
            thread.append((kind, cell, place + 1, "" if kind == "store" else f"r{n}{place}"))
        threads.append(thread)
    return threads


def _outcomes(shape, order, model):
    states = axiomatic.run(shape.program([order] * len(shape.roles)), model).states
    return {
        tuple((name, int(value)) for name, value in re.findall(r"(r\d+)=(\d+)", state)) for state in states
    }

"""Random programs that are mostly synchronisation, and random models without a cycle in po | rf."""

from random import Random

import axiomatic
from axiomatic.program import ops
from axiomatic.program.expressions import apply

_ORDERS = {
    "load": ("relaxed", "relaxed", "acquire", "acquire", "sc", "sc", "nonatomic"),
    "store": ("relaxed", "relaxed", "release", "release", "sc", "sc", "nonatomic"),
    "update": ("relaxed", "relaxed", "acquire", "release", "acq_rel", "sc"),
    "fence": ("acquire", "release", "acq_rel", "seq_cst", "seq_cst"),
}


class _Writer:
    """`d` is data: all its accesses are plain. Those of the other cells seldom are."""

    def __init__(self, random: Random, orders: bool) -> None:
        self.random, self.orders, self.pick = random, orders, random.choice
        self.cells = self.pick(("x", "xy", "xy", "xy", "xyz"))
        self.only = self.pick((None, None, None, "sc", "relaxed"))
        self.plain, self.asserts = random.random() < 0.3, random.random() < 0.5

    def cell(self) -> str:
        if self.random.random() < 0.07:
            return self.pick(("v[a & 1]", "v[a & 1]", "v[0]", "v[1]", "v[a]"))
        return self.pick(self.cells)

    def order(self, kind: str) -> str:
        order = self.only if self.only and self.random.random() < 0.8 else self.pick(_ORDERS[kind])
        return f", {order}" if self.orders and (self.plain or order != "nonatomic") else ""

    def value(self) -> str:
        return self.pick(("0", "1", "1", "1", "2", "2", "a", "1 - (b & 1)"))

    def load(self, cell: str | None = None) -> str:
        return f"load({cell or self.cell()}{self.order('load')})"

    def store(self, cell: str | None = None, value: str | None = None) -> str:
        return f"store({cell or self.cell()}, {value or self.value()}{self.order('store')});"

    def update(self, name: str, cell: str, *operands: object) -> str:
        return f"{name}({cell}, {', '.join(map(str, operands))}{self.order('update')})"

    def data(self) -> str:
        plain = ", nonatomic" * self.orders
        return self.pick((f"store(d, {self.pick('12')}{plain});", f"b = load(d{plain});"))

    def fence(self) -> str:
        return f"fence({self.pick(_ORDERS['fence']) * self.orders});"

    def test(self) -> str:
        return f"{self.pick('aab')} {self.pick(('==', '!='))} {self.pick('0112')}"

    def statement(self) -> str:
        r, cell = self.pick("aab"), self.cell()
        options = {
            f"{r} = {self.load()};": 5,
            self.store(): 5,
            f"{r} = {self.update(self.pick(('faa', 'xchg')), cell, self.pick('012'))};": 1.5,
            f"{r} = {self.update('cas', cell, self.pick('001'), self.pick('012'))};": 1.5,
            self.fence(): 1.5,
            self.data(): 1,
            f"if ({self.test()}) {self.pick((self.store(), self.data(), f'b = {self.load()};'))}": 2,
            f"{r} = any(0, 1);": 0.3,
            f"assume({self.test()});": 0.3,
            f"assert(a != {self.pick('112')} || b != {self.pick('0012')});": 1.5 * self.asserts,
        }
        return self.random.choices(list(options), list(options.values()))[0]

    def loop(self) -> str:
        cell, n, also = self.cell(), self.pick("0011"), self.pick(("", "", self.statement()))
        other, release = self.cell(), self.store(cell, "0")
        return self.pick(
            (
                f"while ({self.load()} {self.pick(('==', '!='))} {n}) {{ {also} }}",
                f"do {{ a = {self.load()}; {also} }} while ({self.test()});",
                f"do {{ a = {self.load(cell)}; b = {self.load()}; }} while (a != {self.load(cell)});",
                f"while ({self.load()} == {n} && {self.load()} == {self.pick('01')}) {{}}",
                f"do {{ a = {self.load(cell)}; {also} }} while (!{self.update('cas', cell, 'a', 'a + 1')});",
                f"while (!{self.update('cas', cell, 0, 1)}) {{ {also} }} {self.data()} {release}",
                f"while ({self.update('xchg', cell, 1)}) {{ {also} }} {self.data()} {release}",
                f"while ({self.update('xchg', cell, 1)}) await(!{self.load(cell)}); {also} {release}",
                f"while ({self.update('faa', cell, 0)} == {n}) {{ {also} }}",
                f"while ({self.load(cell)} == {n}) {{ {self.store(other, self.pick('012'))} {also} }}",
                f"do {{ a = {self.load(cell)}; {self.store(other, 'a')} }}"
                f" while (!{self.update('cas', cell, 'a', 'a + 1')});",
                f"do {{ {self.store(other, '1')} {also} }} while ({self.load(cell)} == {n});",
            )
        )


def program_text(random: Random, orders: bool, loops: bool, length: int = 8) -> str:
    """Without a property. Each thread has the locals a and b, and the label `here`."""
    writer, text = _Writer(random, orders), "shared x, y, z, d, v[2];\n"
    copies = random.choice(((1, 1), (1, 1), (1, 1), (1, 1, 1), (1, 1, 1), (2,), (2, 1), (3,), (1, 1, 1, 1)))
    for name, count in zip("PQRS", copies, strict=False):
        most = max(1, (length - 2 * loops) // sum(copies))
        body = [writer.statement() for _ in range(random.randint((most + 1) // 2, most))]
        if loops and (name == "P" or random.random() < 0.4):
            body.insert(random.randint(0, len(body)), writer.loop())
        n = random.randrange(len(body))
        body[n] = f"here: {body[n]}"
        text += f"thread {name}(i in 0..{count - 1}) {{\nlocal a, b;\n" + "\n".join(body) + "\n}\n"
    return text


def with_weak_updates(program: axiomatic.Program) -> axiomatic.Program:
    """Each conditional update may fail for no reason, which .ax cannot say. Its thread is not told."""

    def weakened(code):
        for op in code.ops:
            if isinstance(op, ops.Update) and op.condition != 1:
                yield ops.Choose(ops.MAY_SUCCEED, 0, 1)
                op = op._replace(condition=apply("&&", ops.MAY_SUCCEED, op.condition))
            yield op

    return program.with_code(weakened)


_CAUSAL = (
    "po", "po", "rf", "rfe", "rfi", "po-loc", "(po \\ loc)", "hb", "([R]; po)", "(po; [W])", "([W]; po; [W])",
    "(po; [F]; po)", "(hb & loc)", "(hb & ext)", "rmw", "(po \\ (W * R))", "(po \\ ([W]; po; [R]))",
    "(po & (R * M | W * W))", "(po & ~(W * R))", "(rf \\ rfi)", "(rf \\ ext)",
)  # fmt: skip
_LATER = ("co", "fr", "coe", "fre", "coi", "fri", "(rf^-1; co)", "(co | fr)", "(fr \\ int)")
_ODD = ("rf^-1", "po^-1", "co^-1", "loc", "ext", "[domain(rf)]", "[IW]", "(W * R)", "(po \\ (po; po))")
_USUAL = (
    "acyclic po-loc | rf | co | fr",
    "empty rmw & (fre; coe)",
    "empty (rmw | [R & W]) & (fr; co)",
    "irreflexive [W]; (hb & loc); [W]; hb; rf^-1",
    "irreflexive co; hb; rf^-1",
    "empty ([R & W]; rf^-1; rf; [R & W]) \\ id",
)


def _relation(random: Random, depth: int) -> str:
    if not depth or random.random() < 0.2:
        return random.choice(random.choices((_CAUSAL, _LATER, _ODD, ("[R]", "[W]")), (10, 7, 0.5, 1))[0])
    a, b = _relation(random, depth - 1), _relation(random, depth - 1)
    forms = (f"({a} | {b})", f"({a}; {b})", f"({a}+)", f"({a}; {b}?)", f"({a} & loc)", f"({a} & ext)")
    return random.choices((*forms, f"({a} & {b})", f"({a} \\ {b})"), (8, 6, 1, 1, 0.5, 0.5, 0.2, 0.2))[0]


def _without_coherence_order(random: Random) -> list[str]:
    over, back = (random.choice((*_CAUSAL, *["hb"] * 10)) for _ in range(2))
    axioms = (
        f"irreflexive ([W]; ({over} & loc); [W] | [IW]; loc; [W \\ IW]); {back}; rf^-1",
        "let U = (R & W) | domain(rmw) empty ([U]; rf^-1; rf; [U]) \\ id",
    )
    return [axiom for axiom in axioms if random.random() < 0.8]


def model_text(random: Random) -> str:
    lines = ["let hb = (po | rf)+", "acyclic po | rf", "empty F & W"]
    if random.random() < 0.2:
        return "\n".join([*lines, *_without_coherence_order(random)])
    lines.insert(0, 'include "cos.cat"')
    lines += [axiom for n, axiom in enumerate(_USUAL) if random.random() < (0.6, 0.3, 0.5, 0.1, 0.1, 0.1)[n]]
    for _ in range(random.randint(0, 2)):
        test = random.choice(("acyclic", "acyclic", "irreflexive"))
        lines.append(f"{test} {_relation(random, random.randint(1, 3))}")
    return "\n".join(lines)

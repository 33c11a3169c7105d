"""Random programs that use the whole of .ax, and random assembly with jumps and exclusives."""

from collections.abc import Callable
from random import Random

_ORDERS = {
    "load": ("acquire", "relaxed", "sc"),
    "store": ("release", "relaxed", "sc"),
    "update": ("acquire", "release", "acq_rel", "relaxed", "sc"),
}
_ARITHMETIC = ("+", "+", "+", "-", "*", "&", "|", "^", "<<", ">>")
_COMPARISONS = ("==", "==", "!=", "<", "<=", ">")


class _Writer:
    """`accesses` counts down, so that programs are intricate and yet small enough to list."""

    def __init__(self, random: Random, accesses: int, loops: bool, faults: bool) -> None:
        self.random, self.accesses, self.loops, self.faults = random, accesses, loops, faults
        self.calls, self.nesting = True, 0

    def one_of(self, *options: tuple[float, Callable[[], str]]) -> str:
        weights, makers = zip(*options, strict=True)
        return self.random.choices(makers, weights)[0]()

    def local(self) -> str:
        return self.random.choice("aab")

    def number(self) -> str:
        return str(self.random.choice((0, 1, 1, 1, 2, 2, 3, -1)))

    def index(self) -> str:
        index = self.expression(1)
        return index if self.faults and self.random.random() < 0.3 else f"({index}) & 1"

    def cell(self) -> str:
        self.accesses -= 1 + self.nesting
        return self.one_of(
            (6, lambda: "x"),
            (5, lambda: "y"),
            (1, lambda: f"v[{self.random.randrange(2)}]"),
            (1.5, lambda: f"v[{self.index()}]"),
            (1, lambda: "*p"),
        )

    def access(self, name: str, kind: str, *operands: str) -> str:
        order = [self.random.choice(_ORDERS[kind])] if self.random.random() < 0.4 else []
        return f"{name}({', '.join([self.cell(), *operands, *order])})"

    def update(self) -> str:
        name = self.random.choice(("cas", "faa", "xchg"))
        return self.access(name, "update", *(self.expression(0) for _ in range(1 + (name == "cas"))))

    def expression(self, depth: int) -> str:
        shared, inner = self.accesses > 0, lambda: self.expression(depth - 1)
        choose = self.random.choice
        return self.one_of(
            (2, self.number),
            (3, self.local),
            (3 * shared, lambda: self.access("load", "load")),
            (0.7 * shared * depth, self.update),
            (0.4, lambda: f"any(0, {choose('1125')})"),
            (2 * depth, lambda: f"({inner()} {choose(_ARITHMETIC)} {inner()})"),
            (0.4 * depth, lambda: f"({inner()} {choose('/%')} {inner() if self.faults else choose('23')})"),
            (1 * depth, lambda: f"({inner()} {choose(_COMPARISONS)} {inner()})"),
            (1.5 * depth, lambda: f"({inner()} {choose(('&&', '||'))} {inner()})"),
            (0.7 * depth, lambda: f"({inner()} ? {inner()} : {inner()})"),
            (0.4 * depth, lambda: f"{choose('!!-~')}({inner()})"),
            (0.3 * depth * shared * self.calls, lambda: f"f({inner()}, {self.cell()})"),
        )

    def test(self) -> str:
        return self.one_of(
            (1, lambda: f"{self.update()} == {self.number()}" if self.accesses > 0 else self.local()),
            (2, lambda: f"{self.expression(1)} {self.random.choice(_COMPARISONS)} {self.number()}"),
            (1, lambda: self.expression(2)),
        )

    def loop(self, depth: int) -> str:
        self.nesting += 1
        loop = self.one_of(
            (2, lambda: f"await({self.test()});"),
            (2, lambda: f"while ({self.test()}) {self.block(depth)}"),
            (2, lambda: f"do {self.block(depth)} while ({self.test()});"),
            (1, lambda: f"while (true) {self.block(depth)}"),
            (2, lambda: f"for (n{self.nesting} in 0..{self.random.choice('112a')}) {self.block(depth)}"),
        )
        self.nesting -= 1
        return loop

    def statement(self, depth: int) -> str:
        shared, choose = self.accesses > 0, self.random.choice
        return self.one_of(
            (4 * shared, lambda: self.access("store", "store", self.expression(choose((0, 0, 1, 2)))) + ";"),
            (3 * shared, lambda: f"{self.local()} = {self.access('load', 'load')};"),
            (3, lambda: f"{self.local()} = {self.expression(choose((0, 1, 2)))};"),
            (1 * shared, lambda: f"{self.local()} = {self.update()};"),
            (1.5 * shared, lambda: f"{self.cell()} {choose('++-*')}= {self.expression(0)};"),
            (0.5 * shared, lambda: f"p = &{choose(('x', 'y', f'v[{self.index()}]'))};"),
            (0.4, lambda: "fence();"),
            (0.6, lambda: f"assume({self.test()});"),
            (0.15, lambda: f"assert({self.test()});"),
            (0.2, lambda: f"if ({self.test()}) return{'' if self.calls else ' ' + self.expression(1)};"),
            (2 * bool(self.nesting), lambda: f"if ({self.test()}) {choose(('break', 'continue'))};"),
            (1 * depth, lambda: f"if ({self.test()}) {self.block(depth - 1)}"),
            (1 * depth, lambda: f"if ({self.test()}) {self.block(depth - 1)} else {self.block(depth - 1)}"),
            (2 * depth * self.loops, lambda: self.loop(depth - 1)),
        )

    def block(self, depth: int) -> str:
        return "{\n" + "".join(f"{self.statement(depth)}\n" for _ in range(self.random.randint(1, 2))) + "}"

    def body(self) -> str:
        """Statements, one of which has the label `here`."""
        lines = []
        while self.accesses > 0:
            lines += self.statement(2).split("\n")
        n = self.random.choice([n for n, line in enumerate(lines) if not line.startswith("}")])
        lines[n] = f"here: {lines[n]}"
        return "\n".join(lines)


def ax_program(random: Random) -> tuple[str, list[str]]:
    """A program with no property, and the names of its threads."""
    loops, faults = random.random() < 0.5, random.random() < 0.1
    function = _Writer(random, 1, loops=False, faults=faults)
    function.calls = False
    text = f"shared x, y = {random.choice('001')}, v[2] = {{0, 1}}, p = &{random.choice('xy')};\n"
    text += f"fn f(n, &c) {{\nlocal a = n, b;\n{function.statement(1)}\n"
    text += "if (c == a) return b;\nreturn a + 1;\n}\n"
    copies = random.choice(((1, 1), (1, 1), (1, 1), (1, 1, 1), (2,), (2, 1), (3,)))
    names, circular = [], copies == (1, 1) and random.random() < 0.4
    for template, count, (first, last) in zip("PQR", copies, ("xy", "yx", "xx"), strict=False):
        writer = _Writer(random, 1 if circular else random.randint(2, 12 - 3 * sum(copies)), loops, faults)
        body = writer.body()
        if circular:  # Under a weak model, a value may then depend on itself.
            writer.accesses = 1
            body = f"a = {first};\n{body}\n{last} = {writer.expression(random.randrange(3))};"
        text += f"thread {template}(i in 0..{count - 1}) {{\nlocal a, b;\n{body}\n}}\n"
        names += [f"{template}{n}" for n in range(count)]
    return text, names


def riscv_program(random: Random) -> str:
    """A test with no condition. Its threads compute in x5 and x6, and have x and y in x8 and x9."""

    def instruction() -> str:
        r, s, t = (random.choice(("x5", "x5", "x6")) for _ in range(3))
        cell, label = random.choice(("0(x8)", "0(x8)", "0(x9)")), f"L{random.randrange(3)}"
        return random.choice(
            [
                *(f"lw {r},{cell}", f"sw {random.choice((s, 'x7'))},{cell}", f"lr.w {r},{cell}") * 2,
                *(f"sc.w {r},{random.choice((s, 'x7'))},{cell}", f"beq {r},x0,{label}") * 2,
                *(f"bne {r},{random.choice(('x0', s))},{label}", f"amoswap.w {r},x7,{cell}", "fence rw,rw"),
                *(f"xor {r},{s},{t}", f"li {r},{random.randrange(2)}", f"andi {r},{s},1"),
            ]
        )

    columns = [[instruction() for _ in range(6)] for _ in range(2)]
    for column in columns:
        for n in range(3):
            column.insert(random.randint(0, len(column)), f"L{n}:")
    start = " ".join(f"{n}:x7={n + 1}; {n}:x8=x; {n}:x9=y;" for n in range(2))
    rows = "".join(f"{left} | {right} ;\n" for left, right in zip(*columns, strict=True))
    return f"RISCV random\n{{ {start} }}\nP0 | P1 ;\n{rows}"

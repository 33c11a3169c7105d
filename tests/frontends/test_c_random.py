"""Random single-threaded C gives the values that gcc's code gives."""

import platform
import random
import shutil
import subprocess

import pytest

from axiomatic.frontends.litmus.reader import parse
from axiomatic.support.errors import Source
from helpers.sequential import outcomes

TYPES = [
    *["char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long", "unsigned long long"],
    *["bool", "size_t", "ptrdiff_t", "intptr_t", "uintmax_t", "int_least16_t", "uint32_t", "int8_t"],
    *[f"{sign}int_fast{bits}_t" for sign in ("", "u") for bits in (8, 16, 32)],
]
NUMBERS = [
    0,
    1,
    2,
    3,
    "0177",
    255,
    256,
    "0x8000",
    "65535u",
    2**31 - 1,
    2**31,
    "0x80000000",
    "0xffffffffL",
    "-1UL",
]
OPERATORS = ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
NAMES = "abc"


class Writer:
    """Writes only what C defines, given -fwrapv."""

    def __init__(self, seed):
        self.pick = random.Random(seed).choice

    def place(self, names):
        return self.pick([*names, "*x", f"t[{self.pick(names)} & 1]", f"({self.pick(names)} & 1)[t]"])

    def expression(self, names, depth=2):
        if not depth:
            return self.pick([self.pick(NUMBERS), self.place(names)])
        a, b, c = (self.expression(names, self.pick(range(depth))) for _ in range(3))
        return self.pick(
            [
                f"{a} {self.pick(OPERATORS)} {b}",
                f"({a} {self.pick(OPERATORS)} {b})",
                f"({a}) {self.pick('/%')} ((({b}) & 6) - 9)",
                f"(({a}) {self.pick(['<<', '>>'])} (({b}) & 31))",
                f"{self.pick('-~!+')}({a})",
                f"({self.pick(TYPES)}){a}",
                f"({a} ? {b} : {c})",
            ]
        )

    def declaration(self, name, others):
        return f"{self.pick(TYPES)} {name} = {self.expression(others)};"

    def statement(self, depth):
        place, value, name = self.place(NAMES), self.expression(NAMES), self.pick(NAMES)
        forms = [
            f"{place} {self.pick(['', '+', '-', '*', '&', '|', '^'])}= {value};",
            f"{place} {self.pick(['<<', '>>', '/', '%'])}= (({value}) & 15) + 1;",
            f"r = r * 31 + ({place}){self.pick(['++', '--'])};",
            f"r = r * 31 + ({value});",
        ]
        if depth:
            leave = self.pick(["break", "continue"])
            one, two = (f"{self.statement(depth - 1)} {self.statement(depth - 1)}" for _ in range(2))
            forms += [
                f"{{ {one} {self.declaration(name, NAMES.replace(name, ''))} {two} r += {name}; }}",
                f"if ({value}) {{ {one} }} else {{ {two} }}",
                f"for (int i = 0; i < 2; i++) {{ {one} if ({value}) {leave}; {two} }}",
                f"switch (({value}) % 3) {{ case -1: {one} default: r++; break; case 1: {two} }}",
            ] * 2
        return self.pick(forms)

    def function(self):
        start = [f"{self.pick(TYPES)} {name} = {self.pick(NUMBERS)};" for name in NAMES]
        start += [f"{self.pick(TYPES)} t[2] = {{{self.pick(NUMBERS)}}};", "long r = 0;"]
        end = [f"r = r * 31 + {place};" for place in (*NAMES, "*x", "t[0]", "t[1]")]
        return self.pick(TYPES), " ".join([*start, self.statement(2), self.statement(1), *end])


@pytest.mark.skipif(
    not shutil.which("gcc") or (platform.machine(), platform.libc_ver()[0]) != ("x86_64", "glibc"),
    reason="needs gcc for x86-64 with glibc",
)
def test_values_are_those_of_gcc(tmp_path):
    functions = [Writer(seed).function() for seed in range(150)]
    lines = [f"#include <{name}.h>" for name in ("stdbool", "stddef", "stdint", "stdio")]
    lines += [f"long f{n}({type} *x) {{ {body} return r; }}" for n, (type, body) in enumerate(functions)]
    calls = [f'printf("%ld\\n", f{n}(&({type}){{-3}}));' for n, (type, _) in enumerate(functions)]
    (tmp_path / "all.c").write_text("\n".join([*lines, "int main(void) {", *calls, "}"]))
    subprocess.run(["gcc", "-w", "-fwrapv", "-o", "all", "all.c"], cwd=tmp_path, check=True)
    printed = subprocess.run([tmp_path / "all"], capture_output=True, check=True).stdout.split()
    for (type, body), expected in zip(functions, printed, strict=True):
        program = parse(Source("random.litmus", f"C random\n{{ x=-3; }}\nP0({type} *x) {{ {body} }}"))
        (outcome,) = outcomes(program.threads[0], program.variables)
        assert (outcome.failure, outcome.registers["r"]) == (None, int(expected)), f"{type} *x: {body}"

"""Random rings of threads, each of which reads what the one before it writes. Each is both .ax and C."""

from random import Random

_ORDERS = {
    "load": ("relaxed",) * 5 + ("acquire",),
    "store": ("relaxed",) * 5 + ("release",),
    "update": ("relaxed",) * 5 + ("acquire", "release", "acq_rel"),
}
_STRONGER = ("relaxed", "acq_rel", "acq_rel", "seq_cst", "nonatomic")
_FENCES = {
    "aarch64": ("acquire", "release"),
    "power": ("lwsync", "isync"),
    "riscv": ("acquire", "release"),
    "arm": ("acquire", "release"),
    "aarch32": ("acquire", "release"),
    "kernel": ("wmb", "rmb"),
}
_C = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#define load(x, o) atomic_load_explicit(&x, memory_order_##o)
#define store(x, v, o) atomic_store_explicit(&x, v, memory_order_##o)
#define faa(x, v, o) atomic_fetch_add_explicit(&x, v, memory_order_##o)
#define xchg(x, v, o) atomic_exchange_explicit(&x, v, memory_order_##o)
#define fence() atomic_thread_fence(memory_order_seq_cst)
atomic_int x, y, z, v[2];
"""


class Ring:
    """`plain` gives .ax some non-atomic accesses and compare-and-swaps, and leaves it without C."""

    def __init__(self, random: Random, loops: bool = False, plain: bool = False) -> None:
        self.random, self.loops, self.plain = random, loops, plain
        cells = "xyz"[: random.choice((2, 2, 2, 3))]
        self.bodies = [self._body(cells[n - 1], cell) for n, cell in enumerate(cells)]
        atoms = [f"P{n}.a == {random.choice('1111120')}" for n in range(len(cells))]
        others = [*(f"P{n}.b" for n in range(len(cells))), *cells]
        atoms += [f"{name} == {random.choice('012')}" for name in random.sample(others, random.randint(0, 3))]
        self.condition = " && ".join(atoms)

    def _order(self, kind: str) -> str:
        is_plain = self.plain and kind != "update" and self.random.random() < 0.05
        return "nonatomic" if is_plain else self.random.choice(_ORDERS[kind])

    def _value(self) -> str:
        return self.random.choice(("1", "1", "1", "1", "2", "a", "b", "a - a + 1", "b + 1"))

    def _update(self, cell: str) -> str:
        name = self.random.choice(("faa", "xchg", *["cas"] * self.plain))
        expected = f"{self.random.choice('01a')}, " * (name == "cas")
        return f"{name}({cell}, {expected}{self._value()}, {self._order('update')})"

    def _read(self, cell: str) -> str:
        return self._update(cell) if self.random.random() < 0.2 else f"load({cell}, {self._order('load')})"

    def _write(self, cell: str) -> str:
        if self.random.random() < 0.2:
            return f"{self._update(cell)};"
        return f"store({cell}, {self._value()}, {self._order('store')});"

    def _middle(self, source: str, sink: str) -> str:
        cell = self.random.choice((source, sink, "z", "v[a & 1]", "v[0]"))
        loops = [
            f"while (load({cell}, {self._order('load')}) == {self.random.choice('012')}) {{}}",
            f"while (xchg({cell}, 1, {self._order('update')}) == 1) {{}}",
            f"while (a != 1) a = load({source}, {self._order('load')});",
            f"while (load(z, relaxed) == 1) a = load({source}, {self._order('load')});",
        ]
        if self.loops and self.random.random() < 0.6:
            return self.random.choice(loops)
        reads, writes = f"b = {self._read(cell)};", self._write(cell)
        branches = (f"if (a) {reads}", f"if (a == 1) {writes}", "if (b) b = 2;")
        return self.random.choice((reads, reads, reads, writes, writes, "fence();", *branches))

    def _body(self, source: str, sink: str) -> str:
        middle = [self._middle(source, sink) for _ in range(self.random.choice((0, 1, 1, 2)))]
        guard = self.random.choice(("",) * 6 + ("if (a == 1) ", "if (b == 0) "))
        before = [self._middle(source, sink)] * (self.random.random() < 0.2)
        return " ".join([*before, f"a = {self._read(source)};", *middle, guard + self._write(sink)])

    def straight(self, model: str) -> str:
        """Threads that are no ring, with fences and orders between their accesses, and no condition."""
        random, text = self.random, "shared x, y, z, v[2];\n"
        for n in range(random.choice((2, 3, 3))):
            steps = []
            for target in "aab"[random.choice((0, 1, 1)) :]:
                cell, order = random.choice(("x", "y", "x", "y", "v[a - a]")), random.choice(_STRONGER)
                steps.append(
                    random.choice(
                        (
                            f"{target} = load({cell}, {order.replace('acq_rel', 'acquire')});",
                            f"store({cell}, {self._value()}, {order.replace('acq_rel', 'release')});",
                            f"{target} = faa({cell}, 1, {order.replace('nonatomic', 'relaxed')});",
                        )
                        * 2
                        + (f"{target} = {cell};", f"{cell} = 1;") * 3
                    )
                )
                steps.append(random.choice(("", "fence();", *(f"fence({kind});" for kind in _FENCES[model]))))
            text += f"thread P{n} {{ local a, b; {' '.join(steps[:-1])} }}\n"
        return text

    def aim_at(self, state: str) -> None:
        """Makes a final state, as `run` shows it, the condition."""
        self.condition = " && ".join(atom.strip().replace("=", " == ") for atom in state.split(";")[:-1])

    def ax(self) -> str:
        threads = (f"thread P{n} {{ local a, b; {body} }}\n" for n, body in enumerate(self.bodies))
        return f"shared x, y, z, v[2];\n{''.join(threads)}exists ({self.condition});\n"

    def c(self) -> str:
        """Its assertion fails where the condition holds."""
        text, numbers = _C, range(len(self.bodies))
        for n, body in enumerate(self.bodies):
            text += f"struct {{ int a, b; }} P{n};\nvoid *t{n}(void *_) {{ int a = 0, b = 0; {body}\n"
            text += f"  P{n}.a = a; P{n}.b = b; return 0; }}\n"
        starts = "".join(f"pthread_create(&t[{n}], 0, t{n}, 0); " for n in numbers)
        joins = "".join(f"pthread_join(t[{n}], 0); " for n in numbers)
        return f"{text}int main(void) {{ pthread_t t[3]; {starts}{joins}assert(!({self.condition})); }}\n"

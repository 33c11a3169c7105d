"""Random programs whose threads can form a cycle, with all that the hardware models order by."""

from random import Random

FENCES = {
    "pso": ["fence(sfence);"],
    "power": ["fence(lwsync);"] * 4 + ["fence(eieio);", "fence(isync);", *["if (r) {} fence(isync);"] * 2],
    "aarch64": ["fence(dmb.ld);", "fence(dmb.st);", "if (r) {} fence(isb);"],
    "riscv": [f"fence({kind});" for kind in ("r.rw", "r.r", "w.w", "rw.w", "w.r", "r.w", "tso")],
    "rc11": ["fence(acq_rel);", "fence(acquire);", "fence(release);"],
}


def _access(random: Random, cell: str, kind: str) -> str:
    r, value = random.choice("rrs"), random.choice("12")
    source = random.choice("rrs")
    place = random.choice([f"{cell}[0]"] * 4 + [f"{cell}[{source} & 0]"])
    order = random.choice(["relaxed", "relaxed", "acquire", "release", "acq_rel", "seq_cst"])
    loads = [f"{r} = {place};"] * 5 + [f"{r} = load({place}, {o});" for o in ("acquire", "seq_cst")]
    stores = [f"{place} = {value};"] * 4 + [f"store({place}, {value}, {o});" for o in ("release", "seq_cst")]
    stores += [f"{place} = {source} % 2 + 1;"] * 3 + [f"if ({source}) {place} = 1;", f"if (!r) {place} = 2;"]
    updates = [f"{r} = xchg({place}, 2, {order});", f"{r} = faa({place}, 1, {order});"]
    updates += [f"{r} = cas({place}, {random.choice('01r')}, {value}, {order});"]
    return random.choice(updates if random.random() < 0.12 else loads if kind == "R" else stores)


def bodies(random: Random, model: str, length: int = 4) -> list[str]:
    """Half of the time each thread begins with a read and ends with a write, as load buffering needs."""
    cells, found = "xyz"[: random.choice([2, 2, 3])], []
    buffering, fences = random.random() < 0.5, random.choice([0.2, 0.5, 0.8])
    for n in range(len(cells) + (random.random() < 0.3)):
        middle = random.choices("xyz", k=random.randint(0, length - 2))
        own = [cells[n % len(cells)], *middle, cells[(n + 1) % len(cells)]]
        kinds = random.choices("RW", k=len(own))
        if buffering:
            kinds[0], kinds[-1] = "RW"
        body = []
        for cell, kind in zip(own, kinds, strict=True):
            if body and random.random() < fences:
                body.append(
                    random.choice(["fence();", "fence();", "if (r) fence();", *FENCES.get(model, ())])
                )
            if body and random.random() < 0.03:
                body.append(random.choice(["assume(r);", "assume(!r);", "if (any(0, 1)) fence();"]))
            body.append(_access(random, cell, kind))
        found.append(" ".join(body))
    return found


def text(threads: list[str]) -> str:
    declared = (f"thread P{n} {{ local r, s; {body} }}\n" for n, body in enumerate(threads))
    return "shared x[1], y[1], z[1];\n" + "".join(declared)


_SETS = ("R", "W", "M", "X", "~X", "R & W", "domain(rmw)", "range(rmw)", "domain(rf)")
_ORDERS = (
    "po", "po", "po-loc", "po \\ loc", "addr", "data", "ctrl", "rmw", "fencerel(SYNC)", "fencerel(LWSYNC)",
    "po \\ (W * R)", "po \\ ([R]; po; [R])", "po-loc \\ (po-loc; [W]; po-loc)",
    "po-loc & (fre; rfe)", "data & ctrl",
)  # fmt: skip
_LINKS = (
    "rf",
    "rfe",
    "rfi",
    "co",
    "coe",
    "fr",
    "fre",
    "fr \\ fri",
    "(rf^-1; co) \\ id",
    "rf^-1; co; [W \\ R]",
)


def _relation(random: Random, depth: int) -> str:
    if depth == 0:
        return f"({random.choice(random.choice([_ORDERS, _LINKS]))})"
    a, b, members = (
        _relation(random, depth - 1),
        _relation(random, random.randrange(depth)),
        random.choice(_SETS),
    )
    forms = (
        [f"{a} | {b}"] * 6 + [f"{a}; {b}"] * 3 + [f"{a}; {b}?", f"{a}*; {b}", f"{a}+", f"[{members}]; {a}"]
    )
    forms += [f"{a}; [{members}]", f"{a} & {random.choice(['int', 'ext', 'loc', 'po', b])}"]
    forms += [
        f"{a} \\ {random.choice(['id', 'int', 'ext', 'loc', b])}",
        f"let rec r = {a} | {b}; r | r; r in r",
    ]
    return f"({random.choice(forms)})"


def model(random: Random) -> str:
    """A coherent model for Power's instructions, which forbids some cycles."""
    lines = ['PPC "Random"', 'include "cos.cat"', "acyclic po-loc | rf | co | fr", "empty rmw & (fre; coe)"]
    lines += ["acyclic fencerel(SYNC | LWSYNC | ISYNC)"]  # A model must name the fences of its programs.
    lines += ["acyclic po | rf"] * (random.random() < 0.7)
    for _ in range(random.randint(1, 2)):
        a, b = _relation(random, 3), _relation(random, 2)
        cycles = [f"acyclic {a} | {b}", f"acyclic {a} | fencerel(SYNC) | rfe | coe | fre"]
        lines.append(
            random.choice(
                [*cycles, f"irreflexive (fr | co); ({a} | po | rf)+; {b}?", f"irreflexive {a}+; {b}"]
            )
        )
    return "\n".join(lines)

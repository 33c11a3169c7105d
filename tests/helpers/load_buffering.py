"""Random programs in which each thread first reads what the one before it writes last.

Between the two stands something that an unrolling may cut the thread short at.
"""

from random import Random


def _middle(random: Random, source: str, plain: bool) -> str:
    seen = random.choice(("load(d, nonatomic)", source) if plain else (source,))
    spins = [
        f"while (go == 0) assert({seen} == 0);",
        f"while (go == 0) {{ s = {seen}; s = 0; }}",
        f"while (go == 0) if ({seen}) {{}}",
        "await(go);",
    ]
    loops = [
        "while (n < 3 && any(0, 1)) n++;",
        "assume(r == 1); while (n < 3 && any(0, 1)) n++;",
        "cas(z, r, 1); if (z == 0) while (n < 3 && any(0, 1)) n++;",
        "while (n < t[r & 1]) n++;",
        "while (n < 3 * (r & 1)) n++;",
    ]
    others = ["assume(r == 1);", "assert(r == 0);", "s = cas(z, r, 1);", "fence();", "{}"]
    racy = ["while (n < 3 && any(0, 1)) n++; if (n == 3) store(d, 1, nonatomic);", "s = load(d, nonatomic);"]
    return random.choice(random.choice([spins, loops, loops, others, *[racy] * 2 * plain]))


def _thread(random: Random, source: str, sink: str, plain: bool) -> str:
    middle = _middle(random, source, plain)
    first = "" if source in middle and random.random() < 0.7 else f"r = {source};"
    lasts = [f"{sink} = 1;"] * 4 + [
        f"{sink} = r & 1;",
        f"cas({sink}, r - 1, 1);",
        f"store({sink}, 1, release);",
    ]
    last = random.choice(lasts)
    if "n++" in middle and random.random() < 0.7:
        last = f"if (n == 3) {last}"
    return f"{first} here: {{}} {middle} {last}"


def _partner(random: Random, source: str, sink: str, plain: bool) -> str:
    copy = random.choice(
        (f"{sink} = {source} & 1;", f"if ({source}) {sink} = 1;", f"r = {source}; {sink} = 1;")
    )
    access = random.choice(("store(d, 1, nonatomic);", "s = load(d, nonatomic);", "")) * plain
    return f"go = 1; {access} {copy}"


def text(bodies: list[str], question: str = "") -> str:
    threads = (
        f"thread P{n} {{ local r, s, n, t[2] = {{0, 3}};\n{body} }}\n" for n, body in enumerate(bodies)
    )
    return f"shared x, y, z, d, go;\n{''.join(threads)}{question}"


def bodies(random: Random, plain: bool = False) -> list[str]:
    """`plain` adds non-atomic accesses."""
    other = _thread if random.random() < 0.25 else _partner
    found = [_thread(random, "x", "y", plain), other(random, "y", "x", plain)]
    return found + found[-1:] * (random.random() < 0.15)


def guarded(random: Random) -> list[str]:
    """Endless threads whose writes stand behind a test of their reads, which may or may not order them."""
    guards = ["assume(r == 1);"] * 3 + ["if (r == 1)", "fence(); assume(r == 1);", "assert(r == 0);"]
    return [
        f"while (any(0, 1)) {{ r = {source}; {random.choice(guards)} {sink} = 1; }}"
        for source, sink in ("xy", "yx")
    ]


def late_race(random: Random) -> list[str]:
    """An endless thread that uses one cell alone, and so is robust. It may race after some trips."""
    order = random.choice(("nonatomic", "nonatomic", "relaxed"))
    late = f"if (n < {random.randint(2, 3)}) n++; else store(d, 1, {order});"
    return [f"while (any(0, 1)) {{ {late} }}", f"r = load(d, {order});"]

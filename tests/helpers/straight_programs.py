"""Random programs of plain accesses to a few cells, as the explorers like them."""

from random import Random

import axiomatic

MODELS = ("sc", "tso", "pso", "sra", "ra", "wra")


def random_statement(random: Random, model: str, cells: str) -> str:
    x, r, v = random.choice(cells), random.choice("ab"), random.choice((1, 1, 2))
    rare = [
        "fence();",
        "fence(sfence);" if model == "pso" else f"{x} = 0;",
        f"{r} = xchg({x}, {v});",
        f"{r} = cas({x}, {random.randint(0, 1)}, {v});",
        f"{x} = {r};",
        f"if ({r} == {v}) {x} = {v};",
        f"if (any(0, 1)) {x} = {v};",
        f"assume({x} != {v});",
    ]
    return random.choice(rare if random.random() < 0.3 else [f"{x} = {v};", f"{r} = {x};"])


def random_threads(random: Random, model: str, loops: bool, length: int = 4) -> list[str]:
    bodies: list[str] = []
    count, cells = random.choice((2, 2, 3)), random.choice(("xy", "xy", "xyz"))
    for _ in range(count):
        lines = [random_statement(random, model, cells) for _ in range(random.randint(2, length + 2 - count))]
        if random.random() < 0.5:
            lines[0], lines[-1] = f"{random.choice(cells)} = 1;", f"a = {random.choice(cells)};"
        if loops and random.random() < 0.7:
            first, last = sorted(random.sample(range(len(lines) + 1), 2))
            test = random.choice(("any(0, 1)", "a == 0", f"{random.choice(cells)} != 1"))
            lines[first:last] = ["do {", *lines[first:last], f"}} while ({test});"]
        lines.insert(random.randrange(len(lines)), "here: {}")
        bodies.append(bodies[0] if bodies and random.random() < 0.15 else "\n".join(lines))
    return bodies


def text_of(bodies: list[str], question: str = "") -> str:
    threads = (f"thread P{i} {{\nlocal a = 0, b = 0;\n{body}\n}}\n" for i, body in enumerate(bodies))
    return f"shared w, x, y, z;\n{''.join(threads)}{question}"


def random_program(random: Random, model: str, loops: bool, final: bool = False) -> str:
    bodies = random_threads(random, model, loops)
    atoms = [f"P{i}.a == {random.choice((0, 0, 1))}" for i in range(len(bodies))]
    atoms += [f"P{random.randrange(2)}.b == {random.randint(0, 2)}" for _ in range(random.randint(0, 1))]
    atoms += [f"{x} == {random.choice((1, 1, 2))}" for x in random.sample("xy", random.randint(0, 2))]
    kind = 1 if final else random.random()
    if kind < 0.15:
        bodies[-1] += f"\nassert(!(a == {random.randint(0, 2)} && b == {random.randint(0, 2)}));"
        return text_of(bodies)
    if kind < 0.4:
        return text_of(bodies, f"never ({' && '.join(random.sample([*atoms, 'P0@here', 'P1@here'], 3))});")
    return text_of(bodies, f"exists ({' && '.join(atoms)});")


def outcomes(bodies: list[str], model: str) -> axiomatic.Outcomes:
    names = ["x", "y", *(f"P{i}.{register}" for i in range(len(bodies)) for register in "ab")]
    question = f"exists ({' && '.join(f'{name} == 0' for name in names)});"
    return axiomatic.run(axiomatic.parse(text_of(bodies, question), "test.ax"), model)


def telling_outcome(random: Random, stronger: str, weaker: str) -> tuple[list[str], str]:
    """Threads without loops, and a final state of theirs that only the weaker model allows."""
    while True:
        bodies = random_threads(random, "sc", loops=False, length=5)
        if states := set(outcomes(bodies, weaker).states) - set(outcomes(bodies, stronger).states):
            return bodies, random.choice(sorted(states))

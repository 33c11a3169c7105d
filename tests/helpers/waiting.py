"""Random threads that keep writing while they wait for each other, so that no size of memory is enough."""

from random import Random


def _statement(random: Random, cells: str, rich: bool) -> str:
    x, y, v, w = random.choice(cells), random.choice(cells), random.randint(0, 2), random.randint(0, 2)
    rare = [
        "fence();",
        f"r = xchg({x}, {v});",
        f"r = cas({x}, {w}, {v});",
        f"if (r == {w}) {x} = {v};",
        f"if (any(0, 1)) {x} = {v};",
        f"if ({x} == {v} && {y} == {w}) stop = 1;",
        f"await({x} != {v});",
    ]
    if rich and random.random() < 0.3:
        return random.choice(rare)
    return random.choice([f"{x} = {v};", f"{x} = {v};", f"r = {x};", f"if ({x} == {v}) {y} = r;"])


def waiting_program(random: Random, rich: bool = False, forever: bool = False) -> str:
    """`rich` adds updates, fences, choices and a third cell. With `forever`, T0 keeps passing `again`."""
    cells = random.choice(("xy", "xyz")) if rich else "xy"
    text = f"shared {', '.join(cells)}, stop;\n"
    for n in range(random.choice((2, 3))):
        first, last, *body = (_statement(random, cells, rich) for _ in range(random.randint(4, 5)))
        test = random.choice(("stop == 0", "x != y", f"{random.choice(cells)} != {random.randint(1, 2)}"))
        last = "stop = 1;" if random.random() < 0.75 else last
        code = f"{first}\n  while ({test}) {{ {' '.join(body)} }}\n  {last}"
        if forever and (n == 0 or random.random() < 0.5):
            code = f"while (true) {{\n  again: {code}\n  stop = 0;\n  }}"
        text += f"thread T{n} {{\n  local r;\n  {code}\n}}\n"
    return text

"""A plain reference for the engines: every execution in turn, with relations as sets of pairs.

It shares no code with them. Programs and models are small trees, which also print as .ax and cat text.
"""

from itertools import permutations, product

from hypothesis import strategies as st

LOCATIONS = ("x", "y")
REGISTERS = ("a", "b")

_locations, _registers, _values = st.sampled_from(LOCATIONS), st.sampled_from(REGISTERS), st.integers(1, 2)
_simple = st.one_of(
    st.tuples(st.just("load"), _locations, _registers),
    st.tuples(st.just("store"), _locations, _values),
    st.tuples(st.just("copy"), _locations, _registers),
    st.tuples(st.just("swap"), _locations, _registers, _values),
    st.tuples(st.just("cas"), _locations, _registers, st.integers(0, 1), _values),
    st.just(("fence",)),
)
_statement = st.one_of(_simple, _simple, st.tuples(st.just("if"), _registers, st.integers(0, 1), _simple))
programs = st.lists(st.lists(_statement, min_size=1, max_size=3), min_size=2, max_size=3).filter(
    lambda threads: sum(map(len, threads)) <= 6
)


def _statement_text(statement):
    kind, *rest = statement
    if kind == "if":
        return f"if ({rest[0]} == {rest[1]}) {_statement_text(rest[2])}"
    forms = {
        "load": "{1} = {0};",
        "store": "{0} = {1};",
        "copy": "{0} = {1} + 1;",
        "swap": "{1} = xchg({0}, {2});",
        "cas": "{1} = cas({0}, {2}, {3});",
        "fence": "fence();",
    }
    return forms[kind].format(*rest)


def names(threads):
    return [*(f"T{n}.{r}" for n in range(len(threads)) for r in REGISTERS), *LOCATIONS]


def program_text(threads):
    bodies = [
        f"thread T{n} {{ local a = 0; local b = 0; {' '.join(map(_statement_text, body))} }}"
        for n, body in enumerate(threads)
    ]
    condition = " + ".join(names(threads))
    return "\n".join(["shared x, y;", *bodies, f"exists (({condition}) % 3 == 1);"])


def _paths(body):
    """Each way through a thread: its statements, with a test's outcome fixed, and a cas's."""
    options = []
    for statement in body:
        inner = statement[3] if statement[0] == "if" else statement
        taken = [[(*inner, ok)] for ok in (True, False)] if inner[0] == "cas" else [[inner]]
        if statement[0] == "if":
            test = statement[1:3]
            taken = [[("test", *test, True), *way] for way in taken] + [[("test", *test, False)]]
        options.append(taken)
    return [[step for part in parts for step in part] for parts in product(*options)]


def _kinds(step):
    if step[0] == "cas":
        return "RW" if step[-1] else "R"
    return {"load": "R", "store": "W", "copy": "W", "swap": "RW", "fence": "F", "test": ""}[step[0]]


def _solve(paths, rf):
    """Registers and written values, if they are well founded and agree with the paths' tests."""
    written = {(-1, location): 0 for location in LOCATIONS}
    for _ in range(1 + sum(map(len, paths))):
        registers, agrees = {}, True
        for t, path in enumerate(paths):
            own = dict.fromkeys(REGISTERS, 0)
            for n, (kind, *rest) in enumerate(path):
                got = written.get(rf.get((t, n)))
                if kind == "test":
                    agrees &= (own[rest[0]] == rest[1]) == rest[2]
                elif kind == "copy" and own[rest[1]] is not None:
                    written[t, n] = own[rest[1]] + 1
                elif kind == "store":
                    written[t, n] = rest[1]
                elif kind == "cas":
                    agrees &= (got == rest[2]) == rest[4]
                    own[rest[1]] = int(rest[4])
                    written |= {(t, n): rest[3]} if rest[4] else {}
                elif kind in ("load", "swap"):
                    own[rest[1]] = got
                    written |= {(t, n): rest[2]} if kind == "swap" else {}
            registers |= {f"T{t}.{r}": value for r, value in own.items()}
    return (registers, written) if agrees and all(w in written for w in rf.values()) else None


def executions(threads):
    """Each candidate's primitive relations and final state. A set is its identity relation."""
    for paths in product(*map(_paths, threads)):
        steps = {(t, n): step for t, path in enumerate(paths) for n, step in enumerate(path) if _kinds(step)}
        steps |= {(-1, location): ("store", location) for location in LOCATIONS}
        sets = {kind: {(e, e) for e in steps if kind in _kinds(steps[e])} for kind in "RWF"}
        at = {e: step[1] for e, step in steps.items() if step[0] != "fence"}
        writes = {
            x: [e for e, _ in sorted(sets["W"], key=str) if at[e] == x and e[0] >= 0] for x in LOCATIONS
        }
        reads = [e for e, _ in sets["R"]]
        pairs = set(product(steps, steps))
        static = sets | {
            "_": {(e, e) for e in steps},
            "IW": {(e, e) for e in steps if e[0] < 0},
            "po": {(a, b) for a, b in pairs if a[0] == b[0] >= 0 and a[1] < b[1]},
            "loc": {(a, b) for a, b in pairs if a in at and at[a] == at.get(b)},
            "int": {(a, b) for a, b in pairs if a[0] == b[0] >= 0},
            "ext": {(a, b) for a, b in pairs if a[0] != b[0]},
        }
        for sources in product(*([w for w in [(-1, at[r]), *writes[at[r]]] if w != r] for r in reads)):
            if solved := _solve(paths, dict(zip(reads, sources, strict=True))):
                for orders in product(*(permutations(writes[x]) for x in LOCATIONS)):
                    chains = [[(-1, x), *order] for x, order in zip(LOCATIONS, orders, strict=True)]
                    co = {(a, b) for chain in chains for n, a in enumerate(chain) for b in chain[n + 1 :]}
                    rf = set(zip(sources, reads, strict=True))
                    fr = {(r, b) for w, r in rf for a, b in co if a == w and r != b}
                    state = solved[0] | {
                        x: solved[1][chain[-1]] for x, chain in zip(LOCATIONS, chains, strict=True)
                    }
                    yield static | {"rf": rf, "co": co, "fr": fr}, state


def _relations(leaves, depth, positive=()):
    """Expressions in which the names of `positive` occur only where more edges give more edges."""
    if depth == 0:
        return st.sampled_from([*leaves, *positive, *positive])
    inner, closed = _relations(leaves, depth - 1, positive), _relations(leaves, depth - 1)
    return st.one_of(
        _relations(leaves, 0, positive),
        st.tuples(st.sampled_from(["|", "|", ";", ";", "&"]), inner, inner),
        st.tuples(st.just("\\"), inner, closed),
        st.tuples(st.sampled_from(["+", "*", "?", "^-1", "domain", "range"]), inner),
        st.tuples(st.just("~"), closed),
    )


_BASE = ("po", "po", "rf", "rf", "co", "fr", "loc", "int", "ext", "[R]", "[W]", "[F]", "[IW]", "(W * R)")
COHERENCE = ("", "acyclic", ("|", ("|", ("&", "po", "loc"), "rf"), ("|", "co", "fr")))
_ATOMICITY = ("", "irreflexive", (";", "fr", "co"))
_CAUSALITY = ("", "acyclic", ("|", "po", "rf"))
SEES_FENCES = "empty F & W"  # It always holds. A model that sees no fence refuses a program with one.
_checks = st.tuples(
    st.sampled_from(["", "", "", "~", "flag ~"]),
    st.sampled_from(["acyclic", "acyclic", "irreflexive", "empty"]),
    _relations((*_BASE, "p", "q"), 3),
)
# The bodies of `let rec p = … and q = …`, then the checks. The usual axioms switch the engines' pruning on.
models = st.tuples(
    st.tuples(*[_relations(_BASE, 3, ("p", "q"))] * 2),
    st.lists(st.one_of(_checks, st.sampled_from([COHERENCE, _ATOMICITY, _CAUSALITY])), max_size=3),
)


def _text(tree):
    if isinstance(tree, str):
        return tree
    operator, *operands = tree
    a, b = _text(operands[0]), _text(operands[-1])
    if operator in ("domain", "range"):
        return f"[{operator}({a})]"
    return (
        f"({a} {operator} {b})"
        if len(operands) == 2
        else f"(~{a})"
        if operator == "~"
        else f"({a}{operator})"
    )


def model_text(model):
    (p, q), checks = model
    lines = [f"{how}{test} {_text(tree)} as check{n}" for n, (how, test, tree) in enumerate(checks)]
    return "\n".join(
        ['include "cos.cat"', f"let rec p = 0+ | {_text(p)} and q = 0+ | {_text(q)}", *lines, SEES_FENCES]
    )


def _compose(r, s):
    return {(a, d) for a, b in r for c, d in s if b == c}


def _closure(r):
    while not (longer := _compose(r, r)) <= r:
        r = r | longer
    return r


def _value(tree, known):
    if tree == "(W * R)":
        return {(w, r) for w, _ in known["W"] for r, _ in known["R"]}
    if isinstance(tree, str):
        return known[tree.strip("[]")]
    r, s = _value(tree[1], known), _value(tree[-1], known) if len(tree) == 3 else None
    return {
        "|": lambda: r | s,
        "&": lambda: r & s,
        "\\": lambda: r - s,
        ";": lambda: _compose(r, s),
        "+": lambda: _closure(r),
        "*": lambda: _closure(r) | known["_"],
        "?": lambda: r | known["_"],
        "^-1": lambda: {(b, a) for a, b in r},
        "~": lambda: {(a, b) for a, _ in known["_"] for b, _ in known["_"]} - r,
        "domain": lambda: {(a, a) for a, _ in r},
        "range": lambda: {(b, b) for _, b in r},
    }[tree[0]]()


def outcomes(threads, model):
    """The final state of each consistent execution, and the flags that any of them raises."""
    (p, q), checks = model
    states, flags = [], set()
    for known, state in executions(threads):
        known |= {"p": set(), "q": set()}
        while (new := {"p": _value(p, known), "q": _value(q, known)}) != {"p": known["p"], "q": known["q"]}:
            known |= new
        holding = []
        for how, test, tree in checks:
            r = _closure(_value(tree, known)) if test == "acyclic" else _value(tree, known)
            holding.append((not (r if test == "empty" else r & known["_"])) != how.endswith("~"))
        if all(holds or how == "flag ~" for holds, (how, *_) in zip(holding, checks, strict=True)):
            states.append(state)
            flags |= {f"check{n}" for n, holds in enumerate(holding) if holds and checks[n][0] == "flag ~"}
    return states, sorted(flags)


def interleavings(threads):
    """The final states under sequential consistency, by running one statement at a time."""

    def step(statement, t, state):
        kind, *rest = statement
        if kind == "if":
            return step(rest[2], t, state) if state[f"T{t}.{rest[0]}"] == rest[1] else state
        if kind in ("fence", "store"):
            return state | dict([rest] if rest else [])
        x, r = rest[0], f"T{t}.{rest[1]}"
        if kind == "cas":
            return state | ({r: 1, x: rest[3]} if state[x] == rest[2] else {r: 0})
        return (
            state
            | {"load": {r: state[x]}, "copy": {x: state[r] + 1}, "swap": {r: state[x], x: rest[-1]}}[kind]
        )

    def runs(remaining, state):
        if not any(remaining):
            yield state
        for t, body in enumerate(remaining):
            if body:
                yield from runs([*remaining[:t], body[1:], *remaining[t + 1 :]], step(body[0], t, state))

    return runs(threads, dict.fromkeys(names(threads), 0))


# The built-in models that every random program can run under.
MODELS = ["sc", "tso", "pso", "sra", "ra", "wra", "power", "rc11", "aarch64", "riscv"]

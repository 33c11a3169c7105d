"""Families of tests that grow with one number, in our formats and in C for GenMC."""

import random
import re


def _table(architecture, name, initial, columns, condition):
    height = max(map(len, columns))
    rows = [[f"P{n}" for n in range(len(columns))]]
    rows += [[column[k] if k < len(column) else "" for column in columns] for k in range(height)]
    body = "\n".join(" | ".join(row) + " ;" for row in rows)
    return f"{architecture} {name}\n{{ {initial} }}\n{body}\nexists ({_all(condition)})\n"


def _all(terms):
    return " /\\ ".join(terms)


def ring(n):
    """Fenced store buffering round n threads. Forbidden under TSO."""
    columns = [[f"MOV [x{k}],$1", "MFENCE", f"MOV EAX,[x{(k + 1) % n}]"] for k in range(n)]
    return _table("X86", f"ring-{n}", "", columns, [f"{k}:EAX=0" for k in range(n)])


def chain(n):
    """A message passed along n threads with lwsync. Forbidden under Power."""
    first = ["li r1,1", "stw r1,0(r2)", "lwsync", "stw r1,0(r4)"]
    middle = ["lwz r1,0(r2)", "lwsync", "li r3,1", "stw r3,0(r4)"]
    last = ["lwz r1,0(r2)", "lwsync", "lwz r3,0(r4)"]
    initial = " ".join(f"{k}:r2=x{k}; {k}:r4=x{(k + 1) % n};" for k in range(n))
    condition = [*(f"{k}:r1=1" for k in range(1, n)), f"{n - 1}:r3=0"]
    return _table("PPC", f"chain-{n}", initial, [first, *[middle] * (n - 2), last], condition)


def array(n):
    """Message passing over an array, in our language: many events, and two executions."""
    return f"""shared data[{n}], ready;
thread Producer {{ for (k in 0..{n - 1}) store(data[k], 7, nonatomic); store(ready, 1, release); }}
thread Consumer {{ if (load(ready, acquire)) for (k in 0..{n - 1}) assert(load(data[k], nonatomic) == 7); }}
"""


def _recorded(n, seed, values):
    """A random SC run of n accesses: for each thread, (is a write, location, value)."""
    generator, memory = random.Random(seed), dict.fromkeys("abcd", 0)
    threads = [[] for _ in range(6)]
    for step in range(n):
        location, writes = generator.choice("abcd"), generator.random() < 0.5
        if writes:
            memory[location] = generator.randint(1, values)
        threads[step if step < 6 else generator.randrange(6)].append((writes, location, memory[location]))
    return threads


def history(n, seed=1, values=6):
    """Could these reads have returned these values? Yes, under any model."""
    functions, condition = [], []
    for t, accesses in enumerate(_recorded(n, seed, values)):
        lines = []
        for k, (writes, location, value) in enumerate(accesses):
            if writes:
                lines.append(f"  atomic_store_explicit({location}, {value}, memory_order_release);")
            else:
                lines.append(f"  int r{k} = atomic_load_explicit({location}, memory_order_acquire);")
                condition.append(f"{t}:r{k}={value}")
        parameters = ", ".join(f"atomic_int *{x}" for x in sorted({access[1] for access in accesses}))
        functions.append("\n".join([f"P{t}({parameters}) {{", *lines, "}"]))
    return "\n".join([f"C history-{n}", "{}", *functions, f"exists ({_all(condition)})", ""])


def _racing(n):
    """n accesses, four to a thread: it writes, reads, writes and reads. (Its first value, its accesses.)"""
    return [(2 * k + 2, min(4, n - 4 * k)) for k in range((n + 3) // 4)]


def writers(n):
    """Threads race on one location; none reads a value that it has overwritten."""
    steps = ["x = {0};", "local p = x;", "x = {0} + 1;", "assert(x != {0});"]
    threads = [f"thread T{v} {{ {' '.join(steps[:count]).format(v)} }}" for v, count in _racing(n)]
    return "\n".join(["shared x;", *threads])


def seqlock(n):
    """A writer publishes pairs to readers. n is the number of pairs and readers together."""
    return f"""shared sequence, a, b;
thread Writer {{ for (k in 1..{n - n // 2}) {{ sequence = 2 * k - 1; a = k; b = k; sequence = 2 * k; }} }}
thread Reader(i in 1..{n // 2}) {{
  local start = sequence; local p = a; local q = b;
  if (start % 2 == 0 && sequence == start) assert(p == q);
}}"""


def spinlock(n):
    return f"""shared held, total;
thread T(i in 1..{n}) {{ await(cas(held, 0, 1)); total = total + 1; held = 0; }}
forall (total == {n});"""


def ticket(n):
    return f"""shared next, owner, total;
thread T(i in 1..{n}) {{ local t = faa(next, 1); await(owner == t); total = total + 1; owner = t + 1; }}
forall (total == {n});"""


def _litmus(name, locations, bodies, condition, keep=()):
    """herd7 has no spin loops, so `keep` filters the executions in which each wait ends at once."""
    parameters = ", ".join(f"atomic_int *{x}" for x in locations)
    text = "\n".join(f"P{k}({parameters}) {{ {body} }}" for k, body in enumerate(bodies))
    text = re.sub(r"GET\((\w)\)", r"atomic_load_explicit(\1, memory_order_acquire)", text)
    text = re.sub(r"SET\(([^;]*)\);", r"atomic_store_explicit(\1, memory_order_release);", text)
    only = f"filter ({_all(keep)})\n" if keep else ""
    return f"C {name}\n{{}}\n{text}\n{only}exists ({condition})\n"


def writers_litmus(n):
    steps = ["SET(x, {0});", "int p = GET(x);", "SET(x, {0} + 1);", "int q = GET(x);"]
    bodies = [" ".join(steps[:count]).format(v) for v, count in _racing(n)]
    stale = [f"{k}:q={v}" for k, (v, count) in enumerate(_racing(n)) if count == 4]
    return _litmus("writers", "x", bodies, " \\/ ".join(stale))


def seqlock_litmus(n):
    writer = " ".join(
        f"SET(s, {2 * k - 1}); SET(a, {k}); SET(b, {k}); SET(s, {2 * k});" for k in range(1, n - n // 2 + 1)
    )
    reader = "int v = GET(s); int p = GET(a); int q = GET(b); int t = 0;"
    reader += " if ((v & 1) == 0) { int w = GET(s); if (w == v) { t = p != q; } }"
    return _litmus(
        "seqlock", "sab", [writer, *[reader] * (n // 2)], " \\/ ".join(f"{k + 1}:t=1" for k in range(n // 2))
    )


def spinlock_litmus(n):
    body = "int t = atomic_exchange_explicit(l, 1, memory_order_acq_rel);"
    body += " int r = GET(x); SET(x, r + 1); SET(l, 0);"
    return _litmus("spinlock", "lx", [body] * n, f"~x={n}", [f"{k}:t=0" for k in range(n)])


def ticket_litmus(n):
    body = "int t = atomic_fetch_add_explicit(n, 1, memory_order_acq_rel); int u = GET(o);"
    body += " int r = GET(x); SET(x, r + 1); SET(o, t + 1);"
    return _litmus("ticket", "nox", [body] * n, f"~x={n}", [f"{k}:t={k}:u" for k in range(n)])


def kernel_lock(n):
    body = "{ int r; spin_lock(l); r = READ_ONCE(*x); WRITE_ONCE(*x, r + 1); spin_unlock(l); }"
    functions = [f"P{k}(spinlock_t *l, int *x) {body}" for k in range(n)]
    return "\n".join([f"C lock-{n}", "{}", *functions, f"exists (~x={n})", ""])


def _c(variables, functions, calls, final="1", symmetric=False):
    """`calls` are (function, argument). With `symmetric`, equal neighbours are declared so to GenMC."""
    declarations = [
        f"void *{name}(void *arg) {{ long i = (long) arg; {body} return 0; }}" for name, body in functions
    ]
    spawns = [
        f"id[{k}] = __VERIFIER_spawn_symmetric({name}, 0, id[{k - 1}]);"
        if symmetric and k and calls[k - 1] == calls[k]
        else f"id[{k}] = __VERIFIER_spawn({name}, (void *) {arg}L);"
        for k, (name, arg) in enumerate(calls)
    ]
    return "\n".join(
        [
            *(f"#include <{header}.h>" for header in ("assert", "genmc", "pthread", "stdatomic")),
            "#define GET(x) atomic_load_explicit(&x, memory_order_acquire)",
            "#define SET(x, v) atomic_store_explicit(&x, v, memory_order_release)",
            f"atomic_int {', '.join(variables)};",
            *declarations,
            f"int main() {{ __VERIFIER_thread_t id[{len(calls)}];",
            *spawns,
            *(f"__VERIFIER_join(id[{k}]);" for k in range(len(calls))),
            f"assert({final}); return 0; }}\n",
        ]
    )


def history_c(n, symmetric, seed=1, values=6):
    """A read that differs blocks the run, so reaching the end, which fails an assertion, means yes."""
    functions = [
        (
            f"t{t}",
            " ".join(f"SET({x}, {v});" if w else f"__VERIFIER_assume(GET({x}) == {v});" for w, x, v in own),
        )
        for t, own in enumerate(_recorded(n, seed, values))
    ]
    return _c("abcd", functions, [(name, 0) for name, _ in functions], final="0")


def ring_c(n, symmetric):
    body = f"SET(x[i], 1); atomic_thread_fence(memory_order_seq_cst); SET(r[i], GET(x[(i + 1) % {n}]));"
    seen = " || ".join(f"GET(r[{k}])" for k in range(n))
    return _c([f"x[{n}]", f"r[{n}]"], [("t", body)], [("t", k) for k in range(n)], seen)


def chain_c(n, symmetric):
    first, middle = "SET(x[0], 1); SET(x[1], 1);", "SET(r[i], GET(x[i])); SET(x[i + 1], 1);"
    last = "SET(r[i], GET(x[i])); SET(r[0], !GET(x[0]));"
    calls = [("first", 0), *(("middle", k) for k in range(1, n - 1)), ("last", n - 1)]
    missed = " || ".join(f"!GET(r[{k}])" for k in range(n))
    return _c([f"x[{n}]", f"r[{n}]"], [("first", first), ("middle", middle), ("last", last)], calls, missed)


def writers_c(n, symmetric):
    steps = ["SET(x, {0});", "GET(x);", "SET(x, {0} + 1);", "assert(GET(x) != {0});"]
    functions = [(f"t{v}", " ".join(steps[:count]).format(v)) for v, count in _racing(n)]
    return _c("x", functions, [(name, 0) for name, _ in functions])


def seqlock_c(n, symmetric):
    writer = f"for (int k = 1; k <= {n - n // 2}; k++) "
    writer += "{ SET(s, 2 * k - 1); SET(a, k); SET(b, k); SET(s, 2 * k); }"
    reader = "int v = GET(s), p = GET(a), q = GET(b); if (v % 2 == 0 && GET(s) == v) assert(p == q);"
    return _c(
        "sab",
        [("writer", writer), ("reader", reader)],
        [("writer", 0), *[("reader", 0)] * (n // 2)],
        "1",
        symmetric,
    )


def spinlock_c(n, symmetric):
    orders = "memory_order_acq_rel, memory_order_acquire"
    lock = f"int z = 0; __VERIFIER_assume(atomic_compare_exchange_strong_explicit(&l, &z, 1, {orders}));"
    return _c(
        "lx", [("t", f"{lock} SET(x, GET(x) + 1); SET(l, 0);")], [("t", 0)] * n, f"GET(x) == {n}", symmetric
    )


def ticket_c(n, symmetric):
    lock = "int m = atomic_fetch_add_explicit(&n, 1, memory_order_acq_rel); __VERIFIER_assume(GET(o) == m);"
    return _c(
        "nox",
        [("t", f"{lock} SET(x, GET(x) + 1); SET(o, m + 1);")],
        [("t", 0)] * n,
        f"GET(x) == {n}",
        symmetric,
    )

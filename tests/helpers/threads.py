"""Small C programs, in which each thread's code has a line of its own."""

import axiomatic

_HEAD = """#include <assert.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>
#define LOAD(x, order) atomic_load_explicit(&x, memory_order_##order)
#define STORE(x, value, order) atomic_store_explicit(&x, value, memory_order_##order)
#define ADD(x, order) atomic_fetch_add_explicit(&x, 1, memory_order_##order)
#define FENCE(order) atomic_thread_fence(memory_order_##order)
int data, a, b; atomic_int x, y; pthread_mutex_t m, n;
"""


def text(*bodies, shared="", before="", after=""):
    """`shared` is on line 10. The threads are p, q, r and so on, from line 11. Then comes main."""
    names = "pqrs"[: len(bodies)]
    threads = "".join(
        f"void *{name}(void *_) {{ {body} return 0; }}\n" for name, body in zip(names, bodies, strict=True)
    )
    starts = "".join(f"pthread_t t{name}; pthread_create(&t{name}, 0, {name}, 0); " for name in names)
    joins = "".join(f"pthread_join(t{name}, 0); " for name in names)
    return f"{_HEAD}{shared}\n{threads}int main(void) {{ {before} {starts}{joins}{after} }}\n"


def program(*bodies, **parts):
    return axiomatic.parse(text(*bodies, **parts), "t.c")


def message_passing(store="release", load="acquire"):
    return f"data = 1; STORE(x, 1, {store});", f"if (LOAD(x, {load})) a = data;"


def store_buffering(order="relaxed"):
    bodies = f"STORE(x, 1, {order}); a = LOAD(y, {order});", f"STORE(y, 1, {order}); b = LOAD(x, {order});"
    return program(*bodies, after="assert(a || b);")

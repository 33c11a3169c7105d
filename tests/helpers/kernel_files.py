"""Small C programs with the kernel's headers."""

import axiomatic
from helpers.kernel import model

PRELUDE = """
#include <pthread.h>
#include <stdlib.h>
#include <linux/atomic.h>
#include <linux/bug.h>
#include <linux/rcupdate.h>
#include <linux/spinlock.h>
#include <linux/srcu.h>
int x, y, r0, r1, *p, cells[2], seen[4];
atomic_t v;
DEFINE_SPINLOCK(a);
DEFINE_SPINLOCK(b); DEFINE_SRCU(one); DEFINE_SRCU(two);
"""


def program(*bodies, first="", last=""):
    """`main` runs `first`, the bodies as threads, and `last`."""
    numbers = range(len(bodies))
    threads = "".join(f"void *t{n}(void *_) {{ {body} return 0; }}\n" for n, body in enumerate(bodies))
    starts = "".join(f"pthread_t h{n}; pthread_create(&h{n}, 0, t{n}, 0);\n" for n in numbers)
    joins = "".join(f"pthread_join(h{n}, 0);\n" for n in numbers)
    return axiomatic.parse(f"{PRELUDE}{threads}int main(void) {{ {first}\n{starts}{joins}{last} }}", "test.c")


def verdict(name, *bodies, **rest):
    return axiomatic.check(program(*bodies, **rest), model(name), timeout=30).verdict

"""Which stale reads of the library count against robustness."""

import pytest

import axiomatic
from helpers import threads

SHARED = """#include <semaphore.h>
sem_t s; pthread_attr_t attributes; pthread_mutexattr_t kind; pthread_mutex_t lock; pthread_rwlock_t both;"""


def verdict(*bodies):
    return axiomatic.robust(threads.program(*bodies, shared=SHARED), "rc11").verdict


@pytest.mark.parametrize(
    ("prepares", "uses"),
    [
        ("pthread_attr_setdetachstate(&attributes, 1);",
         "int d; pthread_attr_getdetachstate(&attributes, &d); STORE(y, d, relaxed);"),
        ("pthread_mutexattr_settype(&kind, 1);", "pthread_mutex_init(&lock, &kind);"),
    ],
)  # fmt: skip
def test_a_read_counts_if_the_call_then_does_something_else(prepares, uses):
    message = f"{prepares} STORE(x, 1, {{}});", f"if (LOAD(x, acquire)) {{ {uses} }}"
    assert verdict(message[0].format("relaxed"), message[1]) == "not-robust"
    assert verdict(message[0].format("release"), message[1]) == "robust"


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ("sem_post(&s); sem_post(&s);", "sem_wait(&s);"),
        ("pthread_rwlock_wrlock(&both); pthread_rwlock_unlock(&both);",
         "pthread_rwlock_rdlock(&both); pthread_rwlock_unlock(&both);"),
    ],
)  # fmt: skip
def test_one_that_is_only_tried_again_does_not(first, second):
    start = "sem_init(&s, 0, 0); STORE(y, 1, release);", "while (!LOAD(y, acquire));"
    bodies = f"{start[0]} {first} STORE(x, 1, relaxed);", f"{start[1]} if (LOAD(x, relaxed)) {{ {second} }}"
    assert verdict(*bodies) == "robust"

"""Each primitive of the run-time library: used rightly, misused, and racing."""

import pytest

import axiomatic
from helpers.real_c import flaw

C_HEADERS = "assert errno genmc pthread semaphore stdatomic stdio stdlib string threads time unistd"
PRELUDE = """
int data; atomic_int flag;
#define SET(x, v) atomic_store_explicit(&x, v, memory_order_relaxed)
#define GET(x) atomic_load_explicit(&x, memory_order_relaxed)
"""


def c(shared="", *threads, before="", after=""):
    """Main runs `before`, the threads side by side, and then `after`."""
    numbers = range(len(threads))
    lines = [
        *(f"#include <{header}.h>" for header in C_HEADERS.split()),
        PRELUDE + shared,
        *(f"void *thread{n}(void *arg) {{ {threads[n]} return 0; }}" for n in numbers),
        f"int main(void) {{ {before}",
        *(f"pthread_t t{n}; pthread_create(&t{n}, 0, thread{n}, 0);" for n in numbers),
        *(f"pthread_join(t{n}, 0);" for n in numbers),
        f"{after} }}",
    ]
    return "test.c", "\n".join(lines)


def alone(body, shared=""):
    return c(shared, before=body)


M = "pthread_mutex_t m = PTHREAD_MUTEX_INITIALIZER, other;"
LOCK, UNLOCK = "pthread_mutex_lock(&m);", "pthread_mutex_unlock(&m);"
COUNT = f"{LOCK} data++; {UNLOCK}"
KIND = "pthread_mutexattr_t a; pthread_mutexattr_init(&a); pthread_mutexattr_settype(&a, PTHREAD_MUTEX_%s);"
RECURSIVE, CHECKED = (f"{KIND % kind} pthread_mutex_init(&m, &a);" for kind in ("RECURSIVE", "ERRORCHECK"))
C = M + "pthread_cond_t c = PTHREAD_COND_INITIALIZER; struct timespec soon;"
WAIT, SIGNAL, BROADCAST = (
    "pthread_cond_wait(&c, &m);",
    "pthread_cond_signal(&c);",
    "pthread_cond_broadcast(&c);",
)
AWAIT = f"{LOCK} while (!data) {WAIT} {UNLOCK}"
TIMED = (
    f"{LOCK} int error = 0; while (!data && !error) error = pthread_cond_timedwait(&c, &m, &soon); {UNLOCK}"
)
RW = "pthread_rwlock_t l = PTHREAD_RWLOCK_INITIALIZER;"
READING, WRITING = (f"pthread_rwlock_{how}lock(&l); %s pthread_rwlock_unlock(&l);" for how in ("rd", "wr"))
SPIN, SPUN = "pthread_spinlock_t s;", "pthread_spin_lock(&s); data++; pthread_spin_unlock(&s);"
B, MEET = "pthread_barrier_t b;", "pthread_barrier_wait(&b);"
FOR_TWO = "pthread_barrier_init(&b, 0, 2);"
ONCE = "pthread_once_t o = PTHREAD_ONCE_INIT; void init(void) { data++; }"
KEY = "pthread_key_t k; void drop(void *p) { flag += (long)p; }"
SPECIFIC = (
    "assert(!pthread_getspecific(k)); pthread_setspecific(k, (void *)%d); assert(pthread_getspecific(k));"
)
START = "pthread_t t; void *r; pthread_create(&t, 0, f, &data);"
PROTECT = "__VERIFIER_hp_t *h = __VERIFIER_hp_alloc(); int *p = __VERIFIER_hp_protect(h, &shared);"
USE = "if (p) data = *p;"
FUTEX = "long syscall(long, ...);\n#include <sys/syscall.h>\n#include <linux/futex.h>"
SLEEP, WAKE = "syscall(SYS_futex, &flag, FUTEX_WAIT, 0, 0);", "syscall(SYS_futex, &flag, FUTEX_WAKE, %d);"


def hazardous(reader, reclaim="__VERIFIER_hp_retire"):
    remover = f"{reclaim}(atomic_exchange(&shared, 0));"
    return c("int *_Atomic shared, *none;", reader, remover, before="shared = calloc(1, 4);")


CASES = {
    "create and join order": ("none", c("", "data++;", before="data = 1;", after="assert(data == 2);")),
    "threads race": ("race", c("", "data++;", "data++;")),
    "a result": (
        "none",
        alone(f"{START} pthread_join(t, &r); assert(r == &data);", "void *f(void *p) { return p; }"),
    ),
    "pthread_exit runs cleanups": (
        "none",
        alone(
            f"{START} pthread_join(t, &r); assert(r == &data && data == 1);",
            "void add(void *p) { data++; }"
            "void *f(void *p) { pthread_cleanup_push(add, 0); pthread_exit(p);"
            "pthread_cleanup_pop(0); abort(); }",
        ),
    ),
    "pthread_self": (
        "none",
        c(
            "pthread_t a, b;",
            "a = pthread_self();",
            "b = pthread_self();",
            after="assert(!pthread_equal(a, b));",
        ),
    ),
    "detaching orders nothing": (
        "race",
        alone(f"{START} pthread_detach(t); data = 2;", "void *f(void *p) { data = 1; return 0; }"),
    ),
    "join of no thread": ("misuse", alone("pthread_join(t, 0);", "pthread_t t;")),
    "once": ("none", c(ONCE, *["pthread_once(&o, init); assert(data == 1);"] * 2)),
    "keys": (
        "none",
        c(
            KEY,
            SPECIFIC % 1,
            SPECIFIC % 2,
            before="pthread_key_create(&k, drop);",
            after="assert(flag == 3);",
        ),
    ),
    "no key": ("misuse", alone("pthread_getspecific(k);", KEY)),
    "errno is a thread's own": ("none", c("", "errno = 1; assert(errno == 1);", "errno = 2;")),
    "mutex": ("none", c(M, COUNT, COUNT, COUNT, after="assert(data == 3);")),
    "mutex on one side": ("race", c(M, COUNT, "data++;")),
    "relocking": ("hang", alone(LOCK + LOCK, M)),
    "lock order": (
        "hang",
        c(
            M,
            f"{LOCK} pthread_mutex_lock(&other); pthread_mutex_unlock(&other); {UNLOCK}",
            f"pthread_mutex_lock(&other); {LOCK} {UNLOCK} pthread_mutex_unlock(&other);",
        ),
    ),
    "unlock when free": ("misuse", alone(UNLOCK, M)),
    "unlock by another": ("misuse", c(M, UNLOCK, before=LOCK)),
    "lock after destroy": ("misuse", alone(f"pthread_mutex_destroy(&m); {LOCK}", M)),
    "destroy when locked": ("misuse", alone(f"{LOCK} pthread_mutex_destroy(&m);", M)),
    "init after destroy": (
        "none",
        alone(f"pthread_mutex_destroy(&m); pthread_mutex_init(&m, 0); {COUNT}", M),
    ),
    "init races": ("race", c(M, "pthread_mutex_init(&m, 0);", "pthread_mutex_trylock(&m);")),
    "uninitialised mutex": ("memory", alone("pthread_mutex_lock(malloc(sizeof m));", M)),
    "trylock": ("none", c(M, COUNT, f"if (!pthread_mutex_trylock(&m)) {{ data++; {UNLOCK} }}")),
    "trylock fails": ("assertion", c(M, COUNT, f"assert(!pthread_mutex_trylock(&m)); {UNLOCK}")),
    "timedlock": ("none", c(C, "assert(pthread_mutex_timedlock(&m, &soon) == ETIMEDOUT);", before=LOCK)),
    "recursive": ("none", c(M, *[f"{LOCK} {COUNT} data++; {UNLOCK}"] * 2, before=RECURSIVE)),
    "recursive, held once more": ("hang", c(M, LOCK + COUNT, COUNT, before=RECURSIVE)),
    "errorcheck": (
        "none",
        alone(
            f"{CHECKED} assert(pthread_mutex_unlock(&m) == EPERM); {LOCK}"
            "assert(pthread_mutex_lock(&m) == EDEADLK && pthread_mutex_trylock(&m) == EBUSY);",
            M,
        ),
    ),
    "spin lock": ("none", c(SPIN, SPUN, SPUN, before="pthread_spin_init(&s, 0);")),
    "spin unlock by another": (
        "misuse",
        c(SPIN, "pthread_spin_unlock(&s);", before="pthread_spin_lock(&s);"),
    ),
    "signal": ("none", c(C, AWAIT, COUNT + SIGNAL)),
    "broadcast": ("none", c(C, AWAIT, AWAIT, COUNT + BROADCAST)),
    "no signal": ("hang", c(C, AWAIT, COUNT)),
    "signal too early": ("hang", c(C, AWAIT, SIGNAL + COUNT)),
    "one signal for two": ("hang", c(C, AWAIT, AWAIT, COUNT + SIGNAL)),
    "a signal passed on": ("none", c(C, AWAIT + SIGNAL, AWAIT + SIGNAL, COUNT + SIGNAL)),
    "predicate set without the mutex": (
        "hang",
        c(C, f"{LOCK} while (!flag) {WAIT} {UNLOCK}", f"flag = 1; {SIGNAL}"),
    ),
    "spurious wake-up": (
        "assertion",
        c(C, f"{LOCK} if (!data) {WAIT} assert(data); {UNLOCK}", COUNT + SIGNAL),
    ),
    "two spurious wake-ups": ("assertion", alone(f"{LOCK} for (int i = 0; i < 2; i++) {WAIT} abort();", C)),
    "counted waiters": (
        "none",
        c(
            C + "int idle;",
            f"{LOCK} idle++; while (!data) {WAIT} idle--; {UNLOCK}",
            f"{LOCK} data++; if (idle) {SIGNAL} {UNLOCK}",
        ),
    ),
    "wait without the mutex": ("misuse", alone(WAIT, C)),
    "signal after destroy": ("misuse", alone(f"pthread_cond_destroy(&c); {SIGNAL}", C)),
    "free after broadcast": (
        "none",
        c(
            M + "pthread_cond_t *p;",
            f"{LOCK} while (!data) pthread_cond_wait(p, &m); {UNLOCK}",
            f"{COUNT} pthread_cond_broadcast(p); pthread_cond_destroy(p); free(p);",
            before="p = malloc(sizeof *p); pthread_cond_init(p, 0);",
        ),
    ),
    "timed wait ends": ("none", c(C, TIMED, COUNT)),
    "timed wait times out": ("assertion", c(C, TIMED + "assert(!error);", COUNT + SIGNAL)),
    "timed wait takes a signal": ("hang", c(C, TIMED, AWAIT, COUNT + SIGNAL)),
    "read-write lock": ("none", c(RW, *[READING % "assert(data != 1);"] * 2, WRITING % "data++; data++;")),
    "two writers": ("none", c(RW, *[WRITING % "data++;"] * 2, after="assert(data == 2);")),
    "readers overlap": ("race", c(RW, *[READING % "data++;"] * 2)),
    "upgrade": ("hang", alone(READING % (WRITING % ""), RW)),
    "unlock of no rwlock": ("misuse", alone("pthread_rwlock_unlock(&l);", RW)),
    "unlock for a reader": (
        "misuse",
        c(RW, "pthread_rwlock_unlock(&l);", before="pthread_rwlock_rdlock(&l);"),
    ),
    "semaphore": (
        "none",
        c("sem_t s;", "data = 1; sem_post(&s);", "sem_wait(&s); assert(data);", before="sem_init(&s, 0, 0);"),
    ),
    "semaphore of two": (
        "race",
        c("sem_t s;", *["sem_wait(&s); data++; sem_post(&s);"] * 2, before="sem_init(&s, 0, 2);"),
    ),
    "semaphore runs out": ("hang", c("sem_t s;", *["sem_wait(&s);"] * 2, before="sem_init(&s, 0, 1);")),
    "sem_trywait": (
        "none",
        alone("sem_t s; sem_init(&s, 0, 0); assert(sem_trywait(&s) && errno == EAGAIN);"),
    ),
    "semaphore without init": ("misuse", alone("sem_post(&s);", "sem_t s;")),
    "barrier": (
        "none",
        c(B, f"data = 1; {MEET} {MEET} assert(data == 2);", f"{MEET} data++; {MEET}", before=FOR_TWO),
    ),
    "one serial thread": (
        "none",
        c(B, *["if (pthread_barrier_wait(&b)) data++;"] * 2, before=FOR_TWO, after="assert(data == 1);"),
    ),
    "free after the barrier": (
        "none",
        c(
            "pthread_barrier_t *p;",
            *["if (pthread_barrier_wait(p)) { pthread_barrier_destroy(p); free(p); }"] * 2,
            before="p = malloc(sizeof *p); pthread_barrier_init(p, 0, 2);",
        ),
    ),
    "barrier, too few": ("hang", alone(FOR_TWO + MEET, B)),
    "barrier without init": ("misuse", alone(MEET, B)),
    "barrier with two inits": ("misuse", alone(FOR_TWO + FOR_TWO, B)),
    "threads.h": (
        "none",
        alone(
            "mtx_init(&m, mtx_plain); cnd_init(&c); thrd_t t; int r; thrd_create(&t, f, 0);"
            "mtx_lock(&m); while (!data) cnd_wait(&c, &m); mtx_unlock(&m);"
            "assert(thrd_join(t, &r) == thrd_success && r == -3);",
            "mtx_t m; cnd_t c;"
            "int f(void *p) { mtx_lock(&m); data = 1; cnd_signal(&c); mtx_unlock(&m); return -3; }",
        ),
    ),
    "mtx_trylock may fail": (
        "assertion",
        alone("mtx_t m; mtx_init(&m, 0); assert(mtx_trylock(&m) == thrd_success);"),
    ),
    "realloc": (
        "none",
        alone(
            "int *p = calloc(2, 4); p[1] = 7; p = realloc(p, 12); p[2] = 1;"
            "assert(!p[0] && p[1] == 7); free(p);"
        ),
    ),
    "realloc moves": ("memory", alone("int *p = calloc(1, 4); realloc(p, 8); data = *p;")),
    "realloc's new part": ("memory", alone("int *p = realloc(calloc(1, 4), 8); data = p[1];")),
    "aligned": (
        "none",
        alone("void *p; posix_memalign(&p, 64, 8); assert((long)p % 64 == 0); free(p); free(0);"),
    ),
    "strings": (
        "none",
        alone(
            'char s[9]; strcat(strcpy(s, " -4"), "2x"); char *t = strdup(s);'
            "assert(strlen(t) == 5 && !strcmp(s, t) && abs(atoi(t)) == 42 && strchr(t, 'x') == t + 4);"
            'assert(memcmp(s, " -5", 3) < 0 && !strncmp(s, " -5", 2)); printf("%s", s); fputs(s, stderr);'
        ),
    ),
    "string overflow": ("memory", alone('char s[2], *t = "ab"; strcpy(s, t);')),
    "a division that clang folds": ("arithmetic", alone("data = 1 / (2 - 2);")),
    "a shift that clang folds": ("arithmetic", alone("data = data ? 1 : 1 << 40;")),
    "one that is not reached": ("none", alone("data = data ? 1 << 40 : 1; if (!data) data = 1 / 0;")),
    "a futex": ("none", c(FUTEX, f"while (!flag) {SLEEP}", f"flag = 1; {WAKE % 1}")),
    "a futex that is woken too soon": ("hang", c(FUTEX, f"while (!flag) {SLEEP}", f"{WAKE % 1} flag = 1;")),
    "a futex may wake for no reason": (
        "assertion",
        c(FUTEX, f"{SLEEP} assert(flag);", f"flag = 1; {WAKE % 1}"),
    ),
    "a futex wakes only so many": (
        "hang",
        c(FUTEX, *[f"while (!flag) {SLEEP}"] * 2, f"flag = 1; {WAKE % 1}"),
    ),
    "a futex counts them": ("assertion", c(FUTEX, SLEEP, f"data = {WAKE % 9} assert(!data);")),
    "joining twice": ("misuse", c("", "", after="pthread_join(t0, 0);")),
    "joining oneself": ("misuse", c("", "pthread_join(pthread_self(), 0);")),
    "joining a detached thread": ("misuse", c("", "pthread_detach(pthread_self());")),
    "detaching one and joining another": (
        "none",
        c("void *f(void *p) { return p; }", "", before=f"{START} pthread_detach(t);"),
    ),
    "joining one that started detached": (
        "misuse",
        alone(
            "pthread_attr_t a; pthread_attr_init(&a);"
            "pthread_attr_setdetachstate(&a, PTHREAD_CREATE_DETACHED);"
            "pthread_t t; pthread_create(&t, &a, f, 0); pthread_join(t, 0);",
            "void *f(void *p) { return p; }",
        ),
    ),
    "attributes are kept apart": (
        "none",
        alone(
            f"{KIND % 'RECURSIVE'} pthread_mutexattr_setprotocol(&a, PTHREAD_PRIO_INHERIT);"
            "pthread_mutexattr_getprotocol(&a, &data); assert(data == PTHREAD_PRIO_INHERIT);"
            f"pthread_mutex_init(&m, &a); {LOCK} {LOCK} {UNLOCK} {UNLOCK}",
            M,
        ),
    ),
    "a protected object outlasts its retirement": ("none", hazardous(f"{PROTECT} {USE}")),
    "an unprotected one does not": ("memory", hazardous(f"int *p = shared; {USE}")),
    "nor one whose protection is cleared": ("memory", hazardous(f"{PROTECT} __VERIFIER_hp_clear(h); {USE}")),
    "or has moved on": ("memory", hazardous(f"{PROTECT} __VERIFIER_hp_protect(h, &none); {USE}")),
    "protection is no use against free": ("memory", hazardous(f"{PROTECT} {USE}", "free")),
    "retiring twice": ("memory", hazardous(f"{PROTECT} __VERIFIER_hp_retire(p);")),
    "optional code may be skipped": ("assertion", alone("__VERIFIER_optional(data = 1); assert(data);")),
    "or run": ("assertion", alone("__VERIFIER_optional(abort());")),
    "annotations take statements": (
        "none",
        alone("__VERIFIER_helped_CAS(flag = 1;); assert(__VERIFIER_confirming_read(flag) == 1);"),
    ),
    "impossible allocations": ("none", alone("assert(!malloc(-2) && !aligned_alloc(3, 9));")),
    "memcpy_s clears what it cannot fill": (
        "none",
        alone(
            "long wide = 1; data = 1; assert(memcpy_s(&data, 4, &wide, 8) && !data);"
            "assert(!memcpy_s(&data, 4, &wide, 4) && data == 1);",
            "int memcpy_s(void *, size_t, const void *, size_t);",
        ),
    ),
    "parsing and searching": (
        "none",
        alone(
            'char *s = " -0x1fz", *end; assert(strtol(s, &end, 0) == -31 && end == strstr(s, "z"));'
            'assert(!strtoul(s + 6, &end, 10) && end == s + 6 && !strstr(s, "fy") && ffs(data + 12) == 3);'
        ),
    ),
    "qsort": (
        "none",
        alone(
            "int a[] = {3, 1, 4, 2}; qsort(a, 4, sizeof *a, order);"
            "for (int i = 0; i < 4; i++) assert(a[i] == i + 1);",
            "int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }",
        ),
    ),
    "formatting": (
        "none",
        alone(
            'char s[64]; sprintf(s, "%-3d|%+04d|%.2s|%*c|%lX|%hhu|%.3o|%%",'
            '-1, 7, "abc", 2, 122, 255L << 32, 257, 8);'
            'assert(!strcmp(s, "-1 |+007|ab| z|FF00000000|1|010|%"));'
            'assert(snprintf(s, 3, "%u", 1000) == 4 && !strcmp(s, "10"));'
        ),
    ),
    "sprintf overflows": ("memory", alone('char s[2]; sprintf(s, "%d", 10);')),
    "exit is no failure": ("none", alone("exit(1); abort();")),
    "atexit": ("assertion", alone("atexit(abort);")),
    "assume": ("none", c("", "flag = 1;", "int seen = flag; __VERIFIER_assume(seen); assert(seen);")),
    "a bool is a choice": ("assertion", alone("assert(__VERIFIER_nondet_bool());")),
    "a sample finds a bug": ("assertion", alone("assert(__VERIFIER_nondet_uint() != 3);")),
    "a sample proves nothing": ("bounded", alone("assert(rand() != 12345);")),
    "nor does the number of processors": ("bounded", alone("assert(sysconf(_SC_NPROCESSORS_ONLN) < 9);")),
    "the environment is empty": ("none", alone('assert(!getenv("HOME") && *strerror(EINVAL));')),
    "nor does the clock": ("bounded", alone("assert(time(0) < 1000);")),
    "atomic sections": ("none", c("", *["__VERIFIER_atomic_begin(); data++; __VERIFIER_atomic_end();"] * 2)),
    "the user's own malloc": (
        "none",
        alone("assert(malloc(1) == &data);", "void *malloc(size_t n) { return &data; }"),
    ),
}


@pytest.mark.parametrize("case", CASES)
def test_the_library(case):
    expected, (name, text) = CASES[case]
    assert flaw(axiomatic.parse(text, name)) == expected


def test_a_verdict_says_that_genmcs_random_numbers_are_fixed():
    name, text = alone("assert(__VERIFIER_nondet_int() != __VERIFIER_nondet_int());")
    answer = axiomatic.check(axiomatic.parse(text, name))
    assert answer.verdict == "unreachable" and "one sequence of random numbers" in answer.method
    without = axiomatic.parse(text.replace("#include <genmc.h>", ""), name)
    assert axiomatic.check(without).verdict == "reachable"


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (alone("fork();"), "fork"),
        (alone('char s[9]; sprintf(s, "%f", 1.0);'), "conversions"),
        (alone("big = big;", "_Atomic struct { long words[3]; } big;"), "more than 16 bytes"),
        (("test.cpp", "int main() { throw 1; }"), "exception"),
    ],
)
def test_what_is_not_modelled_is_refused_in_the_users_file(source, message):
    name, text = source
    with pytest.raises(axiomatic.SourceError, match=message) as caught:
        axiomatic.check(axiomatic.parse(text, name))
    assert caught.value.span.file == name

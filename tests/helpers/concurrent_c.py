"""Random concurrent C programs. They need no header, and each `__builtin_trap` stands for one outcome."""

from random import Random

_ORDERS = {
    "load": ("RELAXED", "ACQUIRE", "ACQUIRE", "SEQ_CST"),
    "store": ("RELAXED", "RELEASE", "RELEASE", "SEQ_CST"),
    "update": ("RELAXED", "ACQUIRE", "RELEASE", "ACQ_REL", "ACQ_REL", "SEQ_CST"),
    "fence": ("ACQUIRE", "RELEASE", "ACQ_REL", "SEQ_CST"),
}
_PRELUDE = """
typedef unsigned long word;
void *malloc(word), *calloc(word, word), free(void *), exit(int), __VERIFIER_assume(long);
int pthread_create(word *, void *, void *(*)(void *), void *), pthread_join(word, void **);
int pthread_mutex_lock(word *), pthread_mutex_unlock(word *), pthread_mutex_trylock(word *);
int pthread_cond_wait(word *, word *), pthread_cond_signal(word *);
_Bool __VERIFIER_nondet_bool(void);
int x, y, z, data, guarded, *shared;
word m, c;
_Thread_local int own;
union { int whole; short half[2]; } u;
"""
WEAK = "1 /* weak */"
_LOCK, _UNLOCK = "pthread_mutex_lock(&m);", "pthread_mutex_unlock(&m);"


class _Writer:
    """Each program has only a few features, so that its threads meet in them."""

    def __init__(self, random: Random) -> None:
        self.random, self.pick = random, random.choice
        self.cells = self.pick(("x", "xy", "xy", "xyz"))
        self.weak = random.random() < 0.6
        features = (self.locking, self.loop, self.loop, self.polling, self.rare)
        self.features = [self.atomic, *random.sample(features, random.randint(1, 2))]

    def order(self, kind: str) -> str:
        return "__ATOMIC_" + self.pick(_ORDERS[kind][: -1 if self.weak else None])

    def load(self, cell: str = "") -> str:
        return f"__atomic_load_n(&{cell or self.pick(self.cells)}, {self.order('load')})"

    def store(self, cell: str = "", value: str = "") -> str:
        value = value or self.pick(("0", "1", "1", "1", "2", "a & 1"))
        return f"__atomic_store_n(&{cell or self.pick(self.cells)}, {value}, {self.order('store')});"

    def update(self, name: str, cell: str, value: object) -> str:
        return f"__atomic_{name}(&{cell}, {value}, {self.order('update')})"

    def cas(self, cell: str, expected: object, value: object) -> str:
        weak = self.pick(("0", "0", WEAK))
        rest = f"{value}, {weak}, {self.order('update')}, __ATOMIC_RELAXED"
        return f"(e = {expected}, __atomic_compare_exchange_n(&{cell}, &e, {rest}))"

    def fence(self) -> str:
        return f"__atomic_thread_fence({self.order('fence')});"

    def test(self) -> str:
        return f"{self.pick('aab')} {self.pick(('==', '!='))} {self.pick('011')}"

    def atomic(self) -> str:
        r, cell = self.pick("aab"), self.pick(self.cells)
        return self.pick(
            (
                *[f"{r} = {self.load()};", self.store()] * 3,
                f"{r} = {self.update('fetch_add', cell, 1)};",
                f"{r} = {self.update('exchange_n', cell, self.pick('01'))};",
                f"{r} = {self.cas(cell, self.pick('001'), self.pick('012'))};",
                f"{self.load()};",
                self.fence(),
            )
        )

    def handover(self) -> list[str]:
        """Two statements for different threads, which may or may not pass something on safely."""
        sides = [self.pick(options) for options in self.pick((self._plain, self._plain, self._heap))()]
        return self.random.sample(sides, 2)

    def _plain(self) -> tuple[tuple[str, ...], ...]:
        write = self.pick(("data = 1;", "data = 1;", "u.whole = 0x10001;", "u.half[1] = 2;"))
        read = self.pick(("b = u.half[0];", "b = u.whole;") if "u." in write else ("b = data;", "e = data;"))
        raised, flag = self.store("x", "1"), self.load("x")
        before, after = (self.pick(("", self.fence())) for _ in range(2))
        gives = (
            *[f"{write} {before} {raised}"] * 2,
            *[f"{raised} while (!{self.load('y')}); {write}"] * 2,
            f"while (!{self.load()}) {{ {self.pick((read, write))} {raised} }}",
            f"do {{ a = {self.load()}; if (a) {{ {read} }} }} while (!{self.load()}); {raised}",
        )
        access = self.pick((read, write))
        return gives, (
            f"if ({flag}) {{ {after} {access} }}",
            f"while (!{flag}); {after} {access} {self.store()}",
            f"if ({flag}) {{ {read} }} {self.store('y', '1')}",
            f"while (!{self.load()}) if ({flag}) {{ {read} }} {self.store('y', '1')}",
        )

    def _heap(self) -> tuple[tuple[str, ...], ...]:
        taken, seen = f"(p = {self.update('exchange_n', 'shared', 0)})", f"(p = {self.load('shared')})"
        publish = f"{self.pick(('', self.fence()))} {self.store('shared', 'p')}"
        gives = (
            f"p = malloc(4); *p = 1; {publish}",
            f"p = calloc(1, 4); {publish} {self.store('*p', '1')}",
            f"p = calloc(1, 4); {publish} while (!{self.load('x')}); free(p);",
            f"p = &local; *p = 1; {publish} while (!{self.load('x')});",
        )
        return gives, (
            f"if ({seen}) b = {self.pick(('*p', self.load('*p')))}; {self.store('x', '1')}",
            f"if ({seen}) {{ {self.store('x', '1')} {self.load('*p')}; }}",
            f"if ({seen}) {{ {self.store('x', '1')} while (!{self.load()} && !{self.load('*p')}); }}",
            f"if ({taken}) {{ b = {self.load('*p')}; free(p); }}",
        )

    def locking(self) -> str:
        inside = self.pick(("a = guarded++;", "b = guarded;", "guarded = 1;", self.atomic()))
        return self.pick(
            (
                *[f"{_LOCK} {inside} {_UNLOCK}"] * 2,
                f"if ((b = !pthread_mutex_trylock(&m))) {{ {inside} {_UNLOCK} }}",
                f"{_LOCK} while (!guarded) pthread_cond_wait(&c, &m); {inside} {_UNLOCK}",
                f"{_LOCK} guarded = 1; {self.pick(('pthread_cond_signal(&c);', ''))} {_UNLOCK}",
            )
        )

    def loop(self) -> str:
        cell, n, also = self.pick(self.cells), self.pick("001"), self.pick(("", "", self.atomic()))
        inside = f"{self.pick(('a = guarded++;', self.atomic()))} {self.store(cell, '0')}"
        return self.pick(
            (
                *[f"while ({self.load()} == {n}) {{ {also} }}"] * 2,
                f"while (!{self.load(cell)}); {self.store(cell, '0')} while (!{self.load(cell)});",
                f"do {{ a = {self.load(cell)}; b = {self.load()}; }} while (a != {self.load(cell)});",
                f"do {{ a = {self.load(cell)}; {also} }} while (!{self.cas(cell, 'a', 'a + 1 & 3')});",
                f"while (!{self.cas(cell, 0, 1)}) {{ {also} }} {inside}",
                f"while ({self.update('exchange_n', cell, 1)}) {{ {also} }} {inside}",
                f"while ({self.update('fetch_or', cell, 0)} == {n}) {{ {also} }}",
                f"while ({self.load(cell)} == {n}) {{ {self.store()} {self.pick((also, self.store()))} }}",
            )
        )

    def polling(self) -> str:
        cell = self.pick(self.cells)
        blinks = f"while (!{self.load(cell)}); while ({self.load(cell)});"
        return self.pick(
            (
                f"for (;;) {{ {_LOCK} if (guarded) break; {_UNLOCK} }} guarded--; {_UNLOCK}",
                f"do {{ {_LOCK} a = {self.load()}; {_UNLOCK} }} while (!a);",
                f"{_LOCK} guarded++; {_UNLOCK}",
                f"while (!{self.load()}) {{ {self.store(cell, '1')} {self.store(cell, '0')} }}",
                blinks * self.random.randint(1, 3),
            )
        )

    def rare(self) -> str:
        options = ("own = 1;", "b = __VERIFIER_nondet_bool();", f"__VERIFIER_assume({self.test()});")
        return self.pick((*options, "own = 1;", f"if ({self.test()}) exit(0);", "calloc(1, 4);"))

    def statements(self, least: int, most: int) -> list[str]:
        chosen = (self.pick(self.features)() for _ in range(self.random.randint(least, most)))
        return [f"if ({self.test()}) {{ {s} }}" if self.random.random() < 0.2 else s for s in chosen]

    def outcomes(self, *values: str) -> str:
        cases = " ".join(f"case {n}: __builtin_trap();" for n in range(3 ** len(values)))
        number = " + ".join(f"{value} % 3 * {3**n}" for n, value in enumerate(values))
        return f"switch ({number}) {{ {cases} }}"


def _function(head: str, lines: list[str]) -> str:
    return f"{head} {{\nint a = 0, b = 0, e, local, *p;\n" + "\n".join(lines) + "\nreturn 0;\n}\n"


def program_text(random: Random) -> str:
    writer, text = _Writer(random), _PRELUDE
    starts = random.choice(("f", "ff", "ff", "fg", "fg", "ffg", "gff", "fff", "fgh"))
    handover = writer.handover() if random.random() < 0.6 else []
    for name in sorted(set(starts)):
        lines = writer.statements(not handover, 3 - (len(starts) > 2) - bool(handover))
        if handover:
            lines.insert(random.randint(0, len(lines)), handover.pop())
        if random.random() < 0.4:
            lines.append(f"if ({writer.test()} && {writer.test()}) __builtin_trap();")
        elif random.random() < 0.3:
            lines.append(writer.store("z", "a + b"))
        text += _function(f"void *{name}(void *argument)", lines)
    spawns = [f"word t{n}; pthread_create(&t{n}, 0, {name}, 0);" for n, name in enumerate(starts)]
    joins = [f"pthread_join(t{n}, 0);" for n in range(len(starts)) if random.random() < 0.85]
    random.shuffle(joins)
    lines = spawns + joins
    for statement in writer.statements(len(starts) == 1, 2 - (len(starts) > 2)) + handover:
        lines.insert(random.choice((len(spawns), random.randint(0, len(lines)))), statement)
    if random.random() < 0.6:
        lines.append(writer.outcomes(*random.sample(("a", "b", *map(writer.load, "xyz")), 2)))
    return text + _function("int main(void)", lines)


def with_its_litmus_test(random: Random) -> tuple[str, str]:
    """A program without loops, and a litmus test whose threads have the same text."""
    pick = random.choice

    def order(kind: str) -> str:
        return f"memory_order_{pick(_ORDERS[kind]).lower()}"

    def statement(thread: int) -> str:
        cell, r = pick("xy"), pick(("r0", "r1"))
        load = f"{r} = atomic_load_explicit({cell}, {order('load')});"
        store = f"atomic_store_explicit({cell}, {pick(('1', '2', 'r0'))}, {order('store')});"
        swap = f"{cell}, e{thread}, 1, {order('update')}, memory_order_relaxed"
        return pick(
            (
                *[load, store] * 3,
                f"{r} = atomic_{pick(('fetch_add', 'exchange'))}_explicit({cell}, 1, {order('update')});",
                f"{r} = atomic_compare_exchange_strong_explicit({swap});",
                f"atomic_thread_fence({order('fence')});",
                pick(("*d = 1;", "r1 = *d;")),
                f"if (r0 == 1) {{ {pick((store, '*d = 2;', 'r1 = *d;'))} }}",
            )
        )

    numbers, threads = range(pick((2, 2, 3))), []
    for n in numbers:
        body = "\n".join(statement(n) for _ in range(random.randint(2, 6 - len(numbers))))
        head = f"P{n}(atomic_int *x, atomic_int *y, int *d, int *e{n})"
        threads.append(f"{head} {{\nint r0 = 0;\nint r1 = 0;\n{body}\n}}\n")
    program = "#include <stdatomic.h>\nint pthread_create(); atomic_int x, y; int d, e[3];\n"
    for n in numbers:
        program += f"void {threads[n]}void *run{n}(void *_) {{ P{n}(&x, &y, &d, e + {n}); return 0; }}\n"
    spawns = " ".join(f"pthread_create(&t, 0L, run{n}, 0L);" for n in numbers)
    return f"{program}int main(void) {{ long t; {spawns} }}", "C random\n{}\n" + "".join(threads)

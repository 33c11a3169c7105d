"""Random single-threaded C functions. With wrapping arithmetic, each has one defined result."""

INTEGERS = [
    "_Bool", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned", "long",
    "unsigned long",
]  # fmt: skip
_EDGES = [0, 1, 2, 3, 7, 127, 128, 255, 32767, 65535, 2**31 - 1, 2**31, 2**32 - 1, 2**63 - 1, 2**63]
_OPERATORS = ["+", "-", "*", "&", "|", "^", "<", "<=", ">", ">=", "==", "!=", "&&", "||"]
_UPDATES = ["fetch_add", "fetch_sub", "fetch_and", "fetch_or", "fetch_xor", "fetch_nand", "exchange_n"]
_BUILT_INS = [
    "__builtin_popcount({})", "__builtin_popcountl({})", "__builtin_clz({} | 1)", "__builtin_ctzl({} | 64)",
    "__builtin_bswap16({})", "__builtin_bswap32({})", "__builtin_bswap64({})", "__builtin_ffs({})",
    "__builtin_parity({})", "__builtin_expect({}, 1)", "rotate({})", "(long)((short)({}) * 2.75)",
    "(int)((unsigned char)({}) / 0.3f)", "((float)({}) > 1e9)", "pattern({})", "depth({} & 3)",
]  # fmt: skip

PRELUDE = """
#define va_arg __builtin_va_arg
typedef unsigned long word;
void *calloc(word, word), free(void *), abort(void), *memset(void *, int, word);
void *memcpy(void *, const void *, word), *memmove(void *, const void *, word);
struct bits { int a : 3; unsigned b : 11; _Bool c : 1; long d : 37; unsigned char e; };
struct small { char c; int i; };
struct pair { short s; long l; };
struct odd { char c[3]; };
struct big { long l[3]; struct small inner; };
struct __attribute__((packed)) packed { char c; int i; short s; };
union pun { word w; unsigned u[2]; signed char c[8]; };
volatile word seed = 1;
word sum;
static _Thread_local int own = 5;
static const short table[2][3] = {{-1, 2, -300}, {4, -5}};
static struct { const short *row; const char *text; } named = {table[1], "text"};
static void mix(word value) { sum = (sum ^ value) * 1099511628211ul + (sum >> 29); }
static struct small flip(struct small s) { return (struct small){s.i, s.c}; }
static struct pair swap(struct pair p) { struct pair q; q.s = p.l; q.l = p.s; return q; }
static struct odd turn(struct odd o) { return (struct odd){{o.c[1], o.c[2], o.c[0]}}; }
static struct big grow(struct big b, int by) { b.l[1] += by; b.inner.i ^= b.l[0]; return b; }
static long depth(int n) { long here = n; return n ? depth(n - 1) * 3 + here : seed; }
static unsigned rotate(unsigned x) { return x << 7 | x >> 25; }
static word pattern(word x) { union { float f; unsigned u; } p = {x}; return p.u; }
static long twice(long x) { return 2 * x; }
static long negated(long x) { return -x; }
static long (*const chosen[2])(long) = {twice, negated};
static long total(int n, ...) {
    __builtin_va_list rest; __builtin_va_start(rest, n);
    long result = 0;
    while (n--) result = result * 3 + va_arg(rest, int);
    result += va_arg(rest, double) + va_arg(rest, struct big).inner.c;
    result += va_arg(rest, struct pair).l;
    __builtin_va_end(rest);
    return result;
}
"""
_LOCALS = """
    struct bits f = {0}; struct small s = {1, 2}; struct pair p = {3, 4}; struct odd o = {{5, 6, 7}};
    struct big b = {{8}}; struct packed k = {9, 10, 11}; union pun u = {seed}; int a[4] = {12, 13};
    long *heap = calloc(4, sizeof *heap); int *at = a; sum = 0; own = 5;
    signed char flags[2] = {-3, 100}; unsigned counts[2] = {7, -1}; long totals[2] = {-9, 1};
"""
_MEMBERS = "f.a f.b f.c f.d f.e s.c s.i p.s p.l o.c[1] b.inner.c b.inner.i k.i k.s u.w own *at"
_ARRAYS = {"a": 3, "heap": 3, "u.c": 7, "u.u": 1, "b.l": 1}
_WHOLE = [
    "s = flip(s);", "p = swap(p);", "o = turn(o);", "b.inner = s;", "memcpy(&u, heap + 1, sizeof u);",
    "memmove(a, a + 1, 3 * sizeof *a);", "memcpy(o.c, u.c + 2, 3);", "memset(u.c + 1, s.c, 5);",
]  # fmt: skip


class Function:
    def __init__(self, random):
        self.random, self.labels = random, 0
        self.types = {f"v{n}": random.choice(INTEGERS) for n in range(5)}

    def text(self, name):
        variables = " ".join(f"{kind} {v} = seed * {self.constant()};" for v, kind in self.types.items())
        body = "\n".join(self.statement(2) for _ in range(8))
        results = " ".join(f"mix({place});" for place in [*self.types, *_MEMBERS.split(), "a[1]", "heap[2]"])
        return f"word {name}(void) {{ {variables} {_LOCALS}{body}\n{results} free(heap); return sum; }}\n"

    def constant(self):
        value = self.random.choice([*_EDGES, self.random.getrandbits(64), self.random.getrandbits(9)])
        return f"(({self.random.choice(INTEGERS[1:])}){self.random.choice('+-')}{value}ul)"

    def place(self, depth=1):
        kind = self.random.random()
        if kind < 0.6:
            return self.random.choice(list(self.types))
        if kind < 0.85 or not depth:
            return f"({self.random.choice(_MEMBERS.split())})"
        array, mask = self.random.choice(list(_ARRAYS.items()))
        return f"{array}[{self.value(depth - 1)} & {mask}]"

    def value(self, depth=2):
        """It has no side effect, so the order of evaluation does not matter."""
        random = self.random
        if not depth:  # gcc alone calculates in the width of a long bit-field.
            return self.place(0).replace("(f.d)", "(long)f.d") if random.random() < 0.8 else self.constant()
        a, b, kind = self.value(depth - 1), self.value(depth - 1), random.choice(INTEGERS)
        return random.choice([
            *[f"({a} {random.choice(_OPERATORS)} {b})"] * 5,
            f"({random.choice('-~!')}{a})",
            f"(({kind}){a})",
            f"({a} {random.choice(['<<', '>>'])} ({b} & 31))",
            f"({b} == 0 || {b} == -1 ? 9 : {a} {random.choice('/%')} {b})",
            f"({a} {random.choice('/%')} {random.choice(['1', '3', '-7', '10u', '1u', '5ul'])})",
            f"({self.value(0)} ? {a} : {b})",
            random.choice(_BUILT_INS).format(a),
            random.choice([f"table[{a} & 1][{b} & 2]", f"named.row[{a} & 1]", f"named.text[{a} & 3]"]),
            f"chosen[{a} & 1]({b})",
        ])  # fmt: skip

    def block(self, depth):
        return "{ " + " ".join(self.statement(depth - 1) for _ in range(self.random.randint(1, 3))) + " }"

    def statement(self, depth):
        random = self.random
        if depth and random.random() < 0.4:
            return self.control(depth)
        v, w = random.sample(list(self.types), 2)
        operation, element = (
            random.choice(["add", "sub", "mul"]),
            random.choice(["flags", "counts", "totals"]),
        )
        return random.choice([
            *[f"{self.place()} {random.choice(['', '', '+', '-', '*', '^', '|'])}= {self.value()};"] * 6,
            f"mix({self.value(3)});",
            f"mix({self.place()}{random.choice(['++', '--'])});",
            f"{{ long old = {v}; {v} = {w}; {w} = old; }}",
            f"at = a + ({self.value(1)} & 3);",
            f"b = grow(b, {self.value(1)});",
            f"mix(total(2, (int){self.value(1)}, (int){v}, 2.5, b, p));",
            random.choice(_WHOLE),
            f"{{ {random.choice(INTEGERS[1:])} r; mix(__builtin_{operation}_overflow("
            f"(__typeof(r)){v}, (__typeof(r)){self.value(1)}, &r)); mix(r); }}",
            f"mix(__atomic_{random.choice(_UPDATES)}({element} + 1, {v}, __ATOMIC_RELAXED));",
            f"mix(__sync_val_compare_and_swap({element}, {element}[{v} & 1], {w}));",
            f"{{ int n = ({v} & 3) + 1; short vla[n]; while (n--) vla[n] = {w} + n; mix(vla[{v} & 3]); }}",
        ])  # fmt: skip

    def control(self, depth):
        self.labels += 1
        n, test, first, second = self.labels, self.value(), self.block(depth), self.block(depth)
        leave = self.random.choice(["break", "continue"])
        return self.random.choice([
            f"if ({test}) {first} else {second}",
            f"for (int i{n} = 0; i{n} < 3; i{n}++) {{ {first} if ({test}) {leave}; mix(i{n}); {second} }}",
            f"{{ int i{n} = 2; do {first} while (i{n}-- && {test}); }}",
            f"switch ({test} & 3) {{ case 0: {first} case 2: mix(2); break; default: {second} case 3:; }}",
            f"if ({test}) goto over{n}; {first} over{n}: {second}",
            f"{{ int i{n} = 2; if ({test}) goto in{n}; "
            f"top{n}: {first} in{n}: {second} if (i{n}--) goto top{n}; }}",
        ])  # fmt: skip

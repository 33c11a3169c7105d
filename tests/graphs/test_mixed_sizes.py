"""Mixed-size accesses in assembly tests, and in C."""

import pytest
from hypothesis import given, settings

import axiomatic
from helpers.commands import invoke
from helpers.threads import program as c_program
from tests.helpers import mixed


def assembly(language, state, rows, condition):
    heading = " | ".join(f"P{n}" for n in range(rows[0].count("|") + 1))
    return axiomatic.parse(f"{language} t\n{{ {state} }}\n{';'.join([heading, *rows])};\n{condition}")


def states(threads, language, model=None, engine="auto"):
    return set(axiomatic.run(axiomatic.parse(mixed.litmus(threads, language)), model, engine=engine).values)


@settings(max_examples=25)
@given(mixed.programs())
def test_sc_has_the_interleavings(threads):
    for language in ("AArch64", "RISCV"):
        assert states(threads, language, "sc") == mixed.sequential_states(threads)


@settings(max_examples=12)
@given(mixed.programs())
def test_engines_agree_and_hardware_allows_what_sc_does(threads):
    for language in ("AArch64", "RISCV"):
        found = states(threads, language, engine="table")
        assert found == states(threads, language, engine="sat")
        assert found >= mixed.sequential_states(threads)


@settings(max_examples=20)
@given(mixed.programs(kinds=("load", "store", "fence")))
def test_power_is_big_endian_and_allows_what_arm_does(threads):
    program = axiomatic.parse(mixed.litmus(threads, "PPC"))
    power, sc = (axiomatic.load_model(name, variants=["mixed"]) for name in ("power", "sc"))
    assert set(axiomatic.run(program, sc).values) == mixed.sequential_states(threads)
    assert set(axiomatic.run(program, power).values) >= states(threads, "AArch64")


HALVES = {
    "AArch64": ("X", ["STR W2,[X1] | LDR X3,[X1]", "DMB SY |", "STR W2,[X1,#4] |"], 1 << 32),
    "RISCV": ("x", ["sw x2,0(x1) | ld x3,0(x1)", "fence w,w |", "sw x2,4(x1) |"], 1 << 32),
    "PPC": ("r", ["stw r2,0(r1) | ld r3,0(r1)", "lwsync |", "stw r2,4(r1) |"], 1),
}


def halves(language):
    r, rows, torn = HALVES[language]
    state = f"uint64_t x; 0:{r}1=x; 1:{r}1=x; 0:{r}2=1; uint64_t 1:{r}3;"
    return assembly(language, state, rows, f"exists 1:{r}3={torn}")


@pytest.mark.parametrize("language", HALVES)
def test_a_read_sees_no_later_half_without_the_earlier(language):
    outcomes = axiomatic.run(halves(language))
    assert (outcomes.observation, len(outcomes.states)) == ("Never", 3)
    events = axiomatic.executions(halves(language))[0].events
    assert [event.location for event in events if event.kind == "R"] == ["x<0..3>", "x<4..7>"]


@pytest.mark.parametrize(("atomic", "expected"), [("", "Sometimes"), ("; si", "Never"), ("; sm", "Never")])
def test_a_users_model_sees_si(atomic, expected):
    model = axiomatic.parse_model(f'include "cos.cat"\nacyclic po | (rf | co | fr){atomic}')
    assert axiomatic.run(halves("AArch64"), model).observation == expected


def test_no_model_tears_two_writes_of_one_size():
    rows = ["STR X2,[X1] | LDR X3,[X1]", "| LDR W4,[X1,#4]"]
    program = assembly(
        "AArch64", "int64_t x; 0:X1=x; 1:X1=x; 0:X2=-1; int64_t 1:X3;", rows, "locations [1:X3;]"
    )
    assert axiomatic.run(program, axiomatic.parse_model("acyclic po")).values == [(-1,), (0,)]


@pytest.mark.parametrize(("offset", "count"), [(2, 2), (1, 2), (7, 4)])
def test_x86_tears_only_across_quadwords(offset, count):
    rows = [f"movw $257,{offset}(%rsi) | movzwl {offset}(%rsi),%eax", "| movb (%rsi),%bl"]
    program = assembly("X86_64", "uint64_t t[2]; 0:rsi=t; 1:rsi=t;", rows, "locations [1:rax;]")
    assert len(axiomatic.run(program).states) == count


def test_a_misaligned_access_is_torn_into_bytes():
    rows = ["STRH W2,[X1,#1] | LDRH W3,[X1,#1]"]
    program = assembly("AArch64", "0:X1=x; 1:X1=x; 0:X2=257;", rows, "locations [1:X3;]")
    assert axiomatic.run(program).values == [(0,), (1,), (256,), (257,)]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("LDXRH W3,[X2]", "not aligned to 16 bits"),
        ("LDR W3,[X2]", "not all inside x"),
        ("LDXP X3,X4,[X1]", "128"),
    ],
)
def test_bad_addresses_are_errors(row, message):
    program = assembly("AArch64", "0:X1=x;", ["ADD X2,X1,#1", "STRB W0,[X2]", row], "")
    with pytest.raises(axiomatic.SourceError, match=message):
        axiomatic.run(program)


def test_a_computed_address_may_be_of_another_size():
    rows = ["STR W2,[X4] | LDR W0,[X4]", "| LDRB W3,[X1,W0,SXTW]"]
    program = assembly("AArch64", "x=0x0807; 1:X1=x; 0:X4=i; 1:X4=i; 0:X2=1;", rows, "locations [1:X3;]")
    assert axiomatic.run(program).values == [(7,), (8,)]


BIG = (2 << 64) + 1


@pytest.mark.parametrize("engine", ["table", "sat"])
@pytest.mark.parametrize(
    "writer", [["CASP X6,X7,X2,X3,[X1]"], ["SWPP X2,X3,[X1]"], ["LDXP X6,X7,[X1]", "STXP W9,X2,X3,[X1]"]]
)
def test_pairs_are_one_access(writer, engine):
    rows = [f"{writer[0]} | LDXP X4,X5,[X1]", *(f"{row} |" for row in writer[1:])]
    state = "uint128_t x; 0:X1=x; 1:X1=x; 0:X2=1; 0:X3=2;"
    outcomes = axiomatic.run(
        assembly("AArch64", state, rows, f"locations [1:X4;1:X5;] exists x={BIG}"), engine=engine
    )
    assert {state[:2] for state in outcomes.values} == {(0, 0), (1, 2)}
    assert f"1:X4=1; 1:X5=2; [x]={BIG};" in outcomes.states
    assert outcomes.observation != "Never"


def test_one_of_two_double_exchanges_succeeds():
    rows = ["lock cmpxchg16b (x) | lock cmpxchg16b (x)"]
    program = assembly("X86_64", "uint64_t x[2]; 0:rcx=1; 1:rbx=2;", rows, "locations [x; 0:rax; 1:rdx;]")
    assert axiomatic.run(program).states == ["0:rax=0; 1:rdx=1; x={0,1};", "0:rax=2; 1:rdx=0; x={2,0};"]


PASSING = ["STR W2,[X1,#4] | LDR W0,[X3]", "STR W2,[X3] | LDR X4,[X1]"]
STATE = "uint64_t x; 0:X1=x; 1:X1=x; 0:X3=y; 1:X3=y; 0:X2=1; uint64_t 1:X4;"


def test_robust_and_fence():
    program = assembly("AArch64", STATE, PASSING, "exists (1:X0=1 /\\ 1:X4=0)")
    assert axiomatic.robust(program).verdict == "not-robust"
    for aim in ("robustness", "safety"):
        assert sorted(fence.kind for fence in axiomatic.fence(program, aim=aim).fences) == [
            "dmb.ld",
            "dmb.st",
        ]
    assert axiomatic.robust(halves("AArch64")).verdict == "robust"


def test_searches_of_whole_variables_leave_a_late_clash_alone():
    """Only the fourth iteration writes the byte that is read."""
    rows = [
        "L: STRB W2,[X1,X5] | LDRB W0,[X1,#3]",
        "ADD X5,X5,#1 |",
        "LDR W6,[X3] |",
        "CMP X5,#4 |",
        "CCMP W6,#0,#0,NE |",
        "B.EQ L |",
    ]
    program = assembly("AArch64", STATE, rows, "exists 1:X0=1")
    assert axiomatic.check(program, "sc").verdict == "reachable"
    with pytest.raises(axiomatic.InputError, match="does not apply"):
        axiomatic.check(program, "sc", method="forward")


TICKETS = """
#include <assert.h>
#include <pthread.h>
union { unsigned word; struct { unsigned short owner, next; }; } lock;
int count;
void *worker(void *_) {
  unsigned old;
  %s;
  unsigned short mine = old >> 16;
  if ((unsigned short)old != mine) while (__atomic_load_n(&lock.owner, __ATOMIC_ACQUIRE) != mine);
  count++;
  __atomic_store_n(&lock.owner, mine + 1, __ATOMIC_%s);
  return 0;
}
int main() {
  pthread_t a, b;
  pthread_create(&a, 0, worker, 0); pthread_create(&b, 0, worker, 0);
  pthread_join(a, 0); pthread_join(b, 0);
  assert(count == 2);
}
"""
ADD = "old = __atomic_fetch_add(&lock.word, 1 << 16, __ATOMIC_ACQUIRE)"
SWAP = """do old = __atomic_load_n(&lock.word, __ATOMIC_RELAXED);
  while (!__atomic_compare_exchange_n(&lock.word, &old, old + (1 << 16), 0, __ATOMIC_ACQUIRE, 0))"""


@pytest.mark.parametrize("take", [ADD, SWAP])
def test_a_ticket_lock_in_c(take):
    right, wrong = (axiomatic.parse(TICKETS % (take, order), "lock.c") for order in ("RELEASE", "RELAXED"))
    for model in ("sc", "tso", "aarch64", "riscv", "power"):
        assert axiomatic.check(right, model).verdict == "unreachable"
        assert axiomatic.check(wrong, model).verdict == (
            "unreachable" if model in ("sc", "tso") else "reachable"
        )
    with pytest.raises(axiomatic.SourceError, match=r"lock.c:1\d.*no meaning under rc11"):
        axiomatic.check(right)


def test_halves_may_be_set_up_under_rc11():
    text = TICKETS.replace("pthread_t a, b;", "lock.next = 0; pthread_t a, b;") % (ADD, "RELEASE")
    text = text.replace("__atomic_store_n(&lock.owner, mine + 1,", "__atomic_fetch_add(&lock.word, 1,")
    assert axiomatic.check(axiomatic.parse(text, "lock.c")).verdict == "unreachable"


def test_two_halves_are_read_in_any_order():
    threads = [[mixed.Step("store", "x", 0, 8, 1 << 32 | 1)], [mixed.Step("load", "x", n, 4) for n in (0, 4)]]
    program = axiomatic.parse(mixed.in_c(threads, [(1, 0, 1 << 32 | 1, 0)], negated=True), "halves.c")
    verdicts = [axiomatic.check(program, model).verdict for model in ("tso", "aarch64")]
    assert verdicts == ["unreachable", "reachable"]
    with pytest.raises(axiomatic.SourceError, match=r"read in smaller parts .* only for safety"):
        axiomatic.robust(program, "aarch64")


PARTS = "union { _Atomic long word; struct { atomic_int low, high; }; atomic_short quarters[4]; } u;"
RELAXED = "memory_order_relaxed"


@pytest.mark.parametrize("model", ["aarch64", "power"])
@pytest.mark.parametrize(
    "update",
    [
        f"long r = atomic_exchange_explicit(&u.word, -1, {RELAXED});",
        f"long r = 1; atomic_compare_exchange_strong_explicit(&u.word, &r, -1, {RELAXED}, {RELAXED});",
    ],
)
def test_what_an_exchange_writes_does_not_depend_on_its_other_pieces(model, update):
    sender = "STORE(x, 1, relaxed); STORE(u.low, 1, release);"
    receiver = f"{update} int own = LOAD(u.high, relaxed); assert(LOAD((&x)[own - own], relaxed) || r != 1);"
    assert axiomatic.check(c_program(sender, receiver, shared=PARTS), model).verdict == "reachable"


def test_an_acquire_may_take_several_cells_early_from_its_own_store():
    cut = "STORE(u.quarters[0], 1, relaxed); LOAD(u.word, acquire);"
    sender = f"{cut} STORE(u.high, 1, relaxed); STORE(x, 1, release);"
    receiver = (
        "int r = LOAD(x, relaxed); STORE(u.low, r, relaxed); assert(LOAD(u.word, acquire) >> 32 || !r);"
    )
    assert axiomatic.check(c_program(sender, receiver, shared=PARTS), "aarch64").verdict == "reachable"


@settings(max_examples=3)
@given(mixed.programs())
def test_c_agrees_with_assembly(threads):
    for model in ("sc", "aarch64"):
        allowed = states(threads, "AArch64", model)
        weakest = max(allowed - mixed.sequential_states(threads) or allowed)
        within, missed = (
            axiomatic.check(axiomatic.parse(mixed.in_c(threads, *claim), "t.c"), model, explain=False).verdict
            for claim in ((allowed, False), ([weakest], True))
        )
        assert within in (("unreachable",) if model == "sc" else ("unreachable", "bounded"))
        assert missed == "reachable"


@pytest.mark.parametrize(
    ("language", "rows"),
    [
        ("ARM", ["STR R2,[R1] | STR R2,[R1]", "LDRH R3,[R1] | LDR R4,[R1]"]),
        ("BPF", ["*(u32 *)(r1) = r2 | *(u32 *)(r1) = r2", "r3 = *(u16 *)(r1) | r4 = *(u32 *)(r1)"]),
    ],
)
def test_words_stay_whole_under_arm_and_bpf(language, rows):
    state = "0:R1=x; 1:R1=x; 0:R2=0x10001; 1:R2=0x20002;"
    first, second = 0x10001, 0x20002
    outcomes = axiomatic.run(assembly(language, state, rows, "locations [1:R4; x]"))
    assert outcomes.values == [(first, first), (second, first), (second, second)]


def test_an_explanation_cites_siblings_only_where_there_are_some(tmp_path):
    test = tmp_path / "a.litmus"
    for load, cited in (("movl (x),%eax", False), ("movw (x),%ax", True)):
        rows = f"movl $65537,(x) | movl (y),%ebx ;\nmovl $1,(y) | {load} ;"
        test.write_text(
            f"X86_64 a\n{{ x=65536; }}\nP0 | P1 ;\n{rows}\nexists (1:rbx=1 /\\ ~1:rax=1 /\\ ~1:rax=65537)"
        )
        [rule] = (line for line in invoke("check", test).stdout.splitlines() if "store-order" in line)
        assert ("siblings" in rule) == cited

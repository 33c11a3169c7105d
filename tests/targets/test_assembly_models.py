"""The AArch64 and RISC-V models, and dependencies through Power's store-conditional.

Each case puts some code between the two accesses of one thread, in a cycle that the other thread closes
with a full fence. The cycle is forbidden exactly when that code orders the two accesses.
"""

import pytest

import axiomatic
from axiomatic.frontends.litmus import parse
from axiomatic.support.errors import Source

# For each architecture: the prefix of its registers, a load, a store of 1, and a full fence.
SYNTAX = {
    "AArch64": ("X", "LDR W{to},[X{at}]", "STR W9,[X{at}]", "DMB SY"),
    "ARM": ("R", "LDR R{to},[R{at}]", "STR R9,[R{at}]", "DMB"),
    "RISCV": ("x", "lw x{to},0(x{at})", "sw x9,0(x{at})", "fence rw,rw"),
    "PPC": ("r", "lwz r{to},0(r{at})", "stw r9,0(r{at})", "sync"),
}


def orders(architecture, pair, code):
    """Register 1 holds what a first load read; 10, 11 and 12 point to x, y and z."""
    prefix, load, store, fence = SYNTAX[architecture]
    first, second = pair

    def access(kind, to, at):
        return (load if kind == "R" else store).format(to=to, at=at)

    ours = [access(first, 1, 10), *code.split("/"), access(second, 3, 11)]
    theirs = [
        access("W" if second == "R" else "R", 1, 11),
        fence,
        access("W" if first == "R" else "R", 3, 10),
    ]
    rows = "".join(f"{a} | {b};\n" for a, b in zip([*ours, ""], theirs + [""] * len(ours), strict=False))
    state = "".join(f"{n}:{prefix}{setting};" for n in (0, 1) for setting in ("9=1", "10=x", "11=y", "12=z"))
    before = f"0:{prefix}1=1" if first == "R" else f"1:{prefix}3=0"
    after = f"0:{prefix}3=0" if second == "R" else f"1:{prefix}1=1"
    text = f"{architecture} cycle\n{{{state}}}\nP0 | P1;\n{rows}exists ({before} /\\ {after})"
    return axiomatic.run(parse(Source("cycle", text))).observation == "Never"


def ordered_pairs(architecture, code):
    return " ".join(pair for pair in ("RR", "RW", "WR", "WW") if orders(architecture, pair, code))


ZERO = "EOR W0,W1,W1"
PICK = "CMP W1,#0 / CSEL W0,WZR,WZR,EQ"
ADDRESS = "ADD X11,X11,W0,SXTW"


@pytest.mark.parametrize(
    ("code", "pairs"),
    [
        ("NOP", ""),
        ("ISB", ""),
        ("DMB SY", "RR RW WR WW"),
        ("DMB LD", "RR RW"),
        ("DMB ST", "WW"),
        ("DSB ST", "WR WW"),
        ("DMB NSH", ""),
        ("CBZ W1,next / next:", "RW"),
        ("CBZ W1,next / next: ISB", "RR RW"),
        (f"{ZERO} / {ADDRESS}", "RR RW"),
        (f"{PICK} / {ADDRESS}", "RW"),
        (f"{ZERO} / STR W0,[X12] / LDR W0,[X12] / {ADDRESS}", "RR RW"),
        (f"{ZERO} / STR W0,[X12] / STR WZR,[X12] / LDR W0,[X12] / {ADDRESS}", ""),
        (f"{PICK} / STR W0,[X12] / LDR W0,[X12] / {ADDRESS}", "RW"),
        (f"{ZERO} / CAS W0,WZR,[X12] / {ADDRESS}", ""),
        ("STLR WZR,[X12] / LDAR W0,[X12]", "RR RW WR WW"),
        ("STLR WZR,[X12] / LDAPR W0,[X12]", ""),
        ("SWPAL W9,W0,[X12]", "RR RW WR WW"),
        ("SWPAL W9,WZR,[X12]", ""),
    ],
)
def test_aarch64(code, pairs):
    assert ordered_pairs("AArch64", code) == pairs


@pytest.mark.parametrize(
    ("code", "pairs"),
    [
        ("fence.i", ""),
        ("fence.tso", "RR RW WW"),
        ("fence w,r", "WR"),
        ("fence rw,w", "RW WW"),
        ("beq x1,x0,next / next:", "RW"),
        ("xor x5,x1,x1 / sw x5,0(x12) / lw x5,0(x12) / add x11,x11,x5", "RR RW"),
        ("xor x5,x1,x1 / add x6,x12,x5 / lw x5,0(x6)", "RW"),
        ("amoswap.w.aqrl x0,x9,(x12)", "RR RW WR WW"),
        ("amoswap.w.aq x0,x9,(x12)", ""),
        ("sw.rl x0,0(x12) / lw.aq x5,0(x12)", ""),
    ],
)
def test_riscv(code, pairs):
    assert ordered_pairs("RISCV", code) == pairs


@pytest.mark.parametrize(
    ("code", "pairs"), [("DSB ISH", "RR RW WR WW"), ("DMB ISHST", "WW"), ("DSB OSHST", "WW"), ("DMB NSH", "")]
)
def test_arm_barriers_with_a_domain(code, pairs):
    assert ordered_pairs("ARM", code) == pairs


def test_power_store_conditional_depends_on_its_operands():
    code = "lwarx r2,r0,r12 / stwcx. {},r0,r12 / bne next / next: isync"
    assert ordered_pairs("PPC", code.format("r1")) == "RR RW"
    assert ordered_pairs("PPC", code.format("r9")) == ""


@pytest.mark.parametrize(
    ("architecture", "state", "code", "stored"),
    [
        ("AArch64", "0:X1=x; 0:X2=1", "LDXR W0,[X1]; STXR W3,W2,[X1]", "Sometimes"),
        ("AArch64", "0:X1=x; 0:X2=1", "LDXR W0,[X1]; CLREX; STXR W3,W2,[X1]", "Never"),
        ("RISCV", "0:a0=x; 0:a1=y; 0:t0=1", "lr.w t1,(a1); sc.w t1,t0,(a0)", "Never"),
        ("PPC", "0:r1=x; 0:r2=1", "stwcx. r2,r0,r1", "Never"),
    ],
)
def test_a_store_conditional_needs_a_reservation(architecture, state, code, stored):
    text = f"{architecture} test\n{{{state}}}\nP0; {code};\nexists (x=1)"
    assert axiomatic.run(parse(Source("test", text))).observation == stored

"""What instructions compute, and which events they make."""

import pytest

from axiomatic.frontends.litmus import parse
from axiomatic.program import ops
from axiomatic.program.expressions import Address, registers_of, signed
from axiomatic.support.errors import Source, SourceError
from helpers.sequential import outcomes

STATES = {"X86": "", "X86_64": "", "PPC": "0:r2=x", "AArch64": "0:X2=x", "RISCV": "0:a0=x"}


def program(architecture, code):
    """One thread, with a pointer to x = -2. Slashes separate its instructions."""
    rows = "".join(f"{row};\n" for row in code.split("/"))
    return parse(Source("test", f"{architecture} test\n{{ x=-2; {STATES[architecture]} }}\nP0;\n{rows}"))


def run(architecture, code):
    test = program(architecture, code)
    return outcomes(test.threads[0], test.variables)


def results(architecture, *cases):
    return [(architecture, *case) for case in cases]


@pytest.mark.parametrize(
    ("architecture", "code", "expected"),
    results(
        "X86",
        ("MOV EAX,$5 / XCHG [x],EAX", {"EAX": 0xFFFFFFFE, "x": 5}),
        ("mov ebx,x / mov ecx,1 / add dword ptr [ebx+ecx*4-4],3", {"x": 1}),
        ("MOV EAX,2 / LOCK; XADD [x],EAX / SETZ BL / SETC BH", {"EAX": 0xFFFFFFFE, "EBX": 0x101, "x": 0}),
        ("MOV ECX,3 / again: ADD EAX,ECX / LOOP again", {"EAX": 6, "ECX": 0}),
    )
    + results(
        "X86_64",
        ("movq $-1,%rax / movl %eax,%ebx / movb $0,%ah", {"rax": -0xFF01, "rbx": 0xFFFFFFFF}),
        ("movslq x(%rip),%rax / movzbl %al,%ebx / leaq 8(,%rbx,2),%r8", {"rax": -2, "rbx": 254, "r8": 516}),
        (
            "movl $0x80000000,%eax / cmpl $1,%eax / setl %bl / setb %cl / seto %dl",
            {"rbx": 1, "rcx": 0, "rdx": 1},
        ),
        ("stc / incl %eax / adcl $0,%eax", {"rax": 2}),
        ("movl $7,%ebx / lock cmpxchgl %ebx,(x) / cmovne %ebx,%ecx", {"rax": 0xFFFFFFFE, "rcx": 7, "x": -2}),
        ("movl $-2,%eax / movl $7,%ebx / cmpxchgl %ebx,(x) / cmpxchgl %ecx,(x)", {"rax": 7, "x": 7}),
        ("movq $-1,%rax / mulq %rax", {"rax": 1, "rdx": -2}),
        ("movl $-7,%eax / cltd / idivl (x)", {"rax": 3, "rdx": 0xFFFFFFFF}),
        ("lock btsl $0,(x) / jc out / sarl $4,(x) / ret / out: incl %eax", {"x": 0xFFFFFFFF, "rax": 0}),
    )
    + results(
        "PPC",
        ("lwz r1,0(r2) / lwa r3,0(r2) / lhzx r4,r0,r2", {"r1": 0xFFFFFFFE, "r3": -2, "r4": 0xFFFE}),
        ("li r0,5 / addi r1,r0,1 / add r3,r0,r0 / subf r4,r1,r3", {"r1": 1, "r3": 10, "r4": 9}),
        ("lwz r1,0(r2) / cmpwi cr3,r1,0 / cmplwi r1,0 / blt out / bge cr3,out / li r3,1 / out:", {"r3": 1}),
        ("li r1,2 / andi. r3,r1,1 / beq+ out / li r1,0 / out:", {"r1": 2}),
        ("lis r1,0x8000 / rlwinm r3,r1,4,28,31 / srawi r4,r1,31", {"r1": -(1 << 31), "r3": 8, "r4": -1}),
        ("li r1,3 / mtctr r1 / again: addi r3,r3,2 / bdnz again", {"r3": 6}),
        ("addi r2,r2,-4 / stwu r1,4(r2)", {"r2": Address("x"), "x": 0}),
    )
    + results(
        "AArch64",
        ("MOV W0,#-1 / ADD W1,W0,#1 / ADD X3,X1,W0,SXTW #1", {"X0": 0xFFFFFFFF, "X1": 0, "X3": -2}),
        ("LDRSB W0,[X2] / LDRB W1,[X2],#4", {"X0": 0xFFFFFFFE, "X1": 0xFE, "X2": Address("x", 4)}),
        (
            "LDR W0,[X2] / CMP W0,#1 / CSET W1,LT / CSET W3,LO / CSINC W4,WZR,W1,EQ",
            {"X1": 1, "X3": 0, "X4": 2},
        ),
        ("MOV W0,#1 / LDSMAX W0,W1,[X2]", {"X1": 0xFFFFFFFE, "x": 1}),
        ("MOV W0,#1 / STUMAX W0,[X2]", {"x": 0xFFFFFFFE}),
        ("MOV W0,#-2 / MOV W1,#3 / CASAL W0,W1,[X2]", {"X0": 0xFFFFFFFE, "x": 3}),
        ("MOVZ X0,#0xab,LSL #16 / MOVK X0,#1 / UBFX X1,X0,#16,#4 / REV W3,W0", {"X1": 11, "X3": 0x100AB00}),
        ("LDR X0,=x / LDR W1,[X0] / TBNZ W1,#1,out / MOV X0,#0 / out:", {"X0": Address("x")}),
    )
    + results(
        "RISCV",
        ("li t0,0x7fffffff / addiw t1,t0,1 / addi t2,t0,1", {"x6": -(1 << 31), "x7": 1 << 31}),
        ("lw t0,0(a0) / lwu t1,(a0) / srliw t2,t0,1", {"x5": -2, "x6": 0xFFFFFFFE, "x7": 0x7FFFFFFF}),
        ("li zero,1 / li t0,7 / div t1,t0,x0 / rem t2,t0,x0", {"x6": -1, "x7": 7}),
        ("li t0,1 / amominu.w.aqrl t0,t0,(a0)", {"x5": -2, "x": 1}),
        ("li t0,-1 / bltu t0,x0,out / bgez t0,out / mulhu t1,t0,t0 / out:", {"x6": -2}),
    ),
)
def test_results(architecture, code, expected):
    found = run(architecture, code)
    assert found
    for outcome in found:
        final = outcome.registers | {"x": outcome.memory[Address("x")]}
        assert {name: final.get(name, 0) for name in expected} == expected


@pytest.mark.parametrize(
    ("architecture", "code", "events"),
    [
        ("X86", "INC [x] / LOCK INC [x] / MFENCE", ["R x, W x, R x X, W x X, F MFENCE"]),
        ("X86_64", "lock cmpxchgl %ebx,(x)", ["R x X"]),
        ("X86_64", "movnti %eax,(x) / clflush (x) / clwb (x)", ["W x NT, x FLUSH, x FLUSHOPT"]),
        ("PPC", "hwsync / sync 1 / lwarx r1,0,r2", ["F SYNC, F LWSYNC, R x X"]),
        ("AArch64", "LDAPR W0,[X2] / DMB ISHLD / SWPAL W0,W1,[X2]", ["R x Q, DMB.ISHLD F, R x A X, W x L X"]),
        ("AArch64", "LDADDA W0,WZR,[X2]", ["R x NoRet X, W x X"]),
        ("AArch64", "CASA W0,W1,[X2]", ["R x A X", "R x A X, W x X"]),
        ("RISCV", "amoadd.w.aq.rl x0,x0,(a0)", ["RW x AMO AcqRel X"]),
        ("RISCV", "fence / fence ir,ow / fence i,o", ["F Fence.rw.rw, F Fence.r.w"]),
    ],
)
def test_events(architecture, code, events):
    assert [", ".join(outcome.events) for outcome in run(architecture, code)] == events


def test_faults():
    assert [outcome.failure for outcome in run("X86", "DIV EBX")] == ["division by zero"]


def test_dependencies_survive():
    code = program("PPC", "xor r3,r1,r1 / cmpw r3,r3 / beq next / next:").threads[0].code.ops
    assigned = {op.target: set(registers_of(op.value)) for op in code if isinstance(op, ops.Assign)}
    (jump,) = (op for op in code if isinstance(op, ops.Jump))
    assert assigned == {"r3": {"r1"}, jump.condition: {"r3"}}  # The flags that nothing tests are gone.


def test_immediates_may_be_unsigned():
    (outcome,) = run("RISCV", "li t0,0xdeadbeefdeadbeef")
    assert outcome.registers["x5"] == signed(0xDEADBEEFDEADBEEF)


@pytest.mark.parametrize(
    ("architecture", "code", "message"),
    [
        ("X86", "MOV [x],[y]", "only one operand"),
        ("X86", "LOCK ADD EAX,[x]", "destination in memory"),
        ("X86", "LOCK MOV [x],1", "LOCK prefixes"),
        ("X86_64", "movq %eax,(x)", "64-bit operand"),
        ("X86_64", "movq %xmm0,(x)", "vector"),
        ("PPC", "lwzux r1,r0,r2", "r0 as its base"),
        ("PPC", "bla 64", "absolute addresses"),
        ("AArch64", "LD1 {V0.4S},[X2]", "vector"),
        ("AArch64", "LDR Q0,[X2]", "vector"),
        ("AArch64", "STG X0,[X2]", "memory tags"),
        ("AArch64", "TLBI VMALLE1", "translation tables"),
        ("AArch64", "DC CVAU,X2", "system instructions"),
        ("AArch64", "LDXR W0,[X2,#4]", "no offset"),
        ("AArch64", "UBFX W0,W1,#30,#4", "within 32 bits"),
        ("RISCV", "vle32.v v1,(a0)", "vector"),
        ("RISCV", "sfence.vma", "system instructions"),
        ("RISCV", "fence wr,r", "iorw"),
    ],
)
def test_refusals_name_their_cause(architecture, code, message):
    with pytest.raises(SourceError, match=message):
        program(architecture, code)

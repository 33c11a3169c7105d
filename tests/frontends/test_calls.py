"""Calls, returns and the addresses of labels in assembly."""

import pytest

import axiomatic


def states(text):
    return axiomatic.run(axiomatic.parse(text), "sc").states


@pytest.mark.parametrize(
    ("language", "result", "code"),
    [
        ("AArch64", "X0", "BL f; ADR X1,f; BLR X1; BL f; B end; f: ADD W0,W0,#1; RET; end:"),
        ("AArch64", "X0", "BL g; BL f; B end; g: MOV X9,X30; BL f; BL f; RET X9; f: ADD W0,W0,#1; RET; end:"),
        ("AArch64", "X0", "MOV W0,#1; B .+8; MOV W0,#9; ADD W0,W0,#2; RET; MOV W0,#9"),
        ("RISCV", "x10", "call f; la x5,f; jalr x5; jal f; j end; f: addi x10,x10,1; ret; end:"),
        ("PPC", "r3", "bl f; bl f; bl f; b end; f: addi r3,r3,1; blr; end:"),
        ("ARM", "R0", "BL f; CMP R0,#1; BLNE f; BLEQ f; BL f; B end; f: ADD R0,R0,#1; BX LR; end:"),
        ("X86_64", "rax", "call g; call f; ret; g: call f; call f; ret; f: incl %eax; ret"),
    ],
)
def test_a_function_returns_to_each_caller(language, result, code):
    program = axiomatic.parse(f"{language} t\n{{}}\nP0;\n{code};\nforall 0:{result}=3")
    assert axiomatic.run(program, "sc").states == [f"0:{result}=3;"]
    assert axiomatic.check(program, "sc").verdict == "unreachable"


def test_a_thread_can_run_anothers_code():
    text = """AArch64 t
    { 0:X1=P1:f; }
     P0     | P1        ;
     BLR X1 | B end     ;
     back:  | f:        ;
            | MOV W0,#4 ;
            | RET       ;
            | end:      ;
    locations [0:X0; 1:X0;]
    forall 0:X30=label:"P0:back" """
    assert states(text) == ['0:X0=4; 0:X30=label:"P0:back"; 1:X0=0;']


def test_a_jump_through_a_loaded_address_is_a_control_dependency():
    text = """AArch64 LB
    { ins_t *y=P1:skip; 0:X2=x; 0:X4=y; 0:X3=P1:store; 1:X2=x; 1:X4=y; 1:X0=1; }
     P0           | P1          ;
     LDR W1,[X2]  | LDR X3,[X4] ;
     STLR X3,[X4] | BR X3       ;
                  | store:      ;
                  | STR W0,[X2] ;
                  | skip:       ;
    exists (0:X1=1)"""
    assert axiomatic.check(axiomatic.parse(text)).verdict == "unreachable"
    assert axiomatic.check(axiomatic.parse(text.replace("STLR", "STR "))).verdict == "reachable"


@pytest.mark.parametrize(
    ("state", "code", "cause"),
    [
        ("", "BL nowhere", "no label nowhere"),
        ("", "B .+12; NOP", "no instruction at"),
        ("0:X1=P0:nowhere;", "BR X1", "P0 has no label nowhere"),
        ("0:X1=x;", "BR X1", "not the address of a label"),
        ("", "here: ADR X1,here; LDR W0,[X1]", "instruction fetch"),
    ],
)
def test_what_cannot_be_followed_is_an_error(state, code, cause):
    with pytest.raises(axiomatic.SourceError, match=cause):
        states(f"AArch64 t\n{{{state}}}\nP0;\n{code};\n")


def test_no_fence_is_inserted_among_relative_jumps():
    text = """AArch64 SB
    { 0:X1=x; 0:X2=y; 0:X3=1; 1:X1=y; 1:X2=x; 1:X3=1; }
     P0          | P1          ;
     STR W3,[X1] | STR W3,[X1] ;
     B .+4       | NOP         ;
     LDR W0,[X2] | LDR W0,[X2] ;
    exists (0:X0=0 /\\ 1:X0=0)"""
    with pytest.raises(axiomatic.SourceError, match="relative jump"):
        axiomatic.fence(axiomatic.parse(text))

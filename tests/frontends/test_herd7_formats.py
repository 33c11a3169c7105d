"""herd7's hashes, as mshowhashes7 7.58 gives them, and the tests that are beyond application level."""

import pytest

import axiomatic
from axiomatic.loading import hash_of
from axiomatic.support.errors import InputError


def one_thread(language, code, initial="", condition="x=0"):
    rows = "".join(f" {instruction} ;\n" for instruction in code.split("/"))
    return f"{language} t\n{{ x=0; {initial} }}\n P0 ;\n{rows}exists ({condition})\n"


HASHED = {
    one_thread(
        "AArch64",
        "ldr w0, [x1, 0]/z: a: LDP X2,X3,[X1],#16/NEG W4,W0/cset w5,ge/MOVK X6,#1,lsl 16/b.cs z/ADR X7,a",
        "uint64_t y[2]={1,2}; 0:X1=y; int *p=&x",
        "y[1]=2 /\\ 0:X10=0 /\\ 0:X2=1",
    ): "9c5d6797af8d8d9aafda7673331b2c86",
    one_thread(
        "ARM", "LDR R0,R1/ldrd r2,[r1,#4]/XOR R3,R0,R0/DMB SY/MOVT R4,#1/STR R0,[R1,R3,LSL #2]"
    ): "d0101087246a2b4bfc27d4acd70be38c",
    one_thread(
        "BPF", "r1=*(u32*)(r10+0)/if r1>=2 goto end/lock *(u64*)(r2 -8)+=r1/end:/r3 = -1"
    ): "206ec2051bd160bc9a2c0340051376fc",
    one_thread(
        "LISA", "r[a,b] r1 x/w[] x -1/mov r2 (ne r1 0)/b[] r2 L/L: rmw[a] r3 (add r3 1) x"
    ): "b177c5c4d90b1e9e475febb3714edfdb",
    one_thread(
        "PPC", "ld r1,0,r2/subi r3,r1,4/cmpw cr0,r1,r3/bnl L/hwsync/L: stw r1,0(%p)", "%p=x"
    ): "290267b7312d975bc612fc8e0a9f3450",
    one_thread(
        "RISCV", "li a0,16/addi t0,a0,0/amoswap.w.aq.rl a1,a0,0(s0)/lw a2,(s0)/fence"
    ): "9a7e5d22d54cbd881542928d71132e4b",
    one_thread("X86", "mov EAX,1/lock; inc [x]/CMP (EBX),$0/je L/L:"): "ba29d865ed632a5088c857974df2750d",
    one_thread(
        "X86_64", "MOVL $1,0(%rbx)/nop/lock addq $1,(x)/mfence", "0:rbx=x"
    ): "342d87cf1301d9639ca567a30a22c86b",
    "C t\n{ atomic_t y = ATOMIC_INIT(2); }\nP0(atomic_int *x, const int **p) { /* é */ *x = 1; }"
    "\nexists x=1": "a511d9c9e6b3eee860f8dcf96e9ac69d",
}


@pytest.mark.parametrize("text", HASHED, ids=lambda text: text.split()[0])
def test_hashes(text):
    assert hash_of(axiomatic.parse(text)) == HASHED[text]


@pytest.mark.parametrize(
    ("initial", "code", "feature"),
    [
        ("0:X1=PTE(x)", "NOP", "translation tables"),
        ("0:X1=pte_x", "LDR X0,[X1]", "translation tables"),
        ("pteval_t 0:X1", "NOP", "translation tables"),
        ("0:X1=A:red", "NOP", "memory tags"),
        ("0:X1=x", "STG X1,[X1]", "memory tags"),
        ("0:X0=NOP", "NOP", "instruction fetch"),
        ("0:X1=P0:L", "L: STR W0,[X1]", "instruction fetch"),
        ("uint128_t 0:V0.2D", "NOP", "vector"),
        ("", "MOV V0.B[0],W3", "vector"),
    ],
)
def test_system_features_are_refused_by_name(initial, code, feature):
    with pytest.raises(InputError, match=f"{feature}.* not supported"):
        axiomatic.check(axiomatic.parse(one_thread("AArch64", code, initial)))


def test_a_variant_in_the_header_is_refused_by_name():
    with pytest.raises(InputError, match=":2:9: error: the variant mte: memory tags"):
        axiomatic.parse(one_thread("AArch64", "NOP").replace("\n", "\nVariant=MTE,sync\n", 1))


def test_regions_in_c_mean_nothing_without_a_bell_file(tmp_path):
    test = axiomatic.parse("C t\n{}\nP0(int *x) { *x = 1; }\nregions: x:near\nforall x=1")
    assert axiomatic.run(test).observation == "Always"
    (tmp_path / "a.bell").write_text('"a"\nenum regions = \'near\n')
    with pytest.raises(InputError, match="only to LISA"):
        axiomatic.run(test, axiomatic.load_model("sc", bell=tmp_path / "a.bell"))


def test_line_ends_count_in_the_hash_of_c(tmp_path):
    (tmp_path / "t.litmus").write_bytes(b"C t\r\n{\r\n}\r\nP0(int *x) {\r\n*x = 1;\r\n}\r\nexists (x=1)\r\n")
    assert hash_of(axiomatic.load(tmp_path / "t.litmus")) == "814de9101a76c4b80ba9ea60784b8e0d"


def test_lisa_has_any_number_of_registers():
    test = axiomatic.parse(
        one_thread("LISA", "mov r50101 3/mov r07 r50101", condition="0:r50101=3 /\\ 0:r7=3")
    )
    assert axiomatic.run(test, "sc").states == ["0:r7=3; 0:r50101=3;"]

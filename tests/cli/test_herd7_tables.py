"""herd7's flags that choose, rename and change tests. herd7 7.58 gives the same logs."""

import json
import re
from pathlib import Path

import pytest

from axiomatic.cli.herd7 import herd7
from axiomatic.support.errors import InputError
from helpers.commands import invoke

SB = """X86 {name}
{header}
{{}}
 P0          | P1          ;
 MOV [x],$1  | MOV [y],$-1 ;
 MOV EAX,[y] | MOV EAX,[x] ;
locations [x;]
exists (0:EAX=0 /\\ 1:EAX=0)
"""
COHERENCE = """RISCV coww
{ 0:x6=x; }
 P0          ;
 li x5,1     ;
 sw x5,0(x6) ;
 li x5,2     ;
 sw x5,0(x6) ;
 lw x7,0(x6) ;
exists (x=1)
"""
SPIN = """X86 spin
{header}
{{}}
 P0             | P1         ;
 L: INC EBX     | MOV [x],$1 ;
 CMP [x],$0     |            ;
 JE L           |            ;
exists (0:EBX=1)
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name in "ab":
        Path(f"{name}.litmus").write_text(SB.format(name=name, header=""))
    Path("c.litmus").write_text("X86 c\nnot a test")


def logs(capsys, arguments, status=0, **files):
    for name, text in files.items():
        Path(name).write_text(text)
    assert herd7(arguments.split()) == status
    return "".join(capsys.readouterr())


@pytest.mark.parametrize(
    ("flags", "names"),
    [
        ("-names ab", "a b"),
        ("-names ab -excl ac", "b"),
        ("-excl ac", "b"),
        ("-names none", ""),
        ("-rename new -names ab", "b"),
        ("-rename new -rename newer -excl ac", "z y"),
        ("-conf choice.cfg", "b"),
    ],
)
def test_choosing_by_name(capsys, flags, names):
    files = {
        "ab": "a Allowed\nb",
        "ac": "a\n\nc\n",
        "none": "",
        "new": "# old new\na z\n",
        "newer": "a w\nb y",
    }
    output = logs(capsys, f"{flags} a.litmus b.litmus c.litmus", **files, **{"choice.cfg": "excl ac\n"})
    assert re.findall(r"^Test (\S+)", output, re.MULTILINE) == names.split()


def test_kinds(capsys):
    output = logs(capsys, "-kinds k a.litmus b.litmus", k='a "Forbid" % as SC has it\nb ???\n')
    assert "Test a Forbidden" in output and "No\nWitnesses\nPositive: 3 Negative: 1" in output
    assert "Test b Allowed" in output


def test_a_new_condition_keeps_the_locations_and_the_hash(capsys):
    output = logs(capsys, "-conds k a.litmus b.litmus", k='a "forall y=-1"\n')
    assert "Test a Required\nStates 1\n[x]=1; [y]=-1;\nOk\n" in output
    first, second = re.findall(r"Hash=\w+", output)
    assert first == second


def test_a_fault_in_a_new_condition_is_shown_in_its_file(capsys):
    assert "k:2:17: error: z is not a location" in logs(
        capsys, "-conds k a.litmus", 2, k='\na "exists x=1 /\\z=1"'
    )


@pytest.mark.parametrize(
    ("flag", "text", "complaint"),
    [
        ("-kinds", "a Sometimes", "k:1:3: error: expected Allowed"),
        ("-conds", "a exists x=1", "k:1:10: error: expected the name of a test, then"),
        ("-rename", "\na", "k:2:2: error: expected the test's new name"),
    ],
)
def test_faulty_files(flag, text, complaint):
    Path("k").write_text(text)
    with pytest.raises(InputError, match=complaint):
        herd7([flag, "k", "a.litmus"])


def test_hexa(capsys):
    output = logs(capsys, "-hexa true a.litmus")
    assert "0:EAX=0xffffffff; 1:EAX=0x1; [x]=0x1;\n" in output and "(0:EAX=0x0 /\\ 1:EAX=0x0)" in output


@pytest.mark.parametrize(
    ("arguments", "observation"),
    [
        ("-model sc.cat a.litmus", "Sometimes 1 3"),
        ("d.litmus", "Never 0 1"),
        ("-model sc d.litmus", "Sometimes 3 3"),
    ],
)
def test_through_keeps_only_what_narrows_co(capsys, arguments, observation):
    output = logs(capsys, f"-through all {arguments}", **{"d.litmus": COHERENCE})
    assert f" {observation}\nTime" in output


@pytest.mark.parametrize(("header", "states"), [("", 2), ("Unroll=4", 5), ("(*\nUnroll=4\n*)", 2)])
def test_a_tests_own_bound_comes_first(capsys, header, states):
    assert f"States {states}\n" in logs(
        capsys, "-unroll 1 s.litmus", **{"s.litmus": SPIN.format(header=header)}
    )


def test_a_test_can_ask_for_a_variant():
    Path("a.litmus").write_text(SB.format(name="a", header="Variant=Strict"))
    Path("m.cat").write_text('"m"\ninclude "cos.cat"\nif "strict" acyclic po | rf | co | fr end\n')
    output = invoke("run", "-m", "m.cat", "a.litmus", "b.litmus").stdout
    assert "Observation a Never" in output and "Observation b Sometimes" in output


def test_the_variant_of_a_test_holds_for_every_model():
    Path("a.litmus").write_text(SB.format(name="a", header="Variant=strict"))
    Path("m.cat").write_text('"m"\ninclude "cos.cat"\nif "strict" acyclic po | rf | co | fr end\n')
    compared = json.loads(invoke("compare", "-m", "m.cat", "-m", "tso", "--json", "a.litmus").stdout)
    assert list(compared["verdicts"].values()) == ["unreachable", "reachable"]
    assert "not-robust" in invoke("robust", "-m", "tso", "--against", "m.cat", "--json", "a.litmus").stdout


@pytest.mark.parametrize(("header", "option"), [("Variant=ETS2", ""), ("", "-variant ets2")])
def test_the_case_of_a_variant_is_ignored(header, option, capsys):
    given = {
        "a.litmus": SB.format(name="a", header=header),
        "m.cat": '"m"\ninclude "cos.cat"\nif "ETS2" acyclic po | rf | co | fr end\n',
    }
    assert "Observation a Never" in logs(capsys, f"{option} -model m.cat a.litmus", **given)


@pytest.mark.parametrize(("header", "fenced"), [("", True), ("Variant=lkmmv2", False)])
def test_the_variant_of_a_test_reaches_its_macros(header, fenced, capsys):
    given = {
        "k.litmus": f"C k\n{header}\n{{}}\nP0(int *x) {{ swap(x, 1); }}\nexists x=1",
        "k.def": "swap(X,V) __xchg{mb}(X,V)\n",
        "k.cat": "\"k\"\nenum Marks = 'once || 'mb\nflag ~empty F as fenced\n",
    }
    assert ("Flag fenced" in logs(capsys, "-macros k.def -model k.cat k.litmus", **given)) == fenced


def test_a_hash_in_the_header_is_kept(capsys):
    assert "\nHash=abc\n\n" in logs(
        capsys, "a.litmus", **{"a.litmus": SB.format(name="a", header="Hash=abc")}
    )

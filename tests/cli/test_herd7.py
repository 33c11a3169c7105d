"""axiomatic-herd7 and Result: comments, with a small model in the manner of the kernel's."""

import io
import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from axiomatic.cli.herd7 import herd7
from axiomatic.cli.main import cli
from axiomatic.support.errors import InputError
from helpers.unruly import TEST

FILES = {
    "sb.litmus": TEST.format(name="sb"),
    "library/small.cfg": "macros small.def\nbell small.bell\nconf more.cfg\nfontsize 8\n",
    "library/more.cfg": "model small.cat\n",
    "library/small.def": """
get(P) __load{once}(*P)
put(P,V) { __store{once}(*P,V); }
take(L) { __lock(L); }
""",
    "library/small.bell": '"Tags"\nenum Accesses = \'once\n',
    "library/small.cat": """"Small"
include "cross.cat"
with co from generate_orders(W | LKW, co0 | ([IW]; loc; [LKW]))
let fr = rf^-1; co
acyclic po | rf | co | fr as order
empty [LKW]; po-loc; [LKR] as self-deadlock
let Once = try Once with M
flag ~empty [M \\ Once \\ IW]; (rf | fr | co) & ext as data-race
flag ~empty [FW]; loc; [LKW] as lock-observed
""",
}
C = """C test
(*
 * {comment}
 *)
{{}}
P0(int *x, int *l) {{ {body} }}
P1(int *x) {{ int r = get(x); }}
exists ({condition})
"""


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("HERDLIB", raising=False)
    Path("library").mkdir()
    for name, text in FILES.items():
        Path(name).write_text(text)


def write_c(body, condition="1:r=1", comment=""):
    Path("c.litmus").write_text(C.format(body=body, condition=condition, comment=comment))


@pytest.mark.parametrize(
    ("flags", "observation"),
    [
        ("", "Sometimes 1 3"),
        ("-model x86tso.cat", "Sometimes 1 3"),
        ("-cat sc.cat -q -squished true -through none -timeout 5", "Never 0 3"),
        ("-model=sc.cat -engine sat", "Never 0 3"),
        ("-conf more.cfg -I library", "Never 0 3"),
        ("-set-libdir library -conf more.cfg -skipchecks order,data-race", "Sometimes 1 3"),
        ("-conf library/more.cfg -model x86tso.cat", "Sometimes 1 3"),
        ("-model x86tso.cat -conf library/more.cfg", "Never 0 3"),
        ("-speedcheck true", "Sometimes"),
        ("-speedcheck fast -engine sat", "Sometimes"),
    ],
)
def test_flags(capsys, flags, observation):
    assert herd7([*flags.split(), "sb.litmus"]) == 0
    assert f"\nObservation sb {observation}\nTime sb " in capsys.readouterr().out


def test_the_users_file_comes_before_our_model_of_that_name(capsys):
    Path("library/x86tso.cat").write_text('"Nothing is allowed"\nempty po\n')
    herd7(["-I", "library", "-model", "x86tso.cat", "sb.litmus"])
    assert "Observation sb Never 0 0\n" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("flags", "complaint"),
    [
        ("-model sc -skipcheck nothing", "no check named nothing"),
        ("-frobnicate 1", "unknown option -frobnicate"),
        ("-outcomereads true", "not supported"),
        ("-unroll many", "whole number"),
        ("-timeout nan", "positive number"),
        ("-show some", "one of none, prop"),
        ("-model", "needs a value"),
        ("-o absent", "folder that exists"),
        ("-conf loop.cfg", "nested more than"),
    ],
)
def test_refused_flags(flags, complaint):
    Path("loop.cfg").write_text("conf loop.cfg\n")
    with pytest.raises(InputError, match=complaint):
        herd7(["sb.litmus", *flags.split()])


@pytest.mark.parametrize(("stop", "logs"), [("false", 2), ("true", 1)])
def test_names_on_standard_input(capsys, monkeypatch, stop, logs):
    monkeypatch.setattr("sys.stdin", io.StringIO("sb.litmus\nabsent.litmus\nsb.litmus\n"))
    assert herd7(["-exit", stop]) == 2
    output, messages = capsys.readouterr()
    assert (output.count("Observation"), messages.count("\n")) == (logs, 1)


def test_an_unknown_macro_is_worded_for_the_kernels_scripts(capsys):
    write_c("poke(x);")
    assert herd7(["-conf", "library/small.cfg", "c.litmus"]) == 2
    assert ": Unknown macro poke (User error)\n" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "graphs"),
    [("-show prop", 1), ("-show neg", 3), ("-show all", 4), ("-show all -nshow 2", 2), ("-show none", 0)],
)
def test_pictures(flags, graphs):
    herd7([*flags.split(), "-doshow", "fr,absent", "-o", "library", "-suffix", "-tso", "sb.litmus"])
    assert Path("library/sb-tso.dot").read_text().count("digraph") == graphs


@pytest.mark.parametrize("engine", ["table", "sat"])
def test_an_observed_lock_keeps_its_states(capsys, engine):
    write_c("take(l); put(x, 1);", "1:r=1 /\\ l=0")
    herd7(["-conf", "library/small.cfg", "-engine", engine, "c.litmus"])
    output = capsys.readouterr().out
    assert "States 2\n1:r=0; [l]=0;\n1:r=1; [l]=0;\n" in output and "Flag lock-observed" in output


def test_a_local_may_be_called_continue(capsys):
    write_c("int continue = 1; while (continue) { continue = 0; put(x, 1); continue; put(x, 2); }", "x=1")
    herd7(["-conf", "library/small.cfg", "c.litmus"])
    assert "Observation test Always" in capsys.readouterr().out


@pytest.mark.parametrize("engine", ["table", "sat"])
@pytest.mark.parametrize(
    ("body", "comment", "mismatch"),
    [
        ("put(x, 1);", "Result: Sometimes (of course)", None),
        ("put(x, 1);", "Result: Maybe", None),
        ("put(x, 2);", "Result: Never", None),
        ("put(x, 1);", "Result: Always", "the observation is Sometimes"),
        ("put(x, 1);", "Result: Sometimes DATARACE", "it has no data race"),
        ("*x = 1;", "Result: Sometimes", "it has a data race"),
        ("*x = 1;", "Result: Never DATARACE", None),
        ("take(l); take(l);", "Result: DEADLOCK", None),
        ("take(l); take(l);", "Result: Never", "no execution ends"),
        ("take(l); take(l);", "Result: Maybe", "no execution ends"),
        ("take(l);", "Result: DEADLOCK", "some execution ends"),
        ("*x = 1;", "Result: Flag data-race", None),
        ("put(x, 1);", "Result: Flag lock-observed", "the flag is not raised"),
        ("put(x, 1);", "Result: Perhaps", "must begin with one of"),
        ("put(x, 1);", "", "no Result: comment"),
    ],
)
def test_result_comments(engine, body, comment, mismatch):
    write_c(body, comment=comment)
    arguments = f"check --expect-comments --conf library/small.cfg --engine {engine} --json c.litmus"
    result = CliRunner().invoke(cli, arguments)
    found = json.loads(result.stdout)["mismatch"]
    assert mismatch in found if mismatch else found is None
    assert result.exit_code == bool(mismatch)

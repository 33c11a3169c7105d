"""`fence`: what it chooses, and how it writes that into each format."""

import json

import pytest
from click.testing import CliRunner

import axiomatic
from axiomatic.cli.main import cli

SB = """X86 SB
{}
 P0             | P1          ;
 MOV [x],$1     | MOV [y],$1  ; (* the stores *)
 L: MOV EAX,[y] | MOV EAX,[x] ;
exists (0:EAX=0 /\\ 1:EAX=0)
"""
SB_FENCED = SB.replace(" L: MOV", " L: MFENCE      | MFENCE      ;\n    MOV")
MP = "shared x, y;\nthread A { x = 1; y = 1; }\nthread B { local a = y; local b = x; assert(a <= b); }\n"
OTHER = "shared x, y; thread Other { y = 1; fence(); local r = x; }\n"


def ax(text, **defines):
    return axiomatic.parse(text, "test.ax", defines=defines)


def kinds(repair):
    assert repair.verdict == "repaired"
    return [fence.kind for fence in repair.fences]


@pytest.mark.parametrize(
    ("model", "expected"),
    [("tso", []), ("pso", ["sfence"]), ("power", ["lwsync"] * 2), ("aarch64", ["dmb.st", "dmb.ld"])],
)
@pytest.mark.parametrize("aim", ["robustness", "safety"])
def test_light_fences_where_they_do(model, expected, aim):
    assert kinds(axiomatic.fence(ax(MP), model, aim=aim)) == expected


@pytest.mark.parametrize(
    ("model", "kind"), [("ra", "fence"), ("power", "sync"), ("riscv", "rw.rw"), ("rc11", "seq_cst")]
)
def test_store_buffering_needs_full_fences(model, kind):
    assert kinds(axiomatic.fence("SB", model)) == [kind] * 2


def test_costs_change_the_choice():
    repair = axiomatic.fence(ax(MP), "power", costs={"lwsync": 5})
    assert (kinds(repair), repair.cost) == (["sync"] * 2, 4)
    with pytest.raises(axiomatic.InputError, match="no fence lwsink"):
        axiomatic.fence(ax(MP), "power", costs={"lwsink": 5})


def test_porting_needs_fewer_fences_than_robustness():
    assert kinds(axiomatic.fence("SB", "power", against="tso")) == []
    assert kinds(axiomatic.fence("MP", "power", against="tso", strengthen=False)) == ["lwsync"] * 2


def test_a_template_is_fenced_once_and_keeps_its_constants():
    text = "const N = 0; shared v[2];\nthread P(i in 0..N) {\n  v[i] = 1;\n  local r = v[1 - i];\n}"
    assert axiomatic.fence(ax(text, N=1), "tso").fences == [(("P0", "P1"), 4, 3, "mfence", 2)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("\tx = 1; // one\n\tlocal r = y;\n", "\tx = 1; // one\n\tfence();\n\tlocal r = y;\n"),
        ("x = 1; cs: local r = y;", "x = 1; fence(); cs: local r = y;"),
        ("while (!y) {\n  x = 1;\n}", "while (!y) {\n  x = 1;\n  fence();\n}"),
        ("local r = xchg2() + y;", "local r = xchg2() + (fence(), y);"),
    ],
)
def test_the_layout_of_ax(before, after):
    text = OTHER + "fn xchg2() { return x = 1; }\nthread T {\n%s}"
    assert axiomatic.fence(ax(text % before), "tso").text == text % after


@pytest.mark.parametrize(
    "body",
    ["r = y;", "if (r) r = y; else { r = y; }", "do r = y; while (0);", "for (n in 0..0) /* ; */ r = y;"],
)
def test_a_lone_body_gets_braces(body):
    from axiomatic.frontends.edits.editor import Slot
    from axiomatic.frontends.edits.patch import Patch
    from axiomatic.frontends.edits.statements import StatementEditor

    text = OTHER + "thread T { local r; if (x) %s r = 2; }"
    program = ax(text % body)
    edits = StatementEditor(program).edits({Slot(text.index("%s")): ["fence()"]})
    assert Patch(program.source, edits).text == text % f"{{ fence(); {body} }}"


def test_a_label_moves_to_the_new_row():
    assert axiomatic.fence(axiomatic.parse(SB)).text == SB_FENCED


def test_a_table_on_one_line():
    text = "X86_64 SB\n{}\nP0|P1;movl $1,(x)|movl $1,(y);%smovl (y),%%eax|movl (x),%%eax;\nexists (x=1)"
    assert axiomatic.fence(axiomatic.parse(text % "")).text.replace(" ", "") == (
        text % "mfence|mfence;"
    ).replace(" ", "")


def test_a_fence_covers_every_transition_out_of_its_state():
    steps = ("a b write 1 %d", "b c read r %d", "b c read s %d")
    thread = "thread t%d\ninitial a\n" + "".join(f"transition {step}\n" for step in steps) + "end\n"
    text = thread % (0, 0, 1, 1) + thread % (1, 1, 0, 0)
    fenced = text.replace("b c read r", "b b_fenced mfence\ntransition b c read r").replace(
        "b c", "b_fenced c"
    )
    assert axiomatic.fence(axiomatic.parse(text, "test.txt")).text == fenced


def test_a_bug_under_sc_is_impossible():
    repair = axiomatic.fence(ax(MP.replace("a <= b", "a == b")), "power", aim="safety")
    assert (repair.verdict, repair.text) == ("impossible", None)
    assert repair.answer.explanation.under_sc


def test_an_obstacle_has_the_lines_of_the_original():
    text = "shared x, y;\nthread A {\n  x = 1;\n  y = 1;\n}\nthread B {\n  local a = y;\n  assert(a <= x);\n"
    late = "  while (any(0, 1)) a++;\n  assert(a < 4);\n}"
    witness = axiomatic.fence(ax(text + late), "power", aim="safety").answer.witness
    assert [span.line for span in witness.failed_assertions] == [10]


def test_fences_can_prevent_a_fault():
    program = ax("shared d, y; thread A { d = 1; y = 1; } thread B { if (y) local r = 1 / d; }")
    assert kinds(axiomatic.fence(program, "pso", aim="safety")) == ["sfence"]


def test_a_repair_within_a_bound_is_not_called_repaired():
    text = "shared v[2]; thread P(i in 0..1) { while (true) { v[i] = 1; local r = v[1 - i]; } }"
    repair = axiomatic.fence(ax(text), "tso", unroll=2)
    assert (repair.verdict, repair.cost) == ("bounded", 2)
    assert axiomatic.fence(ax(text), "tso").verdict == "repaired"


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "sb.litmus").write_text(SB)
    return lambda line: CliRunner().invoke(cli, ["fence", *line.split()], catch_exceptions=False)


def test_the_record(command):
    record = json.loads(command("sb.litmus --json").stdout)
    assert (record["verdict"], record["count"], record["cost"]) == ("repaired", 2, 4)
    assert [(f["thread"], f["line"], f["kind"]) for f in record["fences"]] == [
        ("P0", 5, "mfence"),
        ("P1", 5, "mfence"),
    ]
    assert "\n+ L: MFENCE " in record["diff"]


def test_every_other_byte_is_kept(command, tmp_path):
    def encoded(text):
        odd = text.encode().replace(b"\n", b"\r\n").replace(b"the stores", b"caf\xe9 \xf0\x9f")
        return b"\xef\xbb\xbf" + odd.rstrip()

    (tmp_path / "odd.litmus").write_bytes(encoded(SB))
    assert command("odd.litmus -o out.litmus").exit_code == 0
    assert (tmp_path / "out.litmus").read_bytes() == encoded(SB_FENCED)


def test_stray_bytes_earlier_on_the_line(command, tmp_path):
    text = OTHER.encode() + b"thread T { x = 1; /* \xf0\x9f \xc3\xa9 */ %slocal r = y; }"
    (tmp_path / "odd.ax").write_bytes(text % b"")
    assert command("odd.ax -m tso --in-place").exit_code == 0
    assert (tmp_path / "odd.ax").read_bytes() == text % b"fence(); "


@pytest.mark.parametrize(
    "line", ["sb.litmus -o sb.litmus", ". -o out.litmus", "sb.litmus --cost mfence=0", "SB -m tso --in-place"]
)
def test_refusals_leave_the_input_alone(command, tmp_path, line):
    assert command(line).exit_code == 2
    assert [path.read_text() for path in tmp_path.iterdir()] == [SB]

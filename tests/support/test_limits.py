"""Inputs past a limit are refused where they pass it, and large ones within the limits are answered."""

import re
from pathlib import Path

import pytest

import axiomatic
from axiomatic.support import limits
from helpers.commands import invoke


def series(text, count, separator="\n"):
    """Copies of `text`, in which @ counts from 1 and ` from 0."""
    return separator.join(text.replace("@", str(n + 1)).replace("`", str(n)) for n in range(count))


def x86(rows="MOV [x],$1;", ending="exists (x=1)", state=""):
    return f"X86 test\n{{ {state} }}\nP0;\n{rows}\n{ending}"


def c(body, threads=1):
    return "C test\n{}\n" + series(f"P`(int *x) {{ {body} }}", threads)


def test_the_manual_lists_every_limit():
    page = (Path(__file__).parents[2] / "docs" / "limits.md").read_text()
    listed = [int(number.replace(",", "")) for number in re.findall(r"\| ([\d,]+) \|", page)]
    assert listed == [value for name, value in vars(limits).items() if name.startswith("MAX_")]


PROGRAMS = {
    "nested too deeply": ("t.litmus", x86(ending="exists " + "(" * 10**6)),
    "64 bits": ("t.litmus", x86(f"MOV [x],${'9' * 10**5};")),
    "20,000 instructions": ("t.litmus", x86("MFENCE;" * 20_001)),
    "1,024 threads": ("t.litmus", f"X86 test\n{{}}\n{series('P`', 1025, '|')};"),
    "65,536 elements": ("t.litmus", x86(state="int a[65536]; int b[1];")),
    "100,000 tokens": ("t.ax", "thread T {" + ";" * 10**6 + "}"),
    "100,000 terms": ("t.ax", "thread T { local i, a[1024];" + "i = a[i];" * 100 + "}"),
    "1,024 elements": ("t.litmus", c("int a[1025];")),
    "never closed": ("t.ax", "thread T {} /* " + "/* " * 10**5),
}


@pytest.mark.parametrize("cause", PROGRAMS)
def test_programs_past_a_limit(cause):
    name, text = PROGRAMS[cause]
    with pytest.raises(axiomatic.SourceError, match=cause) as refusal:
        axiomatic.parse(text, name)
    assert len(str(refusal.value)) < 1000


MODELS = {
    "functions": "let f0 x = x\n" + series("let f@ x = f` x | f` x", 40) + "\nempty f40 po",
    "procedures": "procedure p0(x) = end\n"
    + series("procedure p@(x) = call p`(x) call p`(x) end", 40)
    + "\ncall p40(0)",
    "tuples": "let a0 = po\n" + series("let a@ = (a`, a`)", 60) + "\nlet s = {a60}",
    "products": "with r from cross({" + series("{po, [tag2events 'a@]}", 40, ",") + "})",
    "operators": "let a0 = rf\n" + series("let a@ = a`; rf", 501),
}


@pytest.mark.parametrize("kind", MODELS)
def test_models_past_a_limit(kind):
    with pytest.raises(axiomatic.SourceError, match=r"more than (100,000 terms|500 deep)"):
        axiomatic.parse_model(MODELS[kind])


@pytest.mark.parametrize(
    ("first", "levels", "threads"),
    [("m0(X) X", 30, 1), ("m0(X) { if (0) X; }", 30, 1), ("m0(X) X", 10, 100)],
    ids=["doubled", "dead", "threads"],
)
def test_macros_past_a_limit(first, levels, threads, tmp_path):
    (tmp_path / "m.def").write_text(f"{first}\n{series('m@(X) m`(X + X)', levels)}")
    model = axiomatic.load_model("sc", macros=tmp_path / "m.def")
    with pytest.raises(axiomatic.SourceError, match="100,000 terms"):
        axiomatic.parse(c(f"m{levels}(1);", threads), model=model)


@pytest.mark.parametrize(
    ("name", "line", "arguments"),
    [
        ("{}.cat", 'include "{}"', ["SB", "-m"]),
        ("{}.cfg", "conf {}", ["SB", "--conf"]),
        ("@{}", "{}", []),
    ],
    ids=["cat", "cfg", "index"],
)
@pytest.mark.parametrize(("levels", "copies", "cause"), [(30, 2, "100 times"), (60, 1, "50 deep")])
def test_includes_past_a_limit(name, line, arguments, levels, copies, cause, tmp_path):
    for level in range(levels):
        (tmp_path / name.format(level)).write_text(f"{line.format(name.format(level + 1))}\n" * copies)
    (tmp_path / name.format(levels)).write_text("# The last.")
    result = invoke("run", "-j", 1, *arguments, tmp_path / name.format(0))
    assert result.exit_code == 2 and cause in result.stderr


def test_files_past_a_limit(tmp_path):
    (tmp_path / "long.ax").write_text("\n" * (limits.MAX_FILE + 1))
    with pytest.raises(axiomatic.SourceError, match="more than 4,000,000 characters"):
        axiomatic.load(tmp_path / "long.ax")
    with pytest.raises(axiomatic.SourceError, match="NUL byte"):
        axiomatic.load_model("/dev/zero")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("shared x;\nthread T {\n" + "x = 1;\n" * 5001 + "}", "5,000 events at line 5003"),
        ("shared x; thread P(i in 0..4) {" + "x = 1;" * 4001 + "}", "20,000 events"),
        ("shared x; thread T { local r = x; for (n in 0..6000) r = r * 3 + 1; x = r; }", "too long a chain"),
    ],
    ids=["thread", "program", "chain"],
)
def test_events_past_a_limit(text, cause):
    with pytest.raises(axiomatic.LimitError, match=cause):
        axiomatic.run(axiomatic.parse(text, "t.ax"), "sc")


def test_large_inputs_within_the_limits():
    condition = series("x=@", 5000, r" \/ ")
    assert axiomatic.run(axiomatic.parse(x86(ending=f"exists {condition}"))).observation == "Always"
    program = axiomatic.parse("shared a[5000] = 1 + 2; thread T { a[1] = 1; }", "t.ax")
    assert sum(axiomatic.run(program, "sc").values[0]) == 3 * 4999 + 1


def test_shared_relations_are_visited_once():
    unions = "let a0 = po\n" + series("let a@ = (a` | rf) | (a` | fr)", 100)
    model = axiomatic.parse_model(f'include "cos.cat"\n{unions}\nacyclic a100\nirreflexive a100')
    assert axiomatic.run("SB", model).observation == "Never"


def test_nested_quantifiers_keep_to_the_time_limit():
    text = series("forall e@ in W do", 30) + f" empty {series('{e@}', 30, '&')}" + " end" * 30
    with pytest.raises(axiomatic.LimitError):
        axiomatic.run("SB", axiomatic.parse_model(text), timeout=0.05)

"""Files as editors and people save them give the same answers."""

import json
import re

import pytest

import axiomatic
from helpers.commands import invoke

TABLES = {
    "X86": ("", "EAX", "MOV [x],$-0x10 | MOV [y],$1;\nMOV EAX,[y] | MOV EAX,[x];"),
    "X86_64": ("", "rax", "movl $-0x10,(x) | movl $1,(y);\nmovl (y),%eax | movl (x),%eax;"),
    "PPC": ("r2", "r1", "li r1,-0x10 | li r1,1;\nstw r1,0(r2) | stw r1,0(r3);\nlwz r1,0(r3) | lwz r1,0(r2);"),
    "AArch64": (
        "X2",
        "X1",
        "MOV W1,#-0x10 | MOV W1,#1;\nSTR W1,[X2] | STR W1,[X3];\nLDR W1,[X3] | LDR W1,[X2];",
    ),
    "RISCV": ("a2", "a1", "li a1,-0x10 | li a1,1;\nsw a1,0(a2) | sw a1,0(a3);\nlw a1,0(a3) | lw a1,0(a2);"),
}


def table(architecture):
    pointer, result, rows = TABLES[architecture]
    state = "".join(f"{n}:{pointer}=x; {n}:{pointer[0]}3=y; " for n in (0, 1)) if pointer else ""
    return f"{architecture} SB\n{{ {state}}}\nP0 | P1;\n{rows}\nexists (0:{result}=0 /\\ 1:{result}=-16)\n"


C = """C SB
{}
P0(int *x, int *y) {
  atomic_store_explicit(x, -0x10, memory_order_relaxed);
  int r = atomic_load_explicit(y, memory_order_relaxed);
}
P1(int *x, int *y) {
  atomic_store_explicit(y, 1, memory_order_relaxed);
  int r = atomic_load_explicit(x, memory_order_relaxed);
}
exists (0:r=0 /\\ 1:r=-16)
"""
AX = """shared x, y;
thread A {
  x = -0x10;
  local r = y;
}
thread B {
  y = 1;
  local r = x;
}
exists (A.r == 0 && B.r == -16);
"""
AUTOMATA = "".join(
    f"thread t{n}\ninitial a\ntransition a b write -0x10 {n}\ntransition b c read r {1 - n}\nend\n"
    for n in (0, 1)
)
# Each format's extension, a program with four final states, and a comment.
PROGRAMS = {
    **{architecture: (".litmus", table(architecture), "(* é; | { *)") for architecture in TABLES},
    "C": (".litmus", C, "(* é; | { *)"),
    "ax": (".ax", AX, "/* é; } */ // /*"),
    "automata": (".txt", AUTOMATA, "# é end"),
}
HABITS = {
    "windows": lambda text, _: ("\ufeff" + text.replace("\n", "\r\n")).encode(),
    "terse": lambda text, _: text.replace(" ", "\t").rstrip().encode(),
    "airy": lambda text, _: ("\n" + text.replace("\n", "  \n\t\n")).encode(),
    "comments": lambda text, comment: text.replace("\n", f" {comment}\n").encode(),
    "latin-1": lambda text, comment: f"{comment}\n{text}".encode("latin-1"),
}


@pytest.mark.parametrize("habit", HABITS)
@pytest.mark.parametrize("format", PROGRAMS)
def test_programs_are_read_and_repaired_as_saved(format, habit, tmp_path):
    extension, text, comment = PROGRAMS[format]
    path, repaired = tmp_path / f"dé jà{extension}", tmp_path / f"réparé{extension}"
    path.write_bytes(saved := HABITS[habit](text, comment))
    model = "tso" if extension == ".ax" else None
    states = axiomatic.run(path, model).states
    assert len(states) == 4 and states == axiomatic.run(axiomatic.parse(text, path.name), model).states

    assert invoke("fence", path, "-o", repaired, *(["-m", model] if model else [])).exit_code == 0
    assert len(axiomatic.run(repaired, model).states) == 3
    written = repaired.read_bytes()
    if format != "automata":  # There a fence also renames a state.
        remaining = iter(written)
        assert all(byte in remaining for byte in saved)
    assert written[:3] == saved[:3] and written[-3:] == saved[-3:]
    assert written.count(b"\r\n") == (written.count(b"\n") if habit == "windows" else 0)


@pytest.mark.parametrize("change", [str.lower, str.upper])
@pytest.mark.parametrize("architecture", TABLES)
def test_letter_case(architecture, change):
    text = re.sub(r"\b(?!exists|x\b|y\b)\w+", lambda word: change(word[0]), table(architecture))
    changed, plain = (axiomatic.run(axiomatic.parse(t)) for t in (text, table(architecture)))
    assert (changed.states, changed.positive) == (plain.states, 1)


@pytest.mark.parametrize("habit", HABITS)
def test_models_and_indexes(habit, tmp_path):
    files = {
        "modèle.cat": ('"SC"\ninclude "cos.cat"\nacyclic [Once]; po | rf | co | fr\n', "(* é *)"),
        "m.bell": ("enum Accesses = 'once\n", "// é"),
        "m.def": ("get(P) __load{once}(*P)\nput(P,V) { __store{once}(*P,V); }\n", "/* é */"),
        "m.cfg": ("model modèle.cat\nbell m.bell\nmacros m.def\n", "# é"),
        "@all": ("é.litmus\n", "\n# é"),
    }
    for name, (text, comment) in files.items():
        latin = habit == "latin-1" and not text.isascii()  # A path cannot be in another encoding.
        (tmp_path / name).write_bytes(text.encode() if latin else HABITS[habit](text, comment))
    test = re.sub(r", memory_order_relaxed", "", C).replace("atomic_store_explicit", "put")
    (tmp_path / "é.litmus").write_text(test.replace("atomic_load_explicit", "get"))
    result = invoke("run", "--json", "--conf", tmp_path / "m.cfg", tmp_path / "@all")
    assert len(json.loads(result.stdout)["states"]) == 3


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-be", "utf-32"])
def test_wide_encodings_are_named(encoding, tmp_path):
    (tmp_path / "t.litmus").write_text(C, encoding)
    with pytest.raises(axiomatic.SourceError, match=r"t.litmus:1:1: error: this is not UTF-8.*UTF-16"):
        axiomatic.load(tmp_path / "t.litmus")


def test_an_empty_index_is_no_success(tmp_path):
    (tmp_path / "@all").write_text("# Nothing yet.\n")
    result = invoke("run", tmp_path / "@all")
    assert result.exit_code == 2 and "lists no files" in result.stderr

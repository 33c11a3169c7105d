"""How C reaches the checker: the compiler, its options, headers, folders and --resume."""

import json
from pathlib import Path

import pytest

import axiomatic
from axiomatic.frontends.llvm import clang
from axiomatic.support import files
from helpers.commands import invoke

ASSERTS = "#include <assert.h>\n%s\nint main(void) { assert(%s); }\n"


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def write(path, text):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(text)


def verdicts(*arguments):
    records = map(json.loads, invoke("check", "--json", *arguments).stdout.splitlines())
    return [record.get("verdict", "error") for record in records]


@pytest.mark.parametrize(
    ("options", "verdict"),
    [
        (["-D", "N"], "reachable"),
        (["-D", "N=(1 + 1)"], "unreachable"),
        (['-DN=sizeof "a"'], "unreachable"),
        (["--cflags=-O2 '-DN=3 - 1'"], "unreachable"),
        (["-DN=2", "--cflags=-m32"], "error"),
        (["-DN=2", "--cflags=-fsyntax-only"], "error"),
        (["-DN=2", "--cflags=--no-such-flag"], "error"),
        ([], "error"),
    ],
)
def test_options_reach_the_compiler(options, verdict):
    write("a.c", ASSERTS % ("", "N == 2"))
    assert verdicts("a.c", *options) == [verdict]


def test_optimising_cannot_hide_a_bug():
    write("a.c", "#include <stdlib.h>\nint main(void) { int *p = malloc(4); free(p); *p = 1; }")
    assert verdicts("a.c", "--cflags=-O3") == ["undefined"]


def test_a_constant_of_ax_is_still_an_integer():
    result = invoke("check", "dekker", "-m", "sc", "-D", "ROUNDS=two")
    assert result.exit_code == 2 and "NAME=INT" in result.stderr


@pytest.mark.parametrize("on_disk", [True, False])
@pytest.mark.parametrize("name", ["a.c", "-a.c", "@a.c", "my dir/\u00e9 #$.c", "A.C"])
def test_a_compile_error_is_clangs(name, on_disk):
    text = "int main(void) {\n  return missing;\n}\n"
    if on_disk:
        write(name, text)
    with pytest.raises(axiomatic.InputError) as caught:
        axiomatic.parse(text, name)
    assert str(caught.value).startswith(f"{name}:2:10: error: use of undeclared identifier 'missing'")


def test_an_access_that_clang_would_drop_is_an_error():
    with pytest.raises(axiomatic.InputError, match=r"a\.c:1:\d+: error: memory order"):
        axiomatic.parse("int x; int main(void) { __atomic_store_n(&x, 1, __ATOMIC_ACQUIRE); }", "a.c")


def test_text_finds_the_headers_beside_its_name():
    write("n.h", "#define N 1")
    write("my dir/n.h", "#define N 2")
    write("my dir/a.c", "not what is parsed")
    program = axiomatic.parse(ASSERTS % ('#include "n.h"', "N == 1"), "my dir/a.c")
    assert program.image.files == ("my dir/a.c", "my dir/n.h")
    (span,) = axiomatic.check(program).witness.failed_assertions
    assert (span.file, span.line, span.text) == ("my dir/a.c", 3, "int main(void) { assert(N == 1); }")


def test_linking_c_cpp_and_llvm():
    write("a.c", ASSERTS % ("int one(void), two(void);", "one() + two() == 3"))
    write("one.cc", 'extern "C" int one() { return 1; }')
    write("two.ll", "define i32 @two() {\n  ret i32 2\n}\n")
    assert verdicts("a.c", "--link", "one.cc", "--link", "two.ll", "--link", "a.c") == ["unreachable"]
    assert verdicts("a.c", "--link", "one.cc") == verdicts("a.c", "--link", "absent.c") == ["error"]


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(clang, "find_spec", lambda name: None)
    monkeypatch.setattr(clang, "wheel", clang.wheel.__wrapped__)
    result = invoke("check", "spinlock.c", "SB", "-j", "1")
    assert 'pip install ".[c]"' in result.stderr and "SB" in result.stdout


def test_a_folder_has_only_the_files_with_a_main():
    write("tests/a.c", ASSERTS % ("", "1"))
    write("tests/b.cpp", ASSERTS % ("", "0"))
    write("tests/part.c", '/* main() is elsewhere. */ char *usage = "main()"; int domain(void);')
    assert verdicts("tests") == ["unreachable", "reachable"]
    assert verdicts("tests/part.c") == ["error"]


def test_resume_counts_headers_options_and_linked_files():
    write("a.c", ASSERTS % ("#include <n.h>\nextern int m;", "N == m + D"))
    write("late/n.h", "#define N 1")
    write("m.c", "int m = 1;")

    def run(d=0):
        options = ["-I", "early", "-I", "late", "--link", "m.c", f"--cflags=-DD={d}", "--resume", "kept"]
        return *verdicts("a.c", *options), len(Path("kept").read_text().splitlines())

    assert run() == run() == ("unreachable", 1)
    write("late/n.h", "#define N 2")
    assert run() == ("reachable", 2)
    assert run(d=1) == ("unreachable", 3)
    write("m.c", "int m = 2;")
    assert run() == ("unreachable", 4)
    write("early/n.h", "#define N 3")
    assert run() == ("reachable", 5)


def test_shipped_files_stand_in_for_the_disk():
    write("include/n.h", "#define N 1")
    shipped = {"src/a.c": ASSERTS % ('#include "../include/n.h"', "N == 2"), "include/n.h": "#define N 2"}
    with files.only(shipped):
        assert axiomatic.check("src/a.c").verdict == "unreachable"

"""Random single-threaded C gives what the compiled program gives."""

import shutil
import subprocess
import sys

import pytest

import axiomatic
from helpers.random_c import PRELUDE, Function
from helpers.sampling import random_cases

FUNCTIONS = 12
DEFINED = ["-w", "-fwrapv", "-fno-strict-aliasing"]
TO_TEXT = [*DEFINED, "-S", "-emit-llvm", "-fno-vectorize", "-fno-slp-vectorize"]
# The commands by which users may make a .ll of their own.
ROUTES = {
    "source": None,
    "optimised": [sys.executable, "-m", "ziglang", "clang", "-O2", "-g"],
    "typed pointers": ["clang-14", "-O0"],
    "typed pointers, optimised": ["clang-14", "-O1", "-g"],
}

pytestmark = pytest.mark.skipif(not shutil.which("gcc"), reason="needs gcc")


def compiled_results(folder, text):
    calls = "".join(f'printf("%lu\\n", f{n}());' for n in range(FUNCTIONS))
    (folder / "native.c").write_text(f"#include <stdio.h>\n{text}int main(void) {{ {calls} }}")
    subprocess.run(["gcc", *DEFINED, "native.c", "-o", "native"], cwd=folder, check=True)
    return subprocess.run([folder / "native"], capture_output=True, text=True, check=True).stdout.split()


@pytest.mark.parametrize("route", ROUTES)
@random_cases(2, decided=1)
def test_random_c_gives_what_gcc_gives(tmp_path, route, random):
    command = ROUTES[route]
    if command and not shutil.which(command[0]):
        pytest.skip(f"needs {command[0]}")
    text = PRELUDE + "".join(Function(random).text(f"f{n}") for n in range(FUNCTIONS))
    checks = "".join(
        f"if (f{n}() != {result}ul) return 1;\n" for n, result in enumerate(compiled_results(tmp_path, text))
    )
    # It fails only if every result is right and nothing was undefined, so no early end can pass.
    path = tmp_path / "checked.c"
    path.write_text(f"{text}int main(void) {{\n{checks}abort(); }}")
    if command:
        subprocess.run([*command, *TO_TEXT, path.name], cwd=tmp_path, check=True)
        path = path.with_suffix(".ll")
    assert axiomatic.check(str(path), explain=False).verdict == "reachable"

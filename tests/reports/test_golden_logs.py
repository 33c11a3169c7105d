"""`run` prints herd7's log. Each stored log agreed with herd7 7.58 but for its Time lines.

To refresh one, write what `axiomatic run FILES` prints to golden/NAME.log, without those lines, and compare
it with what `herd7 FILES` prints, given `-model rc11.cat` for C. The files go in the order of ASCII.
"""

from pathlib import Path

import pytest

from axiomatic.support.files import shipped
from helpers.commands import invoke

GOLDEN = Path(__file__).parent / "golden"
FILES = {name: sorted((GOLDEN / name).iterdir()) for name in ("x86", "x86_64", "ppc", "aarch64", "riscv")}
# six-threads has 32,768 states.
FILES["c"] = sorted(
    path for path in Path(shipped("catalogs", "litmus")).iterdir() if path.stem != "six-threads"
)


@pytest.mark.parametrize("name", FILES)
def test_the_log_is_that_of_herd7(name):
    log = invoke("run", *FILES[name]).stdout.splitlines()
    expected = (GOLDEN / f"{name}.log").read_text().splitlines()
    assert [line for line in log if not line.startswith("Time ")] == expected

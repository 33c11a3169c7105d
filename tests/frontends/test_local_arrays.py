"""An index into a local array is a dependency, as it is in compiled code."""

import pytest

import axiomatic

CYCLE = """
shared x, y;
thread A {{ local t[2] = {{1, 0}}, u[2] = {{0, 1}}; local r = x; {} }}
thread B {{ local s = y; x = s; }}
exists (A.r == 1);
"""


def verdict(tmp_path, body, model):
    path = tmp_path / "cycle.ax"
    path.write_text(CYCLE.format(body))
    return axiomatic.check(path, model=model).verdict


@pytest.mark.parametrize("model", ["power", "riscv", "aarch64"])
@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("y = u[r];", "unreachable"),
        ("if (u[r]) y = 1;", "unreachable"),
        ("t[r] = 1; y = t[1];", "unreachable"),
        ("t[r] = 0; y = t[0];", "unreachable"),
        ("t[1] = r; y = t[any(0, 1)];", "reachable"),  # One element does not depend on another.
    ],
)
def test_load_buffering_through_an_index(tmp_path, body, expected, model):
    assert verdict(tmp_path, body, model) == expected

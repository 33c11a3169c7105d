"""The kernel's own model and scripts. LKMM names a copy of its tools/memory-model."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from click.testing import CliRunner

from axiomatic.cli.main import cli

LKMM = os.environ.get("LKMM", "")
pytestmark = pytest.mark.skipif(not LKMM, reason="LKMM is not set")


@pytest.mark.parametrize("engine", ["table", "sat"])
def test_every_comment_holds(engine):
    options = ["--expect-comments", "--engine", engine, "--conf", f"{LKMM}/linux-kernel.cfg"]
    result = CliRunner().invoke(cli, ["check", *options, f"{LKMM}/litmus-tests"])
    assert result.exit_code == 0
    assert result.stdout.count("as expected") == len(list(Path(LKMM, "litmus-tests").glob("*.litmus")))


@pytest.mark.skipif(not os.path.exists("/usr/bin/time"), reason="the scripts call /usr/bin/time")
def test_the_scripts_take_us_for_herd7(tmp_path):
    copy = Path(shutil.copytree(LKMM, tmp_path / "model"))
    for test in (copy / "litmus-tests").glob("*.litmus"):
        if not test.name.startswith("SB"):  # A process for each test would take long.
            test.unlink()
    (tmp_path / "herd7").symlink_to(Path(sys.executable).with_name("axiomatic-herd7"))
    environment = os.environ | {"PATH": f"{tmp_path}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run("scripts/checkalllitmus.sh", cwd=copy, env=environment, capture_output=True)
    assert done.returncode == 0
    assert b"Observation SB+poonceonces Sometimes 1 3" in done.stdout


@pytest.mark.parametrize(
    ("waiting", "verdict"),
    [
        ("rcu_read_lock(); rcu_read_unlock();", "unreachable"),
        ("rcu_read_unlock(); rcu_read_lock();", "reachable"),
    ],
)
def test_a_grace_period_can_end_while_a_loop_leaves_its_critical_section(waiting, verdict, tmp_path):
    (test := tmp_path / "wait.litmus").write_text(f"""C wait
    {{}}
    P0(int *x, int *y) {{
        rcu_read_lock();
        int r = READ_ONCE(*x);
        while (!READ_ONCE(*y)) {{ {waiting} }}
        rcu_read_unlock();
    }}
    P1(int *x, int *y) {{ WRITE_ONCE(*x, 1); synchronize_rcu(); WRITE_ONCE(*y, 1); }}
    exists (0:r=0)""")
    options = ["--expect", verdict, "--unroll", "1", "--conf", f"{LKMM}/linux-kernel.cfg"]
    assert CliRunner().invoke(cli, ["check", *options, str(test)]).exit_code == 0

"""Each C program of the catalogue is right as it stands, and wrong with -D BUG in the way that it says."""

import pytest

import axiomatic
from axiomatic.support import catalog
from helpers.real_c import flaw

BUGS = {
    "gate.c": "hang",
    "ms-queue.c": "memory race",
    "refcount.c": "memory",
    "ring-buffer.c": "race",
    "seqlock.c": "assertion",
    "singleton.cpp": "memory race",
    "spinlock.c": "race",
    "ticket-lock.c": "race",
    "treiber.c": "memory",
}


def test_every_program_is_listed():
    assert catalog.names("c") == sorted(BUGS)


@pytest.mark.parametrize("name", BUGS)
def test_it_is_safe_and_ends(name):
    program = axiomatic.load(name)
    assert axiomatic.check(program).verdict == "unreachable"
    assert axiomatic.live(program).verdict == "holds"


@pytest.mark.parametrize("name", BUGS)
def test_its_bug_is_found(name):
    assert flaw(axiomatic.load(name, defines={"BUG": 1})) in BUGS[name].split()


@pytest.mark.parametrize("model", ["arm", "aarch32"])
def test_the_spin_lock_on_32_bit_arm(model):
    assert axiomatic.check("spinlock.c", model).verdict == "unreachable"
    assert axiomatic.check(axiomatic.load("spinlock.c", defines={"BUG": 1}), model).verdict == "reachable"

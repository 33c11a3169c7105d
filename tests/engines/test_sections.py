"""Read-side critical sections in C files. A grace period waits for their ends, so none may be lost."""

import pytest

import axiomatic
from axiomatic.proofs.enumerated.search import Exploration
from helpers.kernel import litmus, model, needs_linux
from helpers.kernel_files import program, verdict
from helpers.sampling import give_up, random_cases

pytest.importorskip("ziglang")
pytestmark = needs_linux

RCU = "rcu_read_lock();", "rcu_read_unlock();", "synchronize_rcu();"
SRCU = "r1 = srcu_read_lock(&one);", "srcu_read_unlock(&one, r1);", "synchronize_srcu(&one);"
UPDATE = "WRITE_ONCE(x, 1); synchronize_rcu(); WRITE_ONCE(y, 1);"


@pytest.mark.parametrize(
    ("flavour", "inside", "after", "wrong", "expected"),
    [
        (RCU, "WRITE_ONCE(y, 1);", "", "BUG_ON(!READ_ONCE(y));", "unreachable"),
        (SRCU, "WRITE_ONCE(y, 1);", "", "BUG_ON(!READ_ONCE(y));", "unreachable"),
        (RCU, "", "WRITE_ONCE(y, 1);", "BUG_ON(!READ_ONCE(y));", "reachable"),
        (RCU, "while (!READ_ONCE(y));", "", "BUG();", "unreachable"),
        (RCU, "", "while (!READ_ONCE(y));", "BUG();", "reachable"),
        (RCU, "WRITE_ONCE(y, 1);", "", "if (!READ_ONCE(y)) r0 = 1;", "unreachable"),
        (RCU, "WRITE_ONCE(y, 1);", "", "if (READ_ONCE(y)) r0 = 1;", "undefined"),
    ],
)
def test_a_failure_after_a_grace_period_needs_the_reader_to_have_left(
    flavour, inside, after, wrong, expected
):
    enter, leave, wait = flavour
    reader = f"{enter} WRITE_ONCE(x, 1); {inside} {leave} {after}"
    assert verdict("linux", "r0 = 2;", f"if (READ_ONCE(x)) {{ {wait} {wrong} }}", reader) == expected


@pytest.mark.parametrize("look", ["READ_ONCE(y)", "xchg(&y, 0)"])
@pytest.mark.parametrize(("pause", "may_end"), [("", False), ("rcu_read_unlock(); rcu_read_lock();", True)])
def test_a_spin_that_leaves_its_section_lets_a_grace_period_end(look, pause, may_end):
    reader = f"rcu_read_lock(); r0 = READ_ONCE(x); while (!{look}) {{ {pause} }} rcu_read_unlock();"
    both = program(reader, UPDATE, last="BUG_ON(!r0);")
    assert axiomatic.check(both, model("linux")).verdict == ("reachable" if may_end else "unreachable")
    assert axiomatic.live(both, model("linux")).verdict == ("holds" if may_end else "fails")


def test_a_busy_reader_holds_up_nobody_between_its_sections():
    reader = f"{RCU[0]} while (!READ_ONCE(y)) {{ WRITE_ONCE(r0, !r0); {RCU[1]} {RCU[0]} }} {RCU[1]}"
    search = Exploration(program(reader, UPDATE), model("linux"), "livelocks", None)
    assert next(filter(None, search.evidence())).waits_for_nobody()


@pytest.mark.parametrize("domains", ["&one : &two", "&two : &one"])
def test_a_grace_period_does_not_stand_for_that_of_another_domain(domains):
    reader = "int i = srcu_read_lock(&one); r0 = READ_ONCE(x); r1 = READ_ONCE(y); srcu_read_unlock(&one, i);"
    updater = UPDATE.replace("rcu()", f"srcu(__axiomatic_choose(0, 1) ? {domains})")
    assert verdict("linux", reader, updater, last="BUG_ON(!r0 && r1);") == "reachable"


def _steps(random, own, others):
    def step():
        cell = random.choice(others)
        wait = f"while (!smp_load_acquire({cell})) {{ {random.choice(('', f'{RCU[1]} {RCU[0]}'))} }}"
        store = f"WRITE_ONCE(*{random.choice(own)}, 1);"
        return random.choice((store, store, store, f"r0 = READ_ONCE(*{cell});", wait))

    return " ".join(step() for _ in range(random.randint(1, 3)))


def bodies_of(random):
    """A reader, and an updater that may look at what it does."""
    check = f"BUG_ON({random.choice(('', '!'))}r0 && {random.choice(('', '!'))}READ_ONCE(*{{}}));".format
    rest = random.choice(("", "WRITE_ONCE(*y, 1);", "while (!smp_load_acquire(w));", check("z"), check("w")))
    before = random.choice(("r0 = READ_ONCE(*x);", "r0 = READ_ONCE(*x);", "WRITE_ONCE(*z, 1);"))
    after = random.choice(("", "WRITE_ONCE(*w, 1);", "WRITE_ONCE(*z, 1);"))
    reader = f"int r0 = 0; {RCU[0]} {_steps(random, 'xy', 'zw')} {RCU[1]} {rest}"
    return [reader, f"int r0 = 0; {before} {RCU[2]} {after} {check(random.choice('xy'))}"]


def verdicts_of(bodies):
    places = "int *x = seen, *y = seen + 1, *z = seen + 2, *w = seen + 3;"
    test = litmus("linux", "int *x, int *y, int *z, int *w", bodies)
    return verdict("linux", *(places + body for body in bodies)), axiomatic.check(
        test, model("linux"), unroll=2
    ).verdict


@random_cases(5, decided=0.5)
def test_a_c_file_fails_where_its_litmus_test_does(random):
    bodies = bodies_of(random)
    ours, theirs = verdicts_of(bodies)
    if ours == "bounded":
        give_up()
    assert (ours == "reachable") == (theirs == "reachable"), bodies

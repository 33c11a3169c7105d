"""The kernel's primitives and structs in C litmus tests."""

import pytest

import axiomatic
from helpers.kernel import HARDWARE, LINUX, litmus, model, needs_linux


def states(name, *parts):
    return axiomatic.run(litmus(name, *parts), model(name)).states


def verdict(name, *parts):
    return axiomatic.check(litmus(name, *parts), model(name), timeout=30).verdict


@pytest.mark.parametrize("name", [LINUX, "riscv"])
@pytest.mark.parametrize(
    ("call", "result", "after", "old"),
    [
        ("atomic_fetch_or(1, v)", 6, 7, 1),
        ("atomic_fetch_and_acquire(3, v)", 6, 2, 1),
        ("atomic_fetch_xor_release(3, v)", 6, 5, 1),
        ("atomic_fetch_andnot_relaxed(2, v)", 6, 4, 1),
        ("atomic_fetch_or(v, 1)", 6, 7, 1),  # This one is C11's.
        ("(atomic_or(8, v), 0)", 0, 14, 1),
        ("atomic_fetch_add_unless(v, 1, 6)", 6, 6, 1),
        ("atomic_inc_not_zero(v)", 1, 7, 1),
        ("atomic_try_cmpxchg(v, &old, 9)", 0, 6, 6),
        ("(old = 6, try_cmpxchg_acquire(v, &old, 9))", 1, 9, 6),
        ("atomic_cond_read_relaxed(v, VAL > old)", 6, 6, 1),
        ("likely(data_race(*v) + 1) + unlikely(old - 1)", 1, 6, 1),
    ],
)
def test_values(name, call, result, after, old):
    parts = "atomic_t *v", [f"int old = 1; int r = {call};"], "locations [0:r; 0:old; v]", "v = 6;"
    assert states(name, *parts) == [f"0:old={old}; 0:r={result}; [v]={after};"]


@pytest.mark.parametrize("name", [LINUX, *HARDWARE])
@pytest.mark.parametrize(
    ("wait", "orders"),
    [
        ("smp_cond_load_acquire(y, VAL);", True),
        ("smp_cond_load_relaxed(y, VAL);", False),
        ("smp_cond_load_relaxed(y, VAL); smp_acquire__after_ctrl_dep();", True),
        ("while (!READ_ONCE(*y)) cpu_relax();", False),
        ("int old; do old = 1; while (!try_cmpxchg_acquire(y, &old, 2));", True),
    ],
)
def test_waiting_for_a_flag(name, wait, orders):
    bodies = ["WRITE_ONCE(*x, 1); smp_store_release(y, 1);", f"{wait} BUG_ON(!READ_ONCE(*x));"]
    safe = ("unreachable", "bounded") if "cmpxchg" in wait else ("unreachable",)
    assert verdict(name, "int *x, int *y", bodies) in (safe if orders or name == "tso" else ("reachable",))


@pytest.mark.parametrize("name", [LINUX, "power"])
def test_a_relaxed_wait_orders_later_writes(name):
    bodies = [
        "smp_cond_load_relaxed(x, VAL); WRITE_ONCE(*y, 1);",
        "BUG_ON(smp_load_acquire(y)); WRITE_ONCE(*x, 1);",
    ]
    assert verdict(name, "int *x, int *y", bodies) == "unreachable"


@pytest.mark.parametrize("call", ["BUG()", "BUG_ON(*x == 0)", "WARN_ON(!*x)", "WARN_ON_ONCE(1)"])
def test_a_bug_or_a_warning_is_a_failure(call):
    assert verdict("sc", "int *x", [f"{call};"]) == "reachable"
    assert verdict("sc", "int *x", [f"if (WARN_ON(*x)) {call};"]) == "unreachable"


@needs_linux
def test_data_race_excuses_an_access():
    for read, expected in (("*x", "undefined"), ("data_race(*x)", "unreachable")):
        assert verdict("linux", "int *x", ["WRITE_ONCE(*x, 1);", f"int r = {read};"]) == expected


NODE = "struct node { int v; u8 small[2]; struct node *next; spinlock_t lock; };"


@pytest.mark.parametrize("name", [LINUX, "aarch64"])
@pytest.mark.parametrize(("publish", "seen"), [("rcu_assign_pointer", [1, 7]), ("WRITE_ONCE", [0, 1, 7])])
def test_publishing_a_struct(name, publish, seen):
    bodies = [
        f"WRITE_ONCE(b->v, 1); {publish}(a->next, b);",
        "struct node *p = rcu_dereference((*a).next); int r = READ_ONCE(p->v);",
    ]
    parts = (
        "struct node *a, struct node *b",
        bodies,
        "locations [1:r]",
        f"{NODE} struct node a = {{ 7, .next = &a }};",
    )
    assert states(name, *parts) == [f"1:r={value};" for value in seen]


def test_members_in_states_and_conditions():
    text = """C members
    {
        struct link { struct link *next; };
        struct item { u8 small[2]; struct link link; atomic_t count; };
        struct item a = { .small[1] = 257, .count = ATOMIC_INIT(4) };
        a.link.next = &b.link; 0:q = &a.count;
    }
    struct pair { int x, y; };
    P0(struct item *a, struct item *b, struct pair *c) {
        struct link *p = a->link.next;
        p->next = &a->link;
        b->small[0] = a->small[1] - 2;
        atomic_inc(&a->count);
        c->y = 2 * *q;
    }
    locations [0:p; b.small[0]; c.y]
    exists (b.link.next = a.link /\\ a.count = 5 /\\ c.x = 0)"""
    outcomes = axiomatic.run(axiomatic.parse(text), "sc")
    assert outcomes.observation == "Always"
    assert outcomes.states == [
        "0:p=b.link.next; [a.count]=5; [b.link.next]=a.link.next; [c.x]=0; [c.y]=10; b.small[0]=255;"
    ]


@needs_linux
def test_members_race_separately_and_may_be_locks():
    def both(first, second):
        return verdict("linux", "struct node *n", [first, second], "", NODE)

    locked = "spin_lock(&n->lock); n->v++; spin_unlock(&n->lock);"
    assert both("n->v = 1;", "n->next = n;") == both(locked, locked) == "unreachable"
    assert both("n->v = 1;", locked) == "undefined"


@pytest.mark.parametrize(
    ("state", "body", "ending", "message"),
    [
        ("", "n->w = 1;", "", "3:.*struct node has no member 'w'"),
        ("", "n.v = 1;", "", "'n' is a pointer to a struct: write ->v"),
        ("", "((struct other *)n)->v = 1;", "", "struct other is not defined"),
        ("", "*n = *n;", "", "not as a whole"),
        ("", "n[1].v = 1;", "", "arrays of structs"),
        ("", "(n + 1)->v = 1;", "", "arrays of structs"),
        ("", "struct node mine;", "", "cannot be local"),
        ("", "*(long *)&n->v = 1;", "", "no member of this type"),
        ("", "", "exists (n.w = 0)", "n.w is not a location"),
        ("n.w = 1;", "", "", "2:.*n has no member w"),
        ("n = 1;", "", "", "n is no scalar"),
        ("n.small = 1;", "", "", "n.small is no scalar"),
        ("struct node n = { .w = 1 };", "", "", "n has no scalar w"),
        ("struct node n = { 1, 2, 3, 0, 0, 0 };", "", "", "too many initial values"),
        ("struct node n = { 1, { 2, 3 } };", "", "", "instead of inner braces"),
        ("struct node n[2];", "", "", "arrays of structs"),
        (NODE, "", "", "defined twice"),
        ("struct bad { int a, a; };", "", "", "2:.*'a' is a member twice"),
    ],
)
def test_mistakes_with_structs(state, body, ending, message):
    with pytest.raises(axiomatic.InputError, match=message):
        litmus("sc", "struct node *n", [body], ending, NODE + state)

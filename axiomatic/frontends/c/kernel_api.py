"""The kernel's API in the language of .def files, for the names that the user's own file does not define."""

from collections.abc import Iterator
from functools import cache

from axiomatic.frontends.c.syntax import GRAMMAR, Macro

_ORDERS = {"": "mb", "_relaxed": "once", "_acquire": "acquire", "_release": "release"}
_OPERATORS = {"add": "+", "sub": "-", "and": "&", "or": "|", "xor": "^", "andnot": "&~"}
_FENCES = {
    "barrier": "barrier",
    "cpu_relax": "barrier",
    "smp_acquire__after_ctrl_dep": "rmb",
    **{f"smp_{kind}": kind for kind in ("mb", "rmb", "wmb")},
    **{
        f"smp_mb__{kind}": kind.replace("_", "-")
        for kind in ("before_atomic", "after_atomic", "after_spinlock", "after_unlock_lock")
    },
    **{f"rcu_read_{end}": f"rcu-{end}" for end in ("lock", "unlock")},
    **dict.fromkeys(("synchronize_rcu", "synchronize_rcu_expedited"), "sync-rcu"),
}
_OTHERS = """
    READ_ONCE(x) __load{once}(x)
    WRITE_ONCE(x,v) __store{once}(x,v)
    smp_load_acquire(p) __load{acquire}(*p)
    smp_store_release(p,v) __store{release}(*p,v)
    smp_store_mb(x,v) (WRITE_ONCE(x,v), smp_mb())
    smp_cond_load_relaxed(p,test) __cond_load{once}(p,test)
    smp_cond_load_acquire(p,test) __cond_load{acquire}(p,test)
    rcu_dereference(x) READ_ONCE(x)
    rcu_access_pointer(x) READ_ONCE(x)
    rcu_assign_pointer(x,v) __store{release}(x,v)
    RCU_INIT_POINTER(x,v) WRITE_ONCE(x,v)
    spin_lock(p) __lock(p)
    spin_unlock(p) __unlock(p)
    spin_trylock(p) __trylock(p)
    spin_is_locked(p) __islocked(p)
    data_race(e) __marked{once}(e)
    likely(e) !!e
    unlikely(e) !!e
    BUG() assert(0)
    BUG_ON(e) assert(!e)
    WARN_ON(e) __warn(e)
    WARN_ON_ONCE(e) __warn(e)
"""


def _exchanges(prefix: str) -> Iterator[str]:
    for suffix, order in _ORDERS.items():
        yield f"{prefix}xchg{suffix}(p,v) __xchg{{{order}}}(p,v)"
        yield f"{prefix}cmpxchg{suffix}(p,old,v) __cmpxchg{{{order}}}(p,old,v)"
        yield f"{prefix}try_cmpxchg{suffix}(p,old,v) __try_cmpxchg{{{order}}}(p,old,v)"


def _atomics(atomic: str) -> Iterator[str]:
    yield from _exchanges(f"{atomic}_")
    yield f"{atomic}_read(p) READ_ONCE(*p)"
    yield f"{atomic}_set(p,v) WRITE_ONCE(*p,v)"
    yield f"{atomic}_read_acquire(p) smp_load_acquire(p)"
    yield f"{atomic}_set_release(p,v) smp_store_release(p,v)"
    yield f"{atomic}_cond_read_relaxed(p,test) smp_cond_load_relaxed(p,test)"
    yield f"{atomic}_cond_read_acquire(p,test) smp_cond_load_acquire(p,test)"
    yield f"{atomic}_add_unless(p,v,limit) __atomic_add_unless{{mb}}(p,v,limit)"
    yield f"{atomic}_fetch_add_unless(p,v,limit) __atomic_fetch_add_unless{{mb}}(p,v,limit)"
    yield f"{atomic}_inc_not_zero(p) {atomic}_add_unless(p,1,0)"
    forms = {name: ("(v,p)", f"(p,{operator},v)") for name, operator in _OPERATORS.items()}
    for name, (given, passed) in (forms | {"inc": ("(p)", "(p,+,1)"), "dec": ("(p)", "(p,-,1)")}).items():
        yield f"{atomic}_{name}{given} __atomic_op{{noreturn}}{passed}"
        for suffix, order in _ORDERS.items():
            yield f"{atomic}_fetch_{name}{suffix}{given} __atomic_fetch_op{{{order}}}{passed}"
            if name in ("add", "sub", "inc", "dec"):
                yield f"{atomic}_{name}_return{suffix}{given} __atomic_op_return{{{order}}}{passed}"
        if name in ("sub", "inc", "dec"):
            yield f"{atomic}_{name}_and_test{given} {atomic}_{name}_return{given} == 0"
    for suffix in _ORDERS:
        yield f"{atomic}_add_negative{suffix}(v,p) {atomic}_add_return{suffix}(v,p) < 0"


@cache
def _texts() -> dict[str, str]:
    texts = [
        *_OTHERS.strip().split("\n"),
        *(f"{name}() __fence{{{kind}}}" for name, kind in _FENCES.items()),
        *_exchanges(""),
        *(text for atomic in ("atomic", "atomic64", "atomic_long") for text in _atomics(atomic)),
    ]
    return {text.partition("(")[0].strip(): text for text in texts}


def names() -> list[str]:
    return list(_texts())


@cache
def definition(name: str) -> Macro | None:
    """Each is parsed when it is first used."""
    return GRAMMAR.parse(_texts()[name], "macros")[0] if name in _texts() else None

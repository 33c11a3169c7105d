"""Random mixed-size programs, spelled for each architecture and in C, and their states under SC."""

from typing import NamedTuple

from hypothesis import strategies as st


class Step(NamedTuple):
    kind: str  # load, store, add, swap, cas (of 0) or fence
    variable: str
    offset: int  # From the least significant byte.
    size: int
    value: int = 0


@st.composite
def programs(draw, kinds=("load", "load", "store", "store", "add", "swap", "cas", "fence")):
    threads, number = [], 0
    for length in draw(st.sampled_from([(2, 2), (2, 3), (3, 3), (1, 2, 2)])):
        threads.append([])
        for _ in range(length):
            number += 1
            offset, size = draw(st.sampled_from([(0, 8), (0, 8), (0, 4), (4, 4)]))
            value = number * 0x100000001 % (1 << 8 * size)
            threads[-1].append(
                Step(draw(st.sampled_from(kinds)), draw(st.sampled_from("xxxy")), offset, size, value)
            )
    return threads


def readers(threads):
    steps = ((t, n, step) for t, thread in enumerate(threads) for n, step in enumerate(thread))
    return [(t, n) for t, n, step in steps if step.kind not in ("store", "fence")]


def sequential_states(threads):
    """What each reader reads, and then x and y."""

    def go(places, memory, read):
        if all(place == len(thread) for place, thread in zip(places, threads, strict=True)):
            yield (*(read[reader] for reader in readers(threads)), memory["x"], memory["y"])
        for t, n in enumerate(places):
            for kind, variable, offset, size, value in threads[t][n : n + 1]:
                mask, word = (1 << 8 * size) - 1, memory[variable]
                old = word >> 8 * offset & mask
                new = {"store": value, "swap": value, "add": old + value, "cas": old or value}.get(kind, old)
                word ^= (old ^ new & mask) << 8 * offset
                onward = (*places[:t], n + 1, *places[t + 1 :])
                yield from go(onward, memory | {variable: word}, read | {(t, n): old})

    return set(go((0,) * len(threads), {"x": 0, "y": 0}, {}))


def _aarch64(kind, size, target, source, base):
    t, s = (f"{'X' if size == 8 else 'W'}{n}" for n in (target, source))
    words = {"load": f"LDR {t}", "store": f"STR {s}", "add": f"LDADD {s},{t}", "swap": f"SWP {s},{t}"}
    return "DMB SY" if kind == "fence" else f"{words.get(kind, f'CAS {t},{s}')},[X{base}]"


def _riscv(kind, size, target, source, base):
    width = "d" if size == 8 else "w"
    words = {"load": f"l{width} x{target}", "store": f"s{width} x{source}"}
    return (
        "fence rw,rw"
        if kind == "fence"
        else f"{words.get(kind, f'amo{kind}.{width} x{target},x{source}')},0(x{base})"
    )


def _power(kind, size, target, source, base):
    words = {
        "load": f"{'ld' if size == 8 else 'lwz'} r{target}",
        "store": f"st{'d' if size == 8 else 'w'} r{source}",
    }
    return "sync" if kind == "fence" else f"{words[kind]},0(r{base})"


_SPELLINGS = {
    "AArch64": ("X", _aarch64, "ADD X{},X{},#{}"),
    "RISCV": ("x", _riscv, "addi x{},x{},{}"),
    "PPC": ("r", _power, "addi r{},r{},{}"),
}


def litmus(threads, language):
    """Its states are in the order of `sequential_states`."""
    r, spell, add = _SPELLINGS[language]
    state, columns = ["uint64_t x; uint64_t y;"], []
    for t, thread in enumerate(threads):
        state.append(f"{t}:{r}28=x; {t}:{r}29=y;")
        columns.append([f"P{t}"])
        for n, (kind, variable, offset, size, value) in enumerate(thread):
            state.append(f"uint64_t {t}:{r}{5 + n}; uint64_t {t}:{r}{20 + n}={value};")
            start = 8 - size - offset if language == "PPC" else offset
            columns[-1] += [
                add.format(10, 28 + (variable == "y"), start),
                spell(kind, size, 5 + n, 20 + n, 10),
            ]
    rows = [
        " | ".join(c[n] if n < len(c) else "" for c in columns) + ";" for n in range(max(map(len, columns)))
    ]
    shown = "".join(f"{t}:{r}{5 + n};" for t, n in readers(threads))
    return "\n".join([f"{language} mixed", f"{{ {' '.join(state)} }}", *rows, f"locations [{shown}x;y;]"])


def in_c(threads, states, negated):
    """It asserts that the final state is among `states` or, if `negated`, that it is not."""
    lines = ["#include <assert.h>", "#include <pthread.h>", "typedef unsigned u4; typedef unsigned long u8;"]
    lines.append("union { u8 u8[1]; u4 u4[2]; } x, y; u8 seen[3][3];")
    for t, thread in enumerate(threads):
        lines.append(f"void *t{t}(void *_) {{")
        for n, (kind, variable, offset, size, value) in enumerate(thread):
            place = f"&{variable}.u{size}[{offset // size}]"
            call = {
                "load": f"r{n} = __atomic_load_n({place}, 0)",
                "store": f"__atomic_store_n({place}, {value}ul, 0)",
                "add": f"r{n} = __atomic_fetch_add({place}, {value}ul, 0)",
                "swap": f"r{n} = __atomic_exchange_n({place}, {value}ul, 0)",
                "cas": f"__atomic_compare_exchange_n({place}, &r{n}, {value}ul, 0, 0, 0)",
                "fence": "__atomic_thread_fence(5)",
            }[kind]
            lines.append(f"  u{size} r{n} = 0; {call};")
        lines.append("".join(f" seen[{t}][{n}] = r{n};" for n in range(len(thread))) + " return 0; }")
    names = [*(f"seen[{t}][{n}]" for t, n in readers(threads)), "x.u8[0]", "y.u8[0]"]
    tests = (" & ".join(f"(v{n} == {value}ul)" for n, value in enumerate(state)) for state in sorted(states))
    lines.append("int main() { pthread_t t[3];")
    lines += [f"  pthread_create(&t[{t}], 0, t{t}, 0);" for t in range(len(threads))]
    lines += [f"  pthread_join(t[{t}], 0);" for t in range(len(threads))]
    lines += [f"  u8 v{n} = {name};" for n, name in enumerate(names)]
    return "\n".join([*lines, f"  assert({'!' * negated}(({') | ('.join(tests)}))); }}"])

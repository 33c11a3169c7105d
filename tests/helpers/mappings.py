"""Writes one small test in C, and in assembly by each mapping, as the ABIs and compilers spell them.

Bars part the threads, and spaces the operations. Each is its kind, location, value and orders, such as
W.x.1.rel, R.y.acq, F.sc, swap.x.1.ar, add.x.1.rlx and cas.x.0.rel.rlx. A cas has the value that it expects,
and writes 2. The value `r` is the one last read.
"""

from itertools import zip_longest

import axiomatic

ORDERS = {"rlx": "relaxed", "acq": "acquire", "rel": "release", "ar": "acq_rel", "sc": "seq_cst"}
ACQUIRING, RELEASING = ("acq", "ar", "sc"), ("rel", "ar", "sc")
CELLS = "xyz"


class C:
    header = "C"

    def __init__(self, mapping):
        self.mapping = mapping

    def result(self, n):
        return f"r{n}"

    def lines(self, n, kind, cell, value, order, failure):
        order = f"memory_order_{ORDERS[order]}"
        if kind == "cas":
            orders = f"{order}, memory_order_{ORDERS[failure]}"
            return [
                f"int r{n} = {value}; atomic_compare_exchange_strong_explicit({cell}, &r{n}, 2, {orders});"
            ]
        return {
            "F": [f"atomic_thread_fence({order});"],
            "W": [f"atomic_store_explicit({cell}, {value}, {order});"],
            "R": [f"int r{n} = atomic_load_explicit({cell}, {order});"],
            "swap": [f"int r{n} = atomic_exchange_explicit({cell}, {value}, {order});"],
            "add": [f"int r{n} = atomic_fetch_add_explicit({cell}, {value}, {order});"],
        }[kind]


class AArch64(C):
    """The last of each architecture's `registers` becomes 1 if a store-conditional fails."""

    header, registers = "AArch64", ("X10", "X11", "X12", "X20")

    def result(self, n):
        return f"X{n}"

    def lines(self, n, kind, cell, value, order, failure):
        if kind == "F":
            split = order == "rel" and self.mapping == "split"
            return ["DMB ISHLD", "DMB ISHST"] if split else ["DMB ISHLD" if order == "acq" else "DMB ISH"]
        at = f"[{self.registers[CELLS.index(cell)]}]"
        a, release = "A" * (order in ACQUIRING or failure in ACQUIRING), "L" * (order in RELEASING)
        if kind == "R":
            return [f"{'LDAPR' if (order, self.mapping) == ('acq', 'rcpc') else f'LD{a}R'} W{n},{at}"]
        given = [f"MOV W15,{value.replace('X', 'W') if value[0] == 'X' else '#' + value}", "MOV W16,#2"]
        if kind == "W":
            return [*given, f"ST{release}R W15,{at}"]
        if self.mapping != "llsc":
            if kind == "cas":
                return [*given, f"MOV W{n},W15", f"CAS{a}{release} W{n},W16,{at}"]
            return [*given, f"{'SWP' if kind == 'swap' else 'LDADD'}{a}{release} W15,W{n},{at}"]
        middle = {"swap": ["MOV W16,W15"], "add": [f"ADD W16,W{n},W15"], "cas": [f"CMP W{n},W15", "B.NE @E"]}
        store = [f"ST{release}XR W17,W16,{at}", "CBZ W17,@E", "MOV W20,#1", "@E:"]
        return [*given, f"LD{a}XR W{n},{at}", *middle[kind], *store]


class RISCV(C):
    header, registers = "RISCV", ("x10", "x11", "x12", "x20")

    def result(self, n):
        return f"x{n + 5}"

    def lines(self, n, kind, cell, value, order, failure):
        if kind == "F":
            return [{"acq": "fence r,rw", "rel": "fence rw,w", "ar": "fence.tso", "sc": "fence rw,rw"}[order]]
        at, r, full = (
            f"0({self.registers[CELLS.index(cell)]})",
            self.result(n),
            ["fence rw,rw"] * (order == "sc"),
        )
        aq, rl = ".aq" * (order in ACQUIRING or failure in ACQUIRING), ".rl" * (order in RELEASING)
        if kind == "R":
            return [*full, f"lw {r},{at}", *["fence r,rw"] * bool(aq)]
        given = [f"addi x15,{value},0" if value[0] == "x" else f"li x15,{value}", "li x16,2"]
        if kind == "W":
            return [*given, *["fence rw,w"] * bool(rl), f"sw x15,{at}", *full]
        if self.mapping == "amo":
            if kind == "cas":  # The front end follows herd7, so the operand's dependency is spelled out.
                depend = ["xor x17,x15,x15", "add x16,x16,x17"]
                return [*given, *depend, f"addi {r},x15,0", f"amocas.w{aq}{rl} {r},x16,{at}"]
            return [*given, f"amo{kind}.w{aq}{rl} {r},x15,{at}"]
        middle = {"swap": ["addi x16,x15,0"], "add": [f"add x16,{r},x15"], "cas": [f"bne {r},x15,@E"]}
        store = [f"sc.w{rl} x17,x16,{at}", "beq x17,x0,@E", "li x20,1", "@E:"]
        return [*given, f"lr.w{aq}{rl * (order == 'sc')} {r},{at}", *middle[kind], *store]


class Power(C):
    header, registers = "PPC", ("r10", "r11", "r12", "r20")

    def result(self, n):
        return f"r{n + 1}"

    def lines(self, n, kind, cell, value, order, failure):
        if kind == "F":
            return ["sync" if order == "sc" else "lwsync"]
        base, r = self.registers[CELLS.index(cell)], self.result(n)
        leading = ["sync"] if "sc" in (order, failure) else ["lwsync"] * (order in RELEASING)
        acquire = ["lwsync"] if self.mapping == "lwsync" else [f"cmpw {r},{r}", "beq @A", "@A:", "isync"]
        trailing = acquire * (order in ACQUIRING or failure in ACQUIRING)
        if kind == "R":
            return [*leading, f"lwz {r},0({base})", *trailing]
        given = [f"mr r15,{value}" if value[0] == "r" else f"li r15,{value}", "li r16,2"]
        if kind == "W":
            return [*given, *leading, f"stw r15,0({base})"]
        middle = {"swap": ["mr r16,r15"], "add": [f"add r16,{r},r15"], "cas": [f"cmpw {r},r15", "bne @F"]}[
            kind
        ]
        if self.mapping == "sunk" and kind == "cas" and failure != "sc":
            leading, middle = [], middle + leading
        store = [f"stwcx. r16,r0,{base}", "beq @S", "li r20,1", "@S:"]
        ending = ["@F:", *trailing] if failure in ACQUIRING else [*trailing, "@F:"]
        return [*given, *leading, f"lwarx {r},r0,{base}", *middle, *store, *ending]


class X86(C):
    header, registers = "X86_64", ()

    def result(self, n):
        return ("rbx", "rcx", "rdx", "rdi")[n]

    def lines(self, n, kind, cell, value, order, failure):
        if kind == "F":
            return ["mfence"] * (order == "sc")
        r = f"%{self.result(n)}"
        if kind == "R":
            return [f"movq ({cell}),{r}"]
        given = f"%{value}" if value[0] == "r" else f"${value}"
        if kind == "W" and (order, self.mapping) == ("sc", "xchg"):
            return [f"movq {given},%rsi", f"xchgq %rsi,({cell})"]
        return {
            "W": [f"movq {given},({cell})", *["mfence"] * (order == "sc")],
            "swap": [f"movq {given},{r}", f"xchgq {r},({cell})"],
            "add": [f"movq {given},{r}", f"lock xaddq {r},({cell})"],
            "cas": [f"movq {given},%rax", "movq $2,%rsi", f"lock cmpxchgq %rsi,({cell})", f"movq %rax,{r}"],
        }[kind]


def litmus(shape, language):
    """The test's text, and the names of what it observes."""
    columns, observed = [], list(CELLS)
    for thread, words in enumerate(shape.split("|")):
        lines, n = [], 0
        for position, word in enumerate(words.split()):
            kind, *rest = word.split(".")
            cell = None if kind == "F" else rest.pop(0)
            value = None if kind in ("F", "R") else rest.pop(0)
            value = language.result(n - 1) if value == "r" else value
            written = language.lines(n, kind, cell, value, rest[0], rest[-1] if kind == "cas" else None)
            lines += [line.replace("@", f"L{thread}{position}") for line in written]
            if kind not in ("F", "W"):
                observed.append(f"{thread}:{language.result(n)}")
                n += 1
        columns.append(lines)
    ending, threads = f"locations [{'; '.join(observed)};]\n", range(len(columns))
    if language.header == "C":
        arguments = ", ".join(f"atomic_int *{cell}" for cell in CELLS)
        body = "".join(f"P{n}({arguments}) {{ {' '.join(lines)} }}\n" for n, lines in enumerate(columns))
        return f"C test\n{{}}\n{body}{ending}exists (x=0)", observed
    pointers = "".join(
        f"{n}:{r}={c}; " for n in threads for r, c in zip(language.registers, CELLS, strict=False)
    )
    rows = [[f"P{n}" for n in threads], *zip_longest(*columns, fillvalue="")]
    if language.registers:
        ending += "filter (" + " /\\ ".join(f"{n}:{language.registers[-1]}=0" for n in threads) + ")\n"
    table = "".join(f"{' | '.join(row)} ;\n" for row in rows)
    return f"{language.header} test\n{{ {pointers}}}\n{table}{ending}exists (x=0)", observed


def states(shape, language, model):
    text, observed = litmus(shape, language)
    lines = axiomatic.run(axiomatic.parse(text), model).states
    named = (dict(item.strip("[;").replace("]", "").split("=") for item in line.split()) for line in lines)
    return {tuple(state[name] for name in observed) for state in named}

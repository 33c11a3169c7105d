"""Fuzzes every input format, guided by coverage: `python tests/helpers/fuzz.py --seconds 1800 [FOLDER ...]`.

It needs `pip install atheris`. The seeds are the catalogue, the strings in our tests and the files in each
FOLDER. Only an answer, a positioned error or a LimitError may come of an input. Any other is saved.
"""

import argparse
import ast
import os
import re
import signal
import sys
import tempfile
import traceback
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from random import Random
from zlib import crc32

from lark import Lark

ROOT = Path(__file__).parents[2]
FORMATS = (".litmus", ".ax", ".txt", ".cat", ".bell", ".def", ".cfg")
Input = tuple[str, str]  # A format and a text.

_TIMEOUT = 0.05
_HANG = 5  # Seconds of CPU time.
_LONGEST = 6000
_TOKEN = re.compile(r"\w+|\s+|\(\*|\*\)|/\\|\\/|[-+*/|&<>=!.]{2}|.", re.DOTALL)
_NUMBERS = [0, 1, -1, 2, 7, 32, 64, 65, 255, 1025, 65536, 2**31, 2**32, 2**63 - 1, -(2**63), 2**64 - 1, 2**64]
_ODD = [
    *"\t\r\n\f\"'#$%\\é٣²İ\u2028\ufeff",
    "(*",
    "*)",
    "/*",
    "//",
    "<<",
    "0x",
    "0xFF",
    "()",
    "{}",
    "[]",
    "_",
]
_C = "C test\n{}\nP0(int *x, int *y) { @ }\nP1(int *x, int *y) { *y = 1; int r = *x; }\nexists (x=1)"
_STATES = {"X86": "", "X86_64": "", "PPC": "0:r2=x", "AArch64": "0:X2=x", "RISCV": "0:a0=x"}
# What makes a whole input of a string from each test file, which goes in place of the @.
_FRAMES = {
    "assembly": [(".litmus", f"{a} test\n{{ x=2; {s} }}\nP0;\n@;\nexists (x=1)") for a, s in _STATES.items()],
    "assembly_models": [(".litmus", "@")],
    "litmus": [(".litmus", "@")],
    "c": [(".litmus", _C), (".litmus", "C test\n{}\n@"), (".def", "@")],
    "ax": [(".ax", "@"), (".ax", "shared x, y, a[3];\nthread T { @ }")],
    "persistency": [(".ax", "@"), (".litmus", "@")],
    "cat": [(".cat", "@"), (".bell", "@")],
}
_OPERATORS = "0 1 2 64 + - * / % << >> < == && || ! & ~ ++ -- += /= break continue x x y y a a r r "
# Each grammar's start, and the words for its terminals.
_GRAMMARS = {
    "cat": ("start", "po rf W R x x f f S map cross domain classes-loc 'a 'b \"a\" acyclic empty flag *"),
    "ax": ("start", _OPERATORS + "f g cas faa any fence assert load store flush"),
    "c": ("statements", _OPERATORS + "int char atomic_load atomic_store __load{once} __xchg{mb}"),
    "litmus": ("ending", "0 1 -1 x x a int 0:EAX 1:EAX %a"),
}
_AX = "shared x, y : 0..3, a[2];\nfn f(&v) { return v; }\nfn g(n) { y = n; }\nthread T { local r = x; @ }"
_CODE = ["$statement", "r = $expression; y = r;", "while ($expression) $statement", "$unary = $unary;"]
_CAT = [
    "$block",
    "empty $expression",
    "with r from $expression\nempty r & po",
    "let rec x = rf | $union\nempty x",
    "forall x in $simple do empty $expression end",
    "let rec f S = match S with {} -> $simple || x ++ R -> $union end\nempty f W",
]
# Texts in which each $rule stands for a phrase of the grammar.
_DERIVED = {
    ".cat": [("cat", f"let S = {{po, rf}} let f x = x let x = rf\n{text}") for text in _CAT],
    ".bell": [("cat", f"let S = W let x = {{'a}} let f (x, S) = x\n{text}") for text in _CAT],
    ".ax": [("ax", _AX.replace("@", text)) for text in [*_CODE, "} $_item thread U {"]],
    ".def": [("c", f"f(x, r) {{ {text} }}") for text in _CODE],
    ".litmus": [
        *(("c", _C.replace("@", f"int a[2], r = *x; {text}")) for text in _CODE),
        ("litmus", "X86 test\n{ int a[2]; }\nP0;\nMOV EAX,[x];\n$ending"),
    ],
}
_CONFIGURATION = (
    "# A comment\nmodel tso.cat\nbell fixed.bell\nmacros fixed.def\nvariant a,b\nconf fixed.cfg\n"
)
_AUTOMATON = """thread t # A comment
initial a
transition a b write + r 1 0
transition b c read r 1
transition c a check ! == r 0
transition c d lock
transition d e local s * r 2
transition e f unlock
transition f g mfence
end
"""
_NEIGHBOURS = {"fixed.bell": "enum A = 'once", "fixed.def": "get(P) __load{once}(*P)", "fixed.cfg": "cat sc"}


class HangError(BaseException):
    """Not an Exception, so that nothing on the way out can swallow it."""


@contextmanager
def _watchdog() -> Iterator[None]:
    def bark(*_: object) -> None:
        raise HangError

    signal.signal(signal.SIGPROF, bark)
    signal.setitimer(signal.ITIMER_PROF, _HANG)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)


def _questions(path: Path, text: str) -> Iterator[tuple[object, object]]:
    """Reads the file, and gives programs and models that put it to use."""
    import axiomatic
    from axiomatic.loading import macros_of

    choice = Random(text)
    if path.suffix in (".litmus", ".ax", ".txt"):
        program = axiomatic.load(path)
        models = ["sc", "tso", "ra", "rc11", "power", "ex86"]
        yield program, choice.choice(models) if path.suffix == ".ax" else None
    elif path.suffix == ".def":
        model = axiomatic.load_model("sc", macros=path)
        macros = list(macros_of(model).definitions.values())
        for macro in choice.sample(macros, min(3, len(macros))):
            call = f"{macro.name}({', '.join(['x', '1', '2'][: len(macro.parameters)])});"
            yield axiomatic.parse(_C.replace("@", call), model=model), model
    else:
        settings = {".cat": {"model": path}, ".bell": {"model": "sc", "bell": path}, ".cfg": {"conf": path}}
        yield choice.choice(["SB+fences", "CoRR", "2+2W"]), axiomatic.load_model(**settings[path.suffix])


def attempt(item: Input, folder: Path, run: bool = True) -> bool:
    """Whether the input is accepted. It raises what should never be raised."""
    import axiomatic

    path = folder / f"input{item[0]}"
    path.write_bytes(item[1].encode(errors="replace"))
    if item[0] == ".cfg":
        for name, text in _NEIGHBOURS.items():
            (folder / name).write_text(text)
    try:
        with _watchdog():
            for program, model in _questions(path, item[1]):
                if run:
                    engine = "sat" if len(item[1]) % 4 == 0 else "auto"
                    assert isinstance(
                        axiomatic.run(program, model, engine=engine, timeout=_TIMEOUT).states, list
                    )
    except axiomatic.SourceError as error:
        assert error.span.line >= 1 and 1 <= error.span.column <= len(error.span.text) + 1, error.span
        assert str(error).endswith("^")
        return False
    except axiomatic.LimitError:
        pass
    except axiomatic.InputError as error:
        if "no model is named" not in str(error):  # What a configuration lacks has no position.
            raise
        return False
    return True


def _test_strings() -> Iterator[Input]:
    for name, frames in _FRAMES.items():
        tree = ast.parse(next((ROOT / "tests").rglob(f"test_{name}.py")).read_text())
        for node in ast.walk(tree):
            if isinstance(node, ast.Constant) and isinstance(node.value, str) and " " in node.value:
                text = node.value.replace(" / ", ";\n") if name == "assembly" else node.value.replace("»", "")
                yield from ((format, frame.replace("@", text)) for format, frame in frames)


def seeds(scratch: Path, folders: Sequence[Path] = ()) -> dict[str, list[str]]:
    """Texts of each format."""
    found = [
        (".cfg", _CONFIGURATION),
        (".txt", _AUTOMATON),
        *(i for i in _test_strings() if attempt(i, scratch, run=False)),
    ]
    for folder in (ROOT / "catalogs", *folders):
        paths = (path for path in sorted(folder.rglob("*")) if path.suffix in FORMATS)
        found += [(path.suffix, path.read_text(errors="replace")[:_LONGEST]) for path in paths]
    return {format: [text for kind, text in found if kind == format] for format in FORMATS}


def _kind(character: str) -> str:
    return "digit" if character.isdigit() else "word" if character.isalpha() else "other"


def mutate(text: str, others: Sequence[str], random: Random) -> str:
    """Changes whole tokens and lines, often for their like, so that much of the result still parses."""
    tokens = _TOKEN.findall(text) or [" "]
    other = random.choice(others) + " "
    for _ in range(random.choice([1, 1, 1, 2, 4])):
        donor = random.choice([tokens, _TOKEN.findall(other)])
        solid = [index for index, token in enumerate(tokens) if token.strip()]
        at, start, length = random.choice(solid or [0]), random.randrange(len(donor)), random.randint(1, 8)
        kind = _kind(tokens[at][:1])
        match random.randrange(12):
            case 0:
                tokens[at : at + length] = [""]
            case 1:
                tokens[at : at + random.randrange(3)] = donor[start : start + length]
            case 2:
                tokens.insert(at, random.choice(_ODD))
            case 3:
                tokens[at:at] = tokens[at : at + length] * random.choice([1, 1, 2, 30, 300])
            case 4:
                tokens[at] = tokens[at].swapcase()
            case 5 | 6:
                lines = "".join(tokens).split("\n")
                at = random.randrange(len(lines))
                lines[at : at + random.randrange(2)] = [
                    random.choice(random.choice([text, other]).split("\n"))
                ]
                tokens = _TOKEN.findall("\n".join(lines)) or [" "]
            case 7:
                numbers = [index for index in solid if tokens[index].isdigit()]
                tokens[random.choice(numbers or [at])] = str(random.choice(_NUMBERS))
            case _:
                tokens[at] = random.choice([t for t in donor if t.strip() and _kind(t[0]) == kind] or [""])
    return "".join(tokens)[:_LONGEST]


def _spells(pattern: str, word: str) -> bool:
    found = re.match(pattern, f"{word} x")  # Some terminals look ahead for an operand.
    return found is not None and found[0] == word


@cache
def _productions(grammar: str) -> dict[str, list[list[str]]]:
    """What each symbol can stand for. A terminal stands for its own text, or for words that it matches."""
    parser = Lark.open(str(ROOT / "grammar" / f"{grammar}.lark"), start=_GRAMMARS[grammar][0], lexer="basic")
    found: dict[str, list[list[str]]] = {}
    for rule in parser.rules:
        found.setdefault(rule.origin.name, []).append([symbol.name for symbol in rule.expansion])
    found |= {name.removeprefix("structured__"): options for name, options in found.items()}
    keywords = {terminal.pattern.value for terminal in parser.terminals}
    for terminal in parser.terminals:
        pattern, words = terminal.pattern, _GRAMMARS[grammar][1].split()
        fitting = [w for w in words if w not in keywords and _spells(pattern.to_regexp(), w)]
        found[terminal.name] = [
            [f" {word}"] for word in ([pattern.value] if pattern.type == "str" else fitting)
        ]
    return found


def derive(grammar: str, rule: str, random: Random) -> str:
    """A sentence of a grammar. It reaches combinations that no seed is near."""
    productions, pending, words = _productions(grammar), [rule], []
    brevity = random.uniform(0.5, 4)
    for step in range(600):
        if not pending:
            break
        if (symbol := pending.pop())[0] == " ":
            words.append(symbol)
        elif options := productions[symbol]:
            bias = brevity + len(pending) / 6 + step / 150  # Towards short expansions, so that it ends.
            pending += reversed(random.choices(options, [(1 + len(o)) ** -bias for o in options])[0])
    return "".join(words)


def invent(format: str, seeds: Sequence[str], random: Random) -> str:
    """A new text of a format."""
    frames = _DERIVED.get(format)
    if not frames or random.random() < 0.5:
        return mutate(random.choice(seeds), seeds, random)
    grammar, frame = random.choice(frames)
    return re.sub(r"\$(\w+)", lambda rule: derive(grammar, rule[1], random), frame)


def _decode(data: bytes) -> Input:
    return FORMATS[data[0] % len(FORMATS) if data else 0], data[1:].decode(errors="replace")


def _encode(format: str, text: str) -> bytes:
    return bytes([FORMATS.index(format)]) + text.encode()


def main() -> None:
    import atheris

    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="*", type=Path, metavar="FOLDER")
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--out", type=Path, help="for the finds and the corpus, which a later run continues")
    parser.add_argument("--keep-going", action="store_true", help="do not stop at the first find")
    options = parser.parse_args()
    out = options.out or Path(tempfile.mkdtemp(prefix="fuzz-"))
    (out / "corpus").mkdir(parents=True, exist_ok=True)
    with atheris.instrument_imports(include=["axiomatic"]):
        texts = seeds(out, options.folders)  # It imports every front end.
    for format in FORMATS:
        for text in texts[format]:
            (out / "corpus" / f"seed-{crc32((format + text).encode())}").write_bytes(_encode(format, text))
    places = set()

    def test(data: bytes) -> None:
        item = _decode(data)
        try:
            attempt(item, out)
        except (Exception, HangError) as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            place = f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}"
            if place not in places:
                places.add(place)
                (out / f"{place}{item[0]}").write_text(item[1])
                print(f"FOUND {out / place}{item[0]}\n{traceback.format_exc(-6)}", flush=True)
            if not options.keep_going:
                raise

    def mutator(data: bytes, size: int, seed: int) -> bytes:
        (format, text), random = _decode(data), Random(seed)
        if random.random() < 0.3:  # So that the formats with few seeds get their share.
            format = random.choice(FORMATS)
            return _encode(format, invent(format, texts[format], random))[:size]
        if random.random() < 0.1:
            return atheris.Mutate(data, size)
        return _encode(format, mutate(text, texts[format], random))[:size]

    flags = [f"-max_total_time={options.seconds}", f"-max_len={_LONGEST}", f"-artifact_prefix={out}{os.sep}"]
    atheris.Setup(
        [sys.argv[0], *flags, "-print_final_stats=1", str(out / "corpus")], test, custom_mutator=mutator
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()

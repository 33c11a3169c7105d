"""Times every command on a small and a large input, through the command line and through the API.

python benchmarks/commands.py

The API's time leaves out start-up: the process has answered the small question once before.
"""

import tempfile
from pathlib import Path
from time import process_time

import families
from measure import heading, measure, need, row

import axiomatic

FLAGS = """shared flag[{n}];
thread T(i in 0..{n} - 1) {{ flag[i] = 1; await(flag[(i + 1) % {n}] == 1); }}"""
JOURNAL = """shared entry[{n}], used;
thread T {{ for (k in 0..{n} - 1) {{ entry[k] = k + 1; flushopt(entry[k]); }} used = 1; }}"""
# The command, its model, a small input and a large one.
JOBS = [
    ("run", "power", families.chain(3), families.chain(14)),
    ("check", "tso", families.history(16, seed=7), families.history(256, seed=7)),
    ("robust", "power", families.chain(3), families.chain(24)),
    ("fence", "tso", *(families.ring(n).replace("MFENCE", "") for n in (2, 24))),
    ("races", "sra", families.ticket(2), families.ticket(8)),
    ("live", "tso", FLAGS.format(n=2), FLAGS.format(n=7)),
    ("crash", "ex86", JOURNAL.format(n=2), JOURNAL.format(n=12)),
    ("compare", "ra", families.ring(2), families.ring(8)),
    ("graph", "ra", families.history(8, seed=7), families.history(64, seed=7)),
]


def ask(command: str, path: Path, model: str) -> None:
    if command == "compare":
        axiomatic.compare(path, ["tso", model])
    elif command == "graph":
        axiomatic.check(path, model).witness.to_dot()
    else:
        getattr(axiomatic, command)(path, model)


def main() -> None:
    need()
    heading("Command", "Model", "Small, CLI", "Small, API", "Large, CLI", "Large, API")
    with tempfile.TemporaryDirectory() as folder:
        for command, model, *texts in JOBS:
            cells = []
            for n, text in enumerate([texts[0], *texts]):
                path = Path(folder, f"{command}{n}.{'ax' if text.startswith('shared') else 'litmus'}")
                path.write_text(text)
                started = process_time()
                ask(command, path, model)
                seconds = process_time() - started
                models = ["-m", "tso"] * (command == "compare") + ["-m", model]
                cells += [
                    f"{measure(['axiomatic', command, *models, str(path)]).seconds:.2f} s",
                    f"{seconds:.3f} s",
                ]
            row(command, model, *cells[2:])


if __name__ == "__main__":
    main()

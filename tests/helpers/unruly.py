"""A batch command whose tests misbehave as their names say. Each result is the name and the process."""

import os
import signal
import sys
import time

from axiomatic.batch import pool as workers
from axiomatic.batch.jobs import Job, Result
from axiomatic.cli.batches import Settings, run_batch
from axiomatic.cli.process import exit_statuses

TEST = "X86 {name}\n{{ }}\n P0 | P1 ;\n MOV [x],$1 | MOV [y],$1 ;\n MOV EAX,[y] | MOV EAX,[x] ;\n"
TEST += "exists (0:EAX=0 /\\ 1:EAX=0)\n"


def write_tests(folder, names):
    folder.mkdir(exist_ok=True)
    paths = [folder / f"{n:04}.litmus" for n in range(len(names))]
    for path, name in zip(paths, names, strict=True):
        path.write_text(TEST.format(name=name))
    return paths


def ask(job, program, model):
    if program.name == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if program.name == "bug":
        raise KeyError("oops")
    if program.name == "garbled":
        return Result("fine", record={"not JSON": {1}})
    if program.name == "greedy":
        raise MemoryError
    time.sleep({"slow": 0.6, "stuck": 60}.get(program.name, 0))
    return Result("fine", record={"name": program.name, "process": os.getpid()})


if __name__ == "__main__":
    folder, processes, timeout = sys.argv[1:]
    workers._GRACE = 0
    with exit_statuses():
        job = Job("unruly", ask, {}, timeout=float(timeout), as_json=True)
        sys.exit(run_batch(job, [folder], int(processes), Settings()))

"""Runs a job over many files, and prints the results in input order."""

import os
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from time import monotonic

from axiomatic.cli.inputs import expand
from axiomatic.cli.jobs import OK, PRECEDENCE, REFUSED, Job, Result
from axiomatic.errors import InputError

_WORTH_A_POOL = 0.5  # Seconds of work, after which starting more processes is cheap beside it.
_CHUNK_SECONDS = 0.05


def run_batch(job: Job, arguments: Iterable[str], processes: int | None) -> int:
    """Returns the exit status."""
    try:
        job.given_model()
    except InputError as error:
        print(error, file=sys.stderr)
        return REFUSED
    statuses = {OK}
    for result in results(job, expand(arguments), processes):
        if result.messages:
            sys.stdout.flush()
            sys.stderr.write(result.messages)
        sys.stdout.write(result.text)
        statuses.add(result.status)
    return min(statuses, key=PRECEDENCE.index)


def results(job: Job, files: Iterator[str | InputError], processes: int | None) -> Iterator[Result]:
    started = monotonic()
    workers = processes or os.cpu_count() or 1
    patience = float("inf") if workers == 1 else 0 if processes else _WORTH_A_POOL
    while monotonic() - started < patience:
        if (file := next(files, None)) is None:
            return
        yield job(file)
    ahead = list(islice(files, 2))
    if len(ahead) < 2:
        yield from map(job, ahead)
    else:
        yield from _in_parallel(job, chain(ahead, files), workers)


def _chunk(job: Job, files: list[str | InputError]) -> tuple[list[Result], float]:
    started = monotonic()
    return [job(file) for file in files], monotonic() - started


def _in_parallel(job: Job, files: Iterator[str | InputError], workers: int) -> Iterator[Result]:
    from concurrent.futures import Future, ProcessPoolExecutor

    sys.stdout.flush()  # Or a forked worker would print it again.
    pending: deque[Future[tuple[list[Result], float]]] = deque()
    size = 1
    with ProcessPoolExecutor(workers) as pool:
        while True:
            while len(pending) < 4 * workers and (chunk := list(islice(files, size))):
                pending.append(pool.submit(_chunk, job, chunk))
            if not pending:
                return
            finished, seconds = pending.popleft().result()
            size = max(1, min(2 * size, int(_CHUNK_SECONDS * len(finished) / max(seconds, 1e-6))))
            yield from finished

"""Runs a job over many files, here or on a cluster, and yields the results in input order."""

import os
import signal
from collections.abc import Callable, Generator, Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain, islice
from time import monotonic

from axiomatic.batch import sharing
from axiomatic.batch.backlog import Backlog
from axiomatic.batch.jobs import Item, Job, Result
from axiomatic.support.crews import Workers

_WORTH_A_POOL = 0.2  # Seconds of work, after which starting more processes is cheap beside it.
_ECHO = 0.2  # timeout(1) sends its signal twice: to the process, then to its group.


class Signalled(KeyboardInterrupt):
    def __init__(self, number: int) -> None:
        self.number = number


def results(
    job: Job, files: Iterator[Item], processes: int | None, scheduler: str | None, waiting: Callable[[], None]
) -> Generator[Result, None, None]:
    """`waiting` is called before each pause. On Ctrl-C, what is finished comes out before the exception."""
    ahead = list(islice(files, 2))
    files = chain(ahead, files)
    if scheduler and len(ahead) == 1 and sharing.is_shared(job, ahead[0]):
        yield sharing.on_cluster(job, str(ahead[0]), scheduler)
        return
    if scheduler:
        from axiomatic.batch import cluster

        backlog = Backlog(job, files, cluster.CHUNK_SECONDS)
        yield from _supervise(cluster.Cluster(job, scheduler), backlog, waiting)
        return
    size = processes or _cores()
    if not hasattr(os, "fork") or (len(ahead) < 2 and size == 1):
        yield from (job(file) for file in files)
        return
    if len(ahead) < 2:
        yield from (sharing.on_cores(job, file, size) for file in files)
        return
    from axiomatic.batch import pool as workers

    # Even under -j 1 the files go to a worker, so that a crash cannot take the batch with it.
    pool = workers.Pool(job.__call__, size, 0 if processes else _WORTH_A_POOL, job.timeout)
    yield from _supervise(pool, Backlog(job, files, workers.CHUNK_SECONDS), waiting)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _supervise(pool: Workers, backlog: Backlog, waiting: Callable[[], None]) -> Iterator[Result]:
    with _deferred_signals() as caught, closing(pool):
        while not caught:
            pool.feed(backlog)
            yield from backlog.ready()
            if backlog.done:
                return
            waiting()
            pool.collect(backlog)
    # Ctrl-C reaches the workers too, and a file is not to blame for that.
    yield from (result for result in backlog.stragglers() if result.repeatable)
    raise Signalled(caught[0])


@contextmanager
def _deferred_signals() -> Iterator[list[int]]:
    """Notes the first signal, so that no result is cut in two. A later one takes effect at once."""
    caught: list[int] = []
    times: list[float] = []

    def note(number: int, _: object) -> None:
        caught.append(number)
        times.append(monotonic())
        if times[-1] > times[0] + _ECHO:
            raise Signalled(number)

    previous = {}
    with suppress(ValueError):  # Only the main thread has signals.
        for number in (signal.SIGINT, signal.SIGTERM):
            if signal.getsignal(number) != signal.SIG_IGN:
                previous[number] = signal.signal(number, note)
    try:
        yield caught
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)

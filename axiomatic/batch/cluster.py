"""--scheduler: a batch on a Dask cluster. Inputs and models travel with each chunk, so no disk is shared."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock
from time import monotonic
from typing import Any, TypeAlias

from axiomatic.batch.backlog import Backlog, Numbered
from axiomatic.batch.jobs import Job, Result, model_for
from axiomatic.loading import files_of
from axiomatic.support import files
from axiomatic.support.errors import InputError

Contents: TypeAlias = dict[str, str | InputError]

CHUNK_SECONDS = 0.5  # Dask spends milliseconds on each task.
_CHUNKS_PER_THREAD = 2
_NETWORK_SECONDS = 10
_PAUSE = 0.2

_one_at_a_time = Lock()  # Threads would share the caches, and gain nothing.
_compiled_from: Contents = {}


def work(job: Job, models: Contents, inputs: list[str], sources: Contents) -> list[Result]:
    """Runs on a worker. After a slow file it stops, so that other workers can have the rest."""
    with _one_at_a_time, files.only(models | sources):
        if models != _compiled_from:  # The worker outlives a run, and a model's name can get a new meaning.
            model_for.cache_clear()
            _compiled_from.clear()
            _compiled_from.update(models)
        results, deadline = [], monotonic() + 2 * CHUNK_SECONDS
        for path in inputs:
            results.append(job(path))
            if monotonic() > deadline:
                break
        return results


def _content(path: str) -> str | InputError:
    try:
        return files.read(path).text
    except InputError as error:
        return error


class Cluster:
    def __init__(self, job: Job, address: str) -> None:
        try:
            import distributed
        except ImportError:
            raise InputError('error: --scheduler needs Dask; in a clone: pip install ".[dask]"') from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        self.dask: Any = distributed
        self.job, self.address = job, address
        self.models = {path: _content(path) for path in job.model_files() if not files.is_shipped(path)}
        self.running: dict[Any, list[Numbered]] = {}
        self.capacity, self.counted = 0, 0.0
        with self._failures():
            self.client = self.dask.Client(address, timeout=_NETWORK_SECONDS)

    def feed(self, backlog: Backlog) -> None:
        with self._failures():
            if monotonic() > self.counted + 1:  # Workers come and go.
                self.capacity = _CHUNKS_PER_THREAD * max(1, sum(self.client.nthreads().values()))
                self.counted = monotonic()
            while len(self.running) < self.capacity and (chunk := backlog.take()):
                inputs = [path for _, path in chunk]
                read = {file for path in inputs for file in files_of(path, **self.job.reading)}
                sources = {file: _content(file) for file in read if files.exists(file)}
                # As plain arguments, Dask would search the tuples for tasks and rebuild them.
                call = partial(work, self.job, self.models, inputs, sources)
                self.running[self.client.submit(call, pure=False)] = chunk

    def collect(self, backlog: Backlog) -> None:
        with self._failures():
            if self.running:
                with suppress(TimeoutError):
                    self.dask.wait(list(self.running), _PAUSE, return_when="FIRST_COMPLETED")
            for future in [future for future in self.running if future.done()]:
                try:
                    backlog.give_back(backlog.finish(self.running[future], future.result(_NETWORK_SECONDS)))
                except TimeoutError:  # Its worker has just died, and Dask is computing it again.
                    continue
                except self.dask.KilledWorker:
                    backlog.lose(self.running[future], "it killed every worker that tried it")
                del self.running[future]

    def close(self) -> None:
        self.client.close()

    @contextmanager
    def _failures(self) -> Iterator[None]:
        try:
            yield
        except Exception as error:  # Dask has no common class for them.
            raise InputError(f"{self.address}: error: the cluster failed: {error}") from None

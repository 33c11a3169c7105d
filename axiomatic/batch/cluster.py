"""--scheduler: work on a Dask cluster. Inputs and models travel with each chunk, so no disk is shared."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from threading import Lock
from time import monotonic
from typing import Any, TypeAlias

from axiomatic.api.questions import resolve
from axiomatic.batch.jobs import Job, Result, model_for
from axiomatic.loading import files_of, load
from axiomatic.support import files
from axiomatic.support.crews import Hand, Recipe, Work
from axiomatic.support.errors import InputError

Contents: TypeAlias = dict[str, str | InputError]

CHUNK_SECONDS = 0.5  # Dask spends milliseconds on each task.
_CHUNKS_PER_THREAD = 2
_NETWORK_SECONDS = 10
_PAUSE = 0.2

_one_at_a_time = Lock()  # Threads would share the caches, and gain nothing.
_compiled_from: Contents = {}
_hands: dict[bytes, Hand] = {}  # For the searches that this worker has last helped with.
_MOST_HANDS = 2


@contextmanager
def _supplied(models: Contents, sources: Contents) -> Iterator[None]:
    with _one_at_a_time, files.only(models | sources):
        if models != _compiled_from:  # The worker outlives a run, and a model's name can get a new meaning.
            model_for.cache_clear()
            _compiled_from.clear()
            _compiled_from.update(models)
        yield


def work(job: Job, models: Contents, inputs: list[str], sources: Contents) -> list[Result]:
    """Runs on a worker. After a slow file it stops, so that other workers can have the rest."""
    with _supplied(models, sources):
        results, deadline = [], monotonic() + 2 * CHUNK_SECONDS
        for path in inputs:
            results.append(job(path))
            if monotonic() > deadline:
                break
        return results


def assist(
    job: Job, models: Contents, file: str, sources: Contents, search: bytes, recipe: Recipe, parts: list[Any]
) -> list[Any]:
    """Runs on a worker, for the parts of one search."""
    with _supplied(models, sources):
        if search not in _hands:
            program = load(file, model=job.given_model(), **job.reading)
            _hands[search] = recipe(*resolve(program, job.model_of(program)))
            if len(_hands) > _MOST_HANDS:
                del _hands[next(iter(_hands))]
        return [_hands[search](part) for part in parts]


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
        self.running: dict[Any, list[tuple[int, Any]]] = {}
        self.size, self.counted = 1, 0.0
        with self._failures():
            self.client = self.dask.Client(address, timeout=_NETWORK_SECONDS)

    def sources(self, inputs: list[str]) -> Contents:
        read = {file for path in inputs for file in files_of(path, **self.job.reading)}
        return {file: _content(file) for file in read if files.exists(file)}

    def feed(self, backlog: Work) -> None:
        self.submit(
            backlog, lambda inputs: partial(work, self.job, self.models, inputs, self.sources(inputs))
        )

    def submit(self, backlog: Work, call_for: Callable[[list[Any]], Callable[[], object]]) -> None:
        """It sends calls, because Dask would search plain arguments' tuples for tasks and rebuild them."""
        with self._failures():
            if monotonic() > self.counted + 1:  # Workers come and go.
                self.size = _CHUNKS_PER_THREAD * max(1, sum(self.client.nthreads().values()))
                self.counted = monotonic()
            while len(self.running) < self.size and (chunk := backlog.take()):
                call = call_for([piece for _, piece in chunk])
                self.running[self.client.submit(call, pure=False)] = chunk

    def collect(self, backlog: Work) -> None:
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


class Team:
    """A cluster at work on one search."""

    def __init__(self, cluster: Cluster, file: str, recipe: Recipe) -> None:
        self.cluster, self.collect = cluster, cluster.collect
        self.call = partial(
            assist, cluster.job, cluster.models, file, cluster.sources([file]), os.urandom(16), recipe
        )

    @property
    def size(self) -> int:
        return self.cluster.size

    def feed(self, work: Work) -> None:
        self.cluster.submit(work, lambda parts: partial(self.call, parts))

    def close(self) -> None:
        self.cluster.running.clear()  # Dask drops a task whose future is gone.

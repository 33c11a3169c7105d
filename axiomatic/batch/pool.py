"""Worker processes on this machine, for the files of a batch or the parts of a search.

concurrent.futures does not fit: one death breaks its whole pool without saying on which file, and a chunk
cannot be taken back from a worker that has met a slow file.

When a worker dies, the files that it held are tried one at a time, and one that a worker dies on alone is
`unknown`. Workers end within a second of the command. Without fork, every file runs in the command's own
process.
"""

import os
import pickle
import resource
import select
import signal
import sys
from contextlib import suppress
from time import monotonic
from typing import Any, NoReturn

from axiomatic.support.crews import Hand, Work

CHUNK_SECONDS = 0.04
_OVERDUE = 2.5 * CHUNK_SECONDS  # Then a worker keeps only the file that it is on.
_HEARTBEAT = 0.5
_GRACE = 10.0  # Seconds that a worker gets to notice its time limit, before it is killed.
_GROWTH = 150  # Megabytes.
_HEADER = 8
BUSY, IDLE, SPENT = range(3)


def _send(pipe: int, message: object) -> None:
    body = pickle.dumps(message)
    data = memoryview(len(body).to_bytes(_HEADER) + body)
    while data:
        data = data[os.write(pipe, data) :]


def _read(pipe: int, count: int) -> bytearray:
    data = bytearray()
    while len(data) < count:
        if not (part := os.read(pipe, count - len(data))):
            raise EOFError
        data += part
    return data


def _receive(pipe: int) -> Any:
    return pickle.loads(_read(pipe, int.from_bytes(_read(pipe, _HEADER))))


def _peak_memory() -> int:
    """In megabytes."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss >> (20 if sys.platform == "darwin" else 10)


class _Child:
    """The worker's side. Each reply is the results since the last one, and the worker's state."""

    def __init__(self, job: Hand, requests: int, replies: int, parent: int) -> None:
        self.job, self.requests, self.replies, self.parent = job, requests, replies, parent
        self.results: list[Any] = []
        self.reported: int | None = None  # How many results went out early, once the chunk is overdue.

    def serve(self, growth: int) -> NoReturn:
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            signal.signal(signal.SIGTERM, signal.SIG_DFL)
            signal.signal(signal.SIGALRM, self._alarm)
            # Python seldom returns memory, so a worker that has grown makes way for a new one.
            limit = _peak_memory() + growth
            while True:
                self._work(_receive(self.requests))
                _send(
                    self.replies, (self.results[self.reported :], SPENT if _peak_memory() > limit else IDLE)
                )
        finally:
            os._exit(1)  # The buffers and exit handlers are the parent's.

    def _work(self, chunk: list[tuple[int, Any]]) -> None:
        self.results, self.reported = [], None
        signal.setitimer(signal.ITIMER_REAL, _OVERDUE, _HEARTBEAT)
        for _, file in chunk:
            self.results.append(self.job(file))
            if self.reported is not None:
                break
        signal.setitimer(signal.ITIMER_REAL, 0)

    def _alarm(self, *_: object) -> None:
        if os.getppid() != self.parent:
            os._exit(1)
        if self.reported is None:
            self.reported = len(self.results)
            _send(self.replies, (self.results, BUSY))


class _Worker:
    """The parent's side."""

    def __init__(self, job: Hand, others: list["_Worker"], growth: int) -> None:
        (requests, self.requests), (self.replies, replies), parent = os.pipe(), os.pipe(), os.getpid()
        self.chunk: list[tuple[int, Any]] = []
        self.busy = False  # It owes a last reply, even if an early one has emptied its chunk.
        self.since = 0.0
        self.pid = os.fork()
        if not self.pid:
            for worker in (self, *others):  # Or the pipes would not close when the parent dies.
                worker.close_pipes()
            _Child(job, requests, replies, parent).serve(growth)
        os.close(requests)
        os.close(replies)

    def close_pipes(self) -> None:
        os.close(self.requests)
        os.close(self.replies)


class Pool:
    """Up to `size` workers. All but the first start only after `patience` seconds."""

    def __init__(
        self, job: Hand, size: int, patience: float, timeout: float | None = None, growth: int = _GROWTH
    ) -> None:
        self.timeout, self.growth = timeout, growth
        self.job, self.size, self.grows_at = job, size, monotonic() + patience
        self.workers: list[_Worker] = []

    def feed(self, backlog: Work) -> None:
        idle = [worker for worker in self.workers if not worker.busy]
        size = self.size if monotonic() >= self.grows_at else 1
        while (idle or len(self.workers) < size) and (chunk := backlog.take()):
            if not idle:
                idle.append(_Worker(self.job, self.workers, self.growth))
                self.workers += idle
            worker = idle.pop()
            worker.chunk, worker.busy, worker.since = chunk, True, monotonic()
            with suppress(BrokenPipeError):  # It has died, as `collect` will find.
                _send(worker.requests, chunk)

    def collect(self, backlog: Work) -> None:
        poll = select.poll()
        for worker in self.workers:
            poll.register(worker.replies, select.POLLIN)
        spoken = dict(poll.poll(1000 * _OVERDUE if any(worker.busy for worker in self.workers) else 0))
        for worker in list(self.workers):
            if worker.replies in spoken:
                self._hear(worker, backlog)
            elif worker.busy and self.timeout and monotonic() > worker.since + self.timeout + _GRACE:
                self._dismiss(worker)
                backlog.lose(worker.chunk, "the time limit was reached")

    def close(self) -> None:
        for worker in list(self.workers):
            self._dismiss(worker)

    def _hear(self, worker: _Worker, backlog: Work) -> None:
        try:
            results, state = _receive(worker.replies)
        except EOFError:
            code = self._dismiss(worker)
            how = f"was killed by signal {-code}" if code < 0 else f"ended with status {code}"
            hint = ", perhaps for want of memory" if -code == signal.SIGKILL else ""
            backlog.lose(worker.chunk, f"its process {how}{hint}")
            return
        worker.busy = state == BUSY
        rest, kept = backlog.finish(worker.chunk, results), int(worker.busy)
        worker.chunk = rest[:kept]
        backlog.give_back(rest[kept:])
        if state == SPENT:
            self._dismiss(worker)

    def _dismiss(self, worker: _Worker) -> int:
        """Returns its exit code."""
        self.workers.remove(worker)
        worker.close_pipes()
        os.kill(worker.pid, signal.SIGKILL)
        return os.waitstatus_to_exitcode(os.waitpid(worker.pid, 0)[1])

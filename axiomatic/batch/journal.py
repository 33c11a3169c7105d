"""--resume: a file of results, each under a digest of all that it depends on.

-j, --scheduler and --junit are no part of it. A file that lost its worker, ran out of memory or met a bug is
always tried again. So is an input with -o or --dimacs, and one that --in-place changed or could not change. A
file that --resume did not write is refused, and left as it is.
"""

import json
import os
from hashlib import sha256
from importlib.metadata import version

from axiomatic.batch.jobs import REFUSED, Item, Job, Result
from axiomatic.loading import files_of
from axiomatic.support import catalog, files
from axiomatic.support.errors import InputError

_OPENING = b'{"key": "'
_KEPT = ("file", "outcome", "status", "seconds", "text", "messages", "entry")


class Journal:
    def __init__(self, path: str, job: Job, writes: bool, in_place: bool) -> None:
        self.path, self.job_digest, self.reading = path, _job_digest(job), job.reading
        # A kept result says nothing of the files that came with it, so a job that `writes` is done again.
        self.writes, self.in_place = writes, in_place
        self.offsets: dict[str, int] = {}  # The results stay on disk, so that memory stays small.
        self.pending: dict[str, str] = {}  # The key of each file that is being checked.
        with files.errors_as_input(path):
            self.file = open(path, "a+b")  # noqa: SIM115
            self._index()

    def recall(self, item: Item) -> Item:
        """The earlier result for a file, if it still holds; otherwise the file."""
        if not isinstance(item, str) or self.writes or not (key := self._key(item)):
            return item
        if key not in self.offsets:
            self.pending[item] = key
            return item
        self.file.seek(self.offsets[key])
        entry = json.loads(self.file.readline())
        return Result(**{field: entry[field] for field in _KEPT})

    def add(self, result: Result) -> None:
        """Keeps nothing for a file that has changed since, as by --in-place, or that could not be changed."""
        key = self.pending.pop(result.file, None)
        repeatable = result.repeatable and not (self.in_place and result.status == REFUSED)
        if key and repeatable and key == self._key(result.file):
            entry = {"key": key} | {field: getattr(result, field) for field in _KEPT}
            with files.errors_as_input(self.path):
                self.file.write(json.dumps(entry).encode() + b"\n")
                self.file.flush()

    def close(self) -> None:
        self.file.close()

    def _key(self, path: str) -> str | None:
        try:
            if not os.path.isfile(path):
                return None
            return _digest(self.job_digest, *map(files.read, files_of(path, **self.reading)))
        except InputError:
            return None

    def _index(self) -> None:
        self.file.seek(0)
        offset = 0
        for number, line in enumerate(self.file, 1):
            if not line.endswith(b"\n") and _OPENING.startswith(line[: len(_OPENING)]):
                self.file.truncate(offset)  # The run was killed in the middle of this line.
            elif key := _key_of(line):
                self.offsets[key] = offset
            else:
                self.close()
                raise InputError(f"{self.path}:{number}: error: --resume did not write this; name a new file")
            offset += len(line)


def _key_of(line: bytes) -> str | None:
    try:
        entry = json.loads(line)
    except ValueError:
        return None
    return str(entry["key"]) if line.startswith(_OPENING) and entry.keys() == {"key", *_KEPT} else None


def _digest(*parts: object) -> str:
    return sha256(ascii(parts).encode()).hexdigest()[:32]


def _job_digest(job: Job) -> str:
    builtin = [catalog.path(name, "models") for name in catalog.names("models")]
    models = [files.read(path).text for path in (*job.model_files(), *builtin) if path]
    # Options come in the order in which they were typed, which makes no difference.
    settings = job._asdict() | {
        "ask": None,  # The command's name stands for it.
        "defines": sorted(job.defines.items()),
        "arguments": sorted(job.arguments.items()),
    }
    return _digest(version("axiomatic-checker"), settings, models)

"""--junit: one test case for each file."""

import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO
from xml.etree.ElementTree import Element, SubElement, tostring

from axiomatic.batch.jobs import FAILED, OPEN, REFUSED, Job, Result
from axiomatic.support import files

_ELEMENTS = {FAILED: "failure", REFUSED: "error", OPEN: "skipped"}
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # These have no escape.


def _clean(text: str) -> str:
    return _NOT_XML.sub("\ufffd", text)


class Suite:
    """The totals come first in the report, so the cases wait in `spool`."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.spool, self.seconds = spool, 0.0
        self.statuses: Counter[int] = Counter()

    def add(self, result: Result) -> None:
        folder, name = os.path.split(_clean(result.file))
        case = Element("testcase", classname=folder or ".", name=name, time=f"{result.seconds:.3f}")
        if result.status in _ELEMENTS:
            detail = SubElement(case, _ELEMENTS[result.status], message=_clean(result.outcome))
            detail.text = _clean(result.messages + result.text)
        self.spool.write(tostring(case, encoding="utf-8") + b"\n")
        self.statuses[result.status] += 1
        self.seconds += result.seconds

    def write(self, name: str, file: IO[bytes]) -> None:
        counts = self.statuses
        file.write(
            f'<?xml version="1.0" encoding="UTF-8"?>\n<testsuites>\n<testsuite name="{name}" '
            f'tests="{counts.total()}" failures="{counts[FAILED]}" errors="{counts[REFUSED]}" '
            f'skipped="{counts[OPEN]}" time="{self.seconds:.3f}">\n'.encode()
        )
        self.spool.seek(0)
        shutil.copyfileobj(self.spool, file)
        file.write(b"</testsuite>\n</testsuites>\n")


@contextmanager
def report(path: str, job: Job) -> Iterator[Suite]:
    """Writes the report at the end. One that was cut short has an error, so that it cannot pass for whole."""
    with TemporaryFile() as spool:
        suite = Suite(spool)
        try:
            yield suite
        except BaseException:
            suite.add(Result("interrupted", REFUSED, file="the rest of the batch"))
            raise
        finally:
            with files.writing(path) as file:
                suite.write(f"axiomatic {job.command}", file)

"""What `separate` found, as text and as JSON."""

from collections.abc import Sequence
from textwrap import indent

from axiomatic.questions.synthesis.separate import Separation
from axiomatic.reports.captions import Record, counted, present
from axiomatic.reports.verdicts import answer_record, answer_text

_TRIED = "The tests have atomic loads, stores and exchanges of one size, with fences and dependencies."


def separation_text(found: Separation, models: Sequence[str]) -> str:
    size, (first, second) = counted(found.accesses, "access", "accesses"), models
    if found.test is None:
        cause = f" Then {found.limit}." if found.limit else ""
        tests = f"every {found.language} test of up to {size}"
        return f"bounded: {second} allows {tests} that {first} allows.{cause}\n  {_TRIED}\n"
    headline = f"separated: {first} allows this test of {size}, and {second} forbids it. None is smaller.\n"
    return f"{headline}\n{indent(found.test, '    ')}\n{answer_text(found.conclusions[1])}"


def separation_record(found: Separation, models: Sequence[str]) -> Record:
    record = {"verdict": found.verdict, "models": list(models), "language": found.language}
    answers = dict(zip(("allowed", "forbidden"), map(answer_record, found.conclusions), strict=False))
    limit = found.limit and str(found.limit)
    return record | {"accesses": found.accesses} | present(test=found.test, limit=limit) | answers

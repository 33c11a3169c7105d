"""What `weaken` found, as text and as JSON."""

from collections.abc import Iterator

from axiomatic.proofs.answers import Conclusion
from axiomatic.questions.weaken.results import Kept, Weakening
from axiomatic.reports.captions import Record, counted
from axiomatic.reports.repairs import change_lines, change_records
from axiomatic.reports.story import execution_record, short_name, story
from axiomatic.support.errors import Span
from axiomatic.targets.architectures import LINUX, C
from axiomatic.targets.families import architecture_of
from axiomatic.witnesses.explanations import Liveness


def weakening_record(found: Weakening, witnesses: bool) -> Record:
    """The keys beyond those of every answer."""
    record: Record = {"model": found.answer.model.name, "models": [model.name for model in found.models]}
    if found.text is None:
        return record
    return record | {
        "changes": change_records(found.changes),
        "remaining": found.remaining,
        "kept": [_kept_record(kept, witnesses) for kept in found.kept],
        "fixed": [{"file": span.file, "line": span.line, "column": span.column} for span in found.fixed],
        "minimal": found.is_minimal,
        "diff": found.diff,
    }


def _kept_record(kept: Kept, witnesses: bool) -> Record:
    record: Record = {name: getattr(kept, name) for name in ("file", "line", "column", "order", "weaker")}
    answer, record["cause"] = kept.conclusion, _cause(kept)
    if answer:
        record |= {"model": answer.model.name, "verdict": answer.verdict}
    return record | (
        {"witness": execution_record(answer.witness)} if witnesses and answer and answer.witness else {}
    )


def weakening_text(found: Weakening, witnesses: bool) -> str:
    """What follows the verdict. `patch` skips the lines before the diff."""
    if found.text is None:
        return (
            "  Nothing was weakened: the program must be right as it stands.\n"
            if found.answer.witness
            else ""
        )
    return "".join(f"  {line}\n" for line in _lines(found, witnesses)) + found.diff


def _lines(found: Weakening, witnesses: bool) -> Iterator[str]:
    if found.changes:
        proved = "" if found.verdict == "weakened" else ", but that is proved only within the bound"
        yield f"{counted(len(found.changes), 'order', 'orders')} can be weaker{proved}:"
        yield from change_lines(found.changes)
    elif not (found.kept or found.fixed):
        yield "The program has no order to weaken."
    for heading, needed in (
        ("These must stay:", True),
        ("These stay, since a weaker order is not proved:", False),
    ):
        chosen = [kept for kept in found.kept if kept.is_needed == needed]
        yield from [heading] if chosen else []
        for kept in chosen:
            step = "Without it" if kept.weaker == "dropped" else f"With {kept.weaker}"
            under = (
                f" under {kept.conclusion.model.name}" if kept.conclusion and len(found.models) > 1 else ""
            )
            where = f"{short_name(kept.file)}:{kept.line}:{kept.column}"
            yield f"  {where}: {kept.order}. {step}{under}, {_cause(kept)}."
            if witnesses and kept.conclusion and kept.conclusion.witness:
                yield from (f"      {line}" for line in story(kept.conclusion.witness))
    yield from _caveats(found)


def _caveats(found: Weakening) -> Iterator[str]:
    assert found.candidate
    if unreached := found.candidate.editor.unreached:
        yield f"Left alone: {counted(unreached, 'order', 'orders')} in functions that main does not call."
    if found.fixed:
        places = ", ".join(dict.fromkeys(f"{short_name(span.file)}:{span.line}" for span in found.fixed))
        orders = counted(len(found.fixed), "order", "orders")
        yield f"Left alone: {orders} that must first be spelt out, at {places}."
    aim = "safety and termination" if found.live else "safety"
    names = " and ".join(model.name for model in found.models)
    yield f"This holds for the {aim} of this harness under {names}. Other callers or models may need more."
    is_language = (architecture_of(model).name in (C.name, LINUX.name) for model in found.models)
    if found.changes and found.answer.program.language == "C" and not any(is_language):
        yield "A compiler may reorder more. To allow for that, add -m rc11 or the kernel's model."


def _cause(kept: Kept) -> str:
    answer = kept.conclusion
    if answer is None:
        return "its order for a failure would be the stronger, which C11 forbids"
    if answer.witness is None:
        return f"the verdict is {answer.verdict}"
    if answer.undefined:
        places = " and ".join(dict.fromkeys(_at(span, kept) for span in answer.undefined.spans))
        is_race = answer.undefined.message.startswith("a data race")
        return f"{'there is ' if is_race else ''}{answer.undefined.message}{places and f', at {places}'}"
    if answer.verdict == "fails":
        return _hang(answer, kept)
    if failed := answer.witness.failed_assertions:
        return f"the assertion at {_at(failed[0], kept)} fails"
    is_claim = answer.claim and answer.claim.quantifier != "exists"
    return "the program's claim fails" if is_claim else "the condition is reached"


def _hang(answer: Conclusion, kept: Kept) -> str:
    stuck = answer.explanation.stuck if isinstance(answer.explanation, Liveness) else None
    waiting = [thread for thread in stuck or () if thread.routine is None] or stuck
    return (
        f"{waiting[0].thread} is stuck at {_at(waiting[0].span, kept)}"
        if waiting
        else "it does not terminate"
    )


def _at(span: Span, kept: Kept) -> str:
    return f"line {span.line}" if span.file == kept.file else f"{short_name(span.file)}:{span.line}"

"""Crashes as text, as JSON and as pictures."""

from axiomatic.proofs.answers import Answer
from axiomatic.questions.crash import Memories
from axiomatic.reports.records import Record
from axiomatic.reports.story import short_name, story
from axiomatic.witnesses.history import History


def memories_record(memories: Memories) -> Record:
    bound = {"verdict": "bounded", "bound": dict(memories.bound)} if memories.bound else {}
    return {"states": memories.states, **bound}


def memories_text(memories: Memories) -> str:
    count, name = len(memories.values), short_name(memories.program.source.file)
    bound = ", ".join(f"{name} {value}" for name, value in (memories.bound or {}).items())
    headline = f"{name}: {count} persistent memor{'y' if count == 1 else 'ies'} under {memories.model.name}"
    headline += f" (bounded: there may be more beyond {bound})" if bound else ""
    return "".join(f"{line}\n" for line in [headline, *(f"  {state}" for state in memories.states)])


def crash_story(answer: Answer) -> list[str]:
    """Empty if the witness needs no crash."""
    history, witness, lines = answer.explanation, answer.witness, []
    if not (witness and isinstance(history, History)):
        return []
    for index, era in enumerate(history.eras(witness)):
        crashed = index < len(history.crashes)
        told = [line for line in story(era) if not (crashed and line.startswith("State:"))]
        told = (
            [line.replace(" from the initial state", " as the crash left it") for line in told]
            if index
            else told
        )
        lines += [f"{history.heading(index)}:", *(f"  {line}" for line in told or ["nothing takes effect"])]
        lines += history.crash_lines(index) if crashed else []
    return lines + history.conclusion()

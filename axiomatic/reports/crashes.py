"""The memories that a crash can leave, as text and as JSON."""

from axiomatic.questions.crash import Memories
from axiomatic.reports.captions import Record, counted, spelled_bound
from axiomatic.reports.story import short_name


def memories_record(memories: Memories) -> Record:
    bound = {"verdict": "bounded", "bound": dict(memories.bound)} if memories.bound else {}
    return {"states": memories.states, **bound}


def memories_text(memories: Memories) -> str:
    count = counted(len(memories.values), "persistent memory", "persistent memories")
    headline = f"{short_name(memories.program.source.file)}: {count} under {memories.model.name}"
    if memories.bound:
        headline += f" (bounded: there may be more beyond {spelled_bound(memories.bound)})"
    return "".join(f"{line}\n" for line in [headline, *(f"  {state}" for state in memories.states)])

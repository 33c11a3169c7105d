"""Crashes and recoveries, as text and as JSON."""

from axiomatic.reports.captions import Record, counted, place, spelled_state, step_record
from axiomatic.reports.story import story
from axiomatic.witnesses.explanations import Survival
from axiomatic.witnesses.history import LOST, PERSISTED, History, Interrupted
from axiomatic.witnesses.witness import Witness


def crash_story(history: History, witness: Witness) -> list[str]:
    """Each era's threads, and then what its crash left."""
    lines = []
    for index, era in enumerate(history.eras(witness)):
        crashed = index < len(history.crashes)
        told = [line for line in story(era) if not (crashed and line.startswith("State:"))]
        if index:
            told = [line.replace(" from the initial state", " as the crash left it") for line in told]
        lines.append(f"Recovery from crash {index}:" if index else "The first run:")
        lines += [f"  {line}" for line in told or ["nothing takes effect"]]
        if crashed:
            lines += _crash_lines(index + 1, history.crashes[index])
    return lines + broken_claim(history)


def history_lines(history: History) -> list[str]:
    lines = [line for number, crash in enumerate(history.crashes, 1) for line in _crash_lines(number, crash)]
    return lines + broken_claim(history)


def broken_claim(history: History) -> list[str]:
    return [f"This breaks never crashed ({history.claim.text})."] if history.claim else []


def _crash_lines(number: int, crash: Interrupted) -> list[str]:
    lines = [f"Crash {number} leaves {spelled_state(crash)}"]
    for fate in (PERSISTED, LOST):
        writes = ", ".join(f"{w.location} = {w.written} ({place(w)})" for w in crash.writes(fate))
        lines.append(f"  {fate}: {writes or 'nothing'}")
    return lines


def history_record(history: History) -> Record:
    crashes = [
        {
            "during": "recovery" if index else "program",
            "events": [step_record(step) for step in crash.events],
            **{fate: [step.id for step in crash.writes(fate)] for fate in (PERSISTED, LOST)},
            "memory": crash.state,
        }
        for index, crash in enumerate(history.crashes)
    ]
    return {"crashes": crashes} | ({"claim": history.claim.text} if history.claim else {})


def survival_lines(survival: Survival) -> list[str]:
    if not survival.memories:
        return ["No crash leaves a memory that the program rules out."] if survival.closed else []
    memories = counted(survival.memories, "memory", "memories")
    found = (
        f"Recovery copes with {memories}, left by at most {counted(survival.crashes, 'crash', 'crashes')}."
    )
    return [f"{found} More crashes leave no other." if survival.closed else found]


def survival_record(survival: Survival) -> Record:
    return {"closed": survival.closed} if survival.memories is None else survival._asdict()

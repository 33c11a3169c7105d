"""Results as JSON objects."""

from typing import Any, TypeAlias

from axiomatic.proofs.answers import Answer
from axiomatic.questions.run import Outcomes
from axiomatic.reports.captions import step_record
from axiomatic.witnesses.witness import Witness

Record: TypeAlias = dict[str, Any]


def outcomes_record(outcomes: Outcomes) -> Record:
    record: Record = {"states": outcomes.states, "observation": outcomes.observation}
    if outcomes.positive is not None:
        record |= {"positive": outcomes.positive, "negative": outcomes.negative}
    return record | {"flags": outcomes.flags, "loop": outcomes.loop}


def answer_record(answer: Answer) -> Record:
    record: Record = {"verdict": answer.verdict, "method": answer.method}
    if answer.undefined:
        violation, message, spans = answer.undefined
        record |= {"violation": violation, "cause": message, "lines": [span.line for span in spans]}
    if answer.bound:
        record["bound"] = dict(answer.bound)
    if answer.witness:
        record["witness"] = execution_record(answer.witness)
    if answer.explanation:
        record["explanation"] = answer.explanation.record()
    return record


def execution_record(execution: Witness) -> Record:
    relations = ["rf", *(["co"] if "co" in execution.model.definitions else [])]
    return {
        "events": [step_record(step) for step in execution.events],
        **{name: [[x.id, y.id] for x, y in execution.relation(name)] for name in relations},
        "state": execution.state,
        "flags": execution.flags,
        "failed_assertions": [span.line for span in execution.failed_assertions],
    }

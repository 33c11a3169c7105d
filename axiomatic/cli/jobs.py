"""One command applied to one file. A job is plain data, so it can be sent to another process."""

import json
from collections.abc import Callable, Mapping
from functools import cache
from typing import Any, NamedTuple

from axiomatic import loading
from axiomatic.api.arguments import resolve
from axiomatic.cat.model import Model
from axiomatic.clock import LimitError, TimeLimit
from axiomatic.errors import InputError
from axiomatic.program.program import Program
from axiomatic.questions.common import UNDECIDED, Answer, Options, ProgramError
from axiomatic.reports import records, story

OK, FAILED, REFUSED, OPEN = 0, 1, 2, 3
PRECEDENCE = (REFUSED, FAILED, OPEN, OK)  # The first that applies is the exit status.


class ModelSpec(NamedTuple):
    """The arguments of `load_model`."""

    model: str | None = None
    conf: str | None = None
    bell: str | None = None
    macros: str | None = None
    variants: tuple[str, ...] = ()
    include: tuple[str, ...] = ()
    skip: tuple[str, ...] = ()


@cache
def model_for(spec: ModelSpec) -> Model:
    return loading.load_model(**spec._asdict())


class Result(NamedTuple):
    """What a command made of one file. It fills in `record` for JSON, or else `text`."""

    outcome: str  # A verdict or another word, for summaries.
    status: int = OK
    record: Mapping[str, Any] | None = None
    text: str = ""
    messages: str = ""  # For standard error.


class Job(NamedTuple):
    ask: Callable[["Job", Program, Model], Result]
    spec: ModelSpec
    options: Options
    defines: Mapping[str, int]
    timeout: float | None
    as_json: bool
    expect: str | None
    extra: Mapping[str, Any]  # The options that only this command has.

    def given_model(self) -> Model | None:
        """The model, unless it depends on each file's language."""
        named = self.spec.model or self.spec.conf or self.spec.bell or self.spec.macros
        return model_for(self.spec) if named else None

    def answered(self, answer: Answer) -> Result:
        """The result for a verdict, judged against the program's claims or against --expect."""
        refuted = answer.verdict != self.expect if self.expect else answer.refutes
        status = OPEN if answer.verdict in UNDECIDED else FAILED if refuted else OK
        if self.as_json:
            return Result(answer.verdict, status, records.answer_record(answer))
        complaint = f"  Expected {self.expect}.\n" if self.expect and status == FAILED else ""
        return Result(answer.verdict, status, text=story.text(answer) + complaint)

    def __call__(self, file: str | InputError) -> Result:
        """With --json, the result's text is its record's line."""
        model, warnings = self.given_model(), ""
        try:
            if isinstance(file, InputError):
                raise file
            with TimeLimit(self.timeout):
                program = loading.load(file, defines=self.defines, model=model)
                warnings = "".join([f"{warning}\n" for warning in program.warnings])
                model = model or model_for(self.spec._replace(model=loading.default_model(program)))
                result = self.ask(self, *resolve(program, model))
        except InputError as error:
            result = _refusal(error)
        except (LimitError, MemoryError, RecursionError) as error:
            cause = str(error) if isinstance(error, LimitError) else "the memory limit was reached"
            result = Result(
                "unknown", OPEN, {"verdict": "unknown", "method": cause}, "", f"{file}: unknown: {cause}\n"
            )
        if self.as_json:
            name = file.file if isinstance(file, InputError) else file
            record = {"file": name, "model": model and model.name, **(result.record or {})}
            result = result._replace(text=json.dumps(record) + "\n")
        return result._replace(messages=warnings + result.messages) if warnings else result


def _refusal(error: InputError) -> Result:
    record: dict[str, Any] = {"error": str(error)}
    lines = [str(error)]
    if isinstance(error, ProgramError):
        record["witness"] = records.execution_record(error.witness)
        lines += [f"  {line}" for line in story.story(error.witness)]
    return Result("error", REFUSED, record, messages="".join(f"{line}\n" for line in lines))

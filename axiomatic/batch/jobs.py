"""One command applied to one file. A job is plain data, so it can be sent to another process."""

import os
from collections.abc import Callable, Mapping
from functools import cache
from time import monotonic
from typing import Any, NamedTuple, TypeAlias

from axiomatic import loading
from axiomatic.api.questions import resolve
from axiomatic.cat.model import Model
from axiomatic.program.program import Program
from axiomatic.proofs.answers import ProgramError
from axiomatic.reports.compilation import compilation_record
from axiomatic.support.clock import LimitError, TimeLimit
from axiomatic.support.errors import InputError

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
    mapping: str | None = None


@cache
def model_for(spec: ModelSpec) -> Model:
    return loading.load_model(**spec._asdict())


def model_judging(program: Program, spec: ModelSpec) -> Model:
    """With the variants that the program asks for."""
    return model_for(spec._replace(variants=spec.variants + program.variants))


class Result(NamedTuple):
    """What a command made of one file. It fills in `record` for JSON, or else `text`."""

    outcome: str  # A verdict or another word, for summaries.
    status: int = OK
    record: Mapping[str, Any] | None = None
    text: str = ""
    messages: str = ""  # For standard error.
    file: str = ""  # The job fills in this field and the next.
    seconds: float = 0
    repeatable: bool = True  # False if the machine or a bug was to blame, so that another try may do better.
    entry: Mapping[str, Any] | None = None  # For what is written at the end. JSON data, under --resume.


# A file, the reason why an argument gave none, or the result that an earlier run found.
Item: TypeAlias = str | InputError | Result


class Job(NamedTuple):
    command: str
    ask: Callable[..., Result]  # It takes the job, a program and a model,
    arguments: Mapping[str, object]  # and these as keywords.
    spec: ModelSpec = ModelSpec()
    defines: Mapping[str, int | str | None] = {}
    timeout: float | None = None
    as_json: bool = False
    expect: str | None = None
    html: str | None = None
    against: ModelSpec | None = None  # Its model is one more keyword.
    compared: tuple[ModelSpec, ...] = ()
    cflags: tuple[str, ...] = ()
    link: tuple[str, ...] = ()
    usual_model: str | None = None  # As in `default_model`.

    @property
    def reading(self) -> loading.Reading:
        return {
            "defines": self.defines,
            "include": self.spec.include,
            "cflags": self.cflags,
            "link": self.link,
        }

    @property
    def columns(self) -> list[str]:
        return [model_for(spec).name for spec in self.compared]

    def given_model(self) -> Model | None:
        """The model, unless it depends on each file's language."""
        named = self.spec.model or self.spec.conf or self.spec.bell or self.spec.macros
        return model_for(self.spec) if named else None

    def model_of(self, program: Program) -> Model:
        name = self.spec.model if self.given_model() else loading.default_model(program, self.usual_model)
        return model_judging(program, self.spec._replace(model=name))

    def load(self, file: str) -> Program:
        return loading.load(file, model=self.given_model(), **self.reading)

    def model_files(self) -> list[str]:
        """The files behind every model that the options name."""
        models = [self.given_model(), *(model_for(spec) for spec in (self.against, *self.compared) if spec)]
        return [path for model in models if model for path in model.files]

    def __call__(self, file: Item) -> Result:
        """With --json, the result's text is its record's line."""
        if isinstance(file, Result):
            return file
        if isinstance(file, InputError):
            return self._complete(_refusal(file), file.file, self.given_model())
        try:
            return self._attempt(file)
        except Exception as error:
            bug = _refusal(InputError(f"{file}: {describe_bug(error)}"))
            return self._complete(bug._replace(repeatable=False), file, self.given_model())

    def _attempt(self, file: str) -> Result:
        started, model, warnings = monotonic(), self.given_model(), ""
        try:
            with TimeLimit(self.timeout):
                program = self.load(file)
                model = self.model_of(program)
                program, model = resolve(program, model)
                warnings = "".join([f"{warning}\n" for warning in program.warnings])
                against = {"against": model_judging(program, self.against)} if self.against else {}
                result = self.ask(self, program, model, **self.arguments, **against)
                if result.record is not None and not self.compared:
                    result = result._replace(record={**compilation_record(program, model), **result.record})
        except InputError as error:
            result = _refusal(error)
        except LimitError as error:
            result = _unknown(file, str(error))
        except (MemoryError, RecursionError):
            result = _unknown(file, "the memory limit was reached")._replace(repeatable=False)
        return self._complete(result, file, model, warnings, monotonic() - started)

    def lost(self, file: str, cause: str) -> Result:
        """The result for a file whose process did not survive it."""
        return self._complete(_unknown(file, cause)._replace(repeatable=False), file, self.given_model())

    def _complete(
        self, result: Result, file: str, model: Model | None, warnings: str = "", seconds: float = 0
    ) -> Result:
        text = result.text
        if self.as_json and result.record is not None:
            import json

            text = json.dumps({"file": file, "model": model and model.name, **result.record}) + "\n"
        return result._replace(text=text, messages=warnings + result.messages, file=file, seconds=seconds)


def describe_bug(error: Exception) -> str:
    summary = f"internal error: {type(error).__name__}: {error}"
    if not os.environ.get("AXIOMATIC_TRACEBACK"):
        return f"{summary} (AXIOMATIC_TRACEBACK=1 shows where)"
    import traceback

    return "".join([f"{summary}\n", *traceback.format_exception(error)]).rstrip()


def _unknown(file: str, cause: str) -> Result:
    return Result("unknown", OPEN, {"verdict": "unknown", "method": cause}, "", f"{file}: unknown: {cause}\n")


def _refusal(error: InputError) -> Result:
    record: dict[str, Any] = {"error": str(error)}
    lines = [str(error)]
    if isinstance(error, ProgramError):
        from axiomatic.reports.explanations import explanation_lines, explanation_record
        from axiomatic.reports.story import execution_record, story

        record["witness"] = execution_record(error.witness)
        if error.explanation:
            record["explanation"] = explanation_record(error.explanation)
            lines += [f"  {line}" for line in explanation_lines(error.explanation)]
        lines += [f"  {line}" for line in story(error.witness)]
    return Result("error", REFUSED, record, messages="".join(f"{line}\n" for line in lines))

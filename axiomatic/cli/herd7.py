"""The `axiomatic-herd7` command: `axiomatic run` behind herd7's flags, for scripts that call herd7."""

import re
import sys
from collections.abc import Sequence
from contextlib import suppress
from time import process_time
from typing import cast

from axiomatic.batch.jobs import OK, Item, Job, ModelSpec, Result, model_judging
from axiomatic.cat.model import Model
from axiomatic.cli import herd7_tables
from axiomatic.cli.batches import Settings, run_batch
from axiomatic.cli.herd7_flags import Flags, parse
from axiomatic.cli.herd7_tables import Entry, Tables
from axiomatic.cli.process import exit_statuses, prepare
from axiomatic.engines.choose import EngineName
from axiomatic.frontends.litmus.sections import name_in, with_claim
from axiomatic.loading import default_model
from axiomatic.loading import parse as parse_program
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options
from axiomatic.questions.run import run
from axiomatic.reports.compilation import compilation_note
from axiomatic.reports.log import log
from axiomatic.support import catalog, files
from axiomatic.support.errors import InputError, SourceError
from axiomatic.support.parsing import ParseError
from axiomatic.targets.stand_ins import without_checks

_HELP = """\
Usage: axiomatic-herd7 [OPTIONS] [TEST | FOLDER | @INDEX]...

  List the final states of litmus tests, with herd7's options and in herd7's log.
  With no test, read the names of tests from standard input.

Options:
  -model FILE, -cat FILE  A .cat file or a built-in model. Default: the architecture's.
  -conf FILE              Read settings from a .cfg file.
  -bell FILE              A .bell file, read before the model.
  -macros FILE            A .def file, for kernel-style C.
  -variant A,B            Switch on variants of the model.
  -I FOLDER               Look for model files here too.
  -set-libdir FOLDER      Look for them here last.
  -skipcheck NAME         Leave out a check. -skipchecks takes a list.
  -unroll K               Repeat a loop at most K times. Default: 2.
  -timeout SECONDS        For each test. Default: none.
  -speedcheck true|fast   Decide the observation, without counts or every state.
  -through all|invalid    Let every execution pass the model's checks.
  -hexa true              Print values in hexadecimal.
  -names FILE, -excl FILE Run only the tests that the file names, or all but those.
  -rename FILE            Lines of a test's name and its new name, by which the other files know it.
  -kinds FILE             Lines of a name and Allowed, Forbidden or Required, to replace a quantifier.
  -conds FILE             Lines of a name and a "quoted" condition, to replace the test's.
  -checkfilter false      Ignore the test's filter.
  -show prop|neg|all|cond|wit, -showflag NAME
                          Which executions to draw.
  -doshow A,B             Draw these relations of the model too.
  -o FOLDER               Write the pictures here, as TEST.dot; - is standard output.
  -nshow N, -suffix TEXT  The most pictures for a test, and an ending for their file's name.
  -exit true              Stop at the first test that is refused.
  -j N                    Processes. Default: all cores.
  -engine NAME            auto, table, sat or enumerate. Default: auto.
  -libdir, -version, -help

herd7's options for the layout of pictures are accepted and ignored.
"""
_UNKNOWN_MACRO = re.compile(r"error: unknown macro '(\w+)'")


class HerdJob(Job):
    @property
    def tables(self) -> Tables:
        return cast(Tables, self.arguments["tables"])

    def load(self, file: str) -> Program:
        if not any(self.tables):
            return super().load(file)
        name = self._name_in(file)
        condition = self.tables.conditions.get(name)
        program = self._with_condition(file, condition) if condition else super().load(file)
        if quantifier := self.tables.kinds.get(name):
            claims = (claim._replace(quantifier=quantifier) for claim in program.properties)
            program = program._replace(properties=tuple(claims))
        return program._replace(name=name or program.name)

    def _name_in(self, file: str) -> str:
        """Its new name, or nothing if `load` has to say what the file is."""
        with suppress(InputError, ParseError):
            if file.lower().endswith(".litmus") and (name := name_in(files.read(file).text)):
                return self.tables.renamed.get(name, name)
        return ""

    def _with_condition(self, file: str, condition: Entry) -> Program:
        """It keeps its own source, and so its hash."""
        source = files.read(file)
        try:
            text = with_claim(source.text, condition.text)
            return parse_program(text, file, model=self.given_model())._replace(source=source)
        except ParseError as error:
            raise error.within(source) from None
        except SourceError as error:
            if error.span.line < text.count("\n"):
                raise
            span = condition.span._replace(column=condition.span.column + error.span.column - 1)
            raise SourceError(span, error.message) from None

    def model_of(self, program: Program) -> Model:
        """Not by its bare name, under which a built-in model's own checks would come before herd7's."""
        if self.given_model() or not self.spec.skip:
            return super().model_of(program)
        path = catalog.path(default_model(program), "models")
        return model_judging(program, self.spec._replace(model=path))

    def __call__(self, file: Item) -> Result:
        """Adds the wording by which the kernel's scripts tell an unknown macro from other errors."""
        selects = self.tables.only is not None or self.tables.excluded
        if (
            selects
            and isinstance(file, str)
            and (name := self._name_in(file))
            and not self.tables.select(name)
        ):
            return Result("left out", file=file)
        result = super().__call__(file)
        if found := result.messages and _UNKNOWN_MACRO.search(result.messages):
            warning = f'Warning: File "{result.file}": Unknown macro {found[1]} (User error)\n'
            return result._replace(messages=result.messages + warning)
        return result


def ask(job: Job, program: Program, model: Model, flags: Flags, **_: Tables) -> Result:
    options = Options(cast(EngineName, flags.choice("engine")), flags.numbers.get("unroll"))
    started, thorough = process_time(), flags.choice("speedcheck") == "false"
    if flags.choice("checkfilter") == "false":
        program = program._replace(filter=1)
    if flags.choice("through") != "none":
        model = without_checks(model)
    outcomes = run(program, model, options, count=thorough, every_state=thorough)
    text = log(outcomes, process_time() - started, flags.choice("hexa") == "true")
    result = Result(outcomes.observation, text=text, messages=compilation_note(program, model))
    if "o" not in flags.words:
        return result
    from axiomatic.cli.herd7_pictures import drawn

    dot = drawn(outcomes, options, flags)
    if flags.words["o"] == "-":
        return result._replace(text=f"DOTBEGIN {program.name}\n{dot}DOTEND {program.name}\n{result.text}")
    return result._replace(entry={"dot": dot})


def _job(flags: Flags) -> Job:
    spec = ModelSpec(
        model=flags.words.get("model"),
        bell=flags.words.get("bell"),
        macros=flags.words.get("macros"),
        variants=tuple(flags.lists["variant"]),
        include=tuple(flags.folders()),
        skip=tuple(flags.lists["skipcheck"]),
    )
    arguments = {"flags": flags, "tables": herd7_tables.read(flags.lists)}
    return HerdJob("herd7", ask, arguments, spec, timeout=flags.timeout)


def herd7(arguments: Sequence[str]) -> int:
    flags = parse(arguments)
    if "help" in flags.words or (not arguments and sys.stdin.isatty()):
        print(_HELP, end="")
    elif "version" in flags.words:
        from importlib.metadata import version

        print(f"axiomatic-herd7 {version('axiomatic-checker')}")
    elif "libdir" in flags.words:
        print(flags.words.get("set-libdir") or files.shipped("catalogs", "library"))
    else:
        if "view" in flags.words:
            print("warning: no viewer is started; -o FOLDER writes the pictures", file=sys.stderr)
        tests = flags.tests or [line.strip() for line in sys.stdin if line.strip()]
        settings = Settings(quiet=True, stop_at_error=flags.choice("exit") == "true")
        if flags.words.get("o", "-") != "-":
            from axiomatic.cli.herd7_pictures import Folder

            settings = settings._replace(each=Folder(flags).add)
        return run_batch(_job(flags), tests, flags.numbers.get("j"), settings)
    return OK


def main() -> None:
    prepare()
    with exit_statuses():
        raise SystemExit(herd7(sys.argv[1:]))

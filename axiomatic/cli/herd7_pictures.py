"""herd7's -show and -o: one DOT file for each test, with a graph for each execution."""

import os
import sys
from itertools import islice

from axiomatic.batch.jobs import Result
from axiomatic.batch.outputs import refuse_overwriting
from axiomatic.cli.herd7_flags import Flags
from axiomatic.program.expressions import apply
from axiomatic.proofs.answers import Options
from axiomatic.questions.run import Outcomes, executions
from axiomatic.reports.pictures import execution_picture
from axiomatic.support import files
from axiomatic.support.errors import InputError


def drawn(outcomes: Outcomes, options: Options, flags: Flags) -> str:
    program, model, condition = outcomes.program, outcomes.model, outcomes.condition
    show, flag = flags.choice("show"), flags.words.get("showflag")
    if show == "none" and not flag:
        return ""
    if show not in ("none", "all"):
        failing = (show, condition.quantifier) in (("cond", "~exists"), ("wit", "forall")) or show == "neg"
        wanted = apply("!", condition.condition) if failing else condition.condition
        program = program._replace(filter=apply("&&", program.filter, wanted))
    found = (each for each in executions(program, model, options) if not flag or flag in each.flags)
    limit = 1 if flags.choice("showone") == "true" else flags.numbers.get("nshow")
    # Settings for pictures are shared between models, so herd7 passes over a name that this one lacks.
    relations = [name for name in flags.lists["doshow"] if name in model.definitions]
    return "".join(execution_picture(each, relations).dot for each in islice(found, limit))


class Folder:
    def __init__(self, flags: Flags) -> None:
        self.path, self.suffix = flags.words["o"], flags.words.get("suffix", "")
        self.owners: dict[str, str] = {}  # The test that each file of pictures belongs to.
        if not os.path.isdir(self.path):
            raise InputError(f"{self.path}: error: -o needs a folder that exists")

    def add(self, result: Result) -> None:
        if result.entry:
            path = self._path_for(result.file)
            refuse_overwriting([path])
            files.write(path, result.entry["dot"])

    def _path_for(self, test: str) -> str:
        """Tests of one name in different folders are numbered."""
        stem, owner = os.path.splitext(os.path.basename(test))[0] + self.suffix, os.path.realpath(test)
        name, number = stem, 1
        while self.owners.setdefault(name, owner) != owner:
            number += 1
            name = f"{stem}-{number}"
        path = os.path.join(self.path, f"{name}.dot")
        if number > 1:
            print(f"{test}: warning: {stem}.dot is another test's, so this one has {path}", file=sys.stderr)
        return path

"""The built-in models that stand in for herd7's files, and their checks as those files have them."""

from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from axiomatic.cat.compiler import compile_model
from axiomatic.cat.model import Model
from axiomatic.support import files
from axiomatic.targets.architectures import SETS


class StandIn(NamedTuple):
    model: str
    checks: str | None = None  # In catalogs/library/checks, unless the model's own are herd7's.


STAND_INS = {
    "sc.cat": StandIn("sc", "sc.cat"),
    "x86tso-mixed.cat": StandIn("tso", "tso-mixed.cat"),
    "x86tso.cat": StandIn("tso", "tso.cat"),
    "tso.cat": StandIn("tso", "tso.cat"),
    "ppc.cat": StandIn("power", "power.cat"),
    "aarch64.cat": StandIn("aarch64", "aarch64.cat"),
    "aarch32.cat": StandIn("aarch32", "aarch64.cat"),
    "riscv.cat": StandIn("riscv", "riscv.cat"),
    "riscv-tso.cat": StandIn("riscv-tso", "riscv.cat"),
    "rc11.cat": StandIn("rc11", "rc11.cat"),
    "c11_partialSC.cat": StandIn("c11"),
}


def to_skip_from(built_in: Model, asked_as: str, skipped: frozenset[str]) -> Model:
    """A form of the model that has the checks. Under its own name, its own checks come first."""
    forms = list(_forms(built_in, asked_as))
    forms.insert(0 if asked_as == built_in.name else len(forms), built_in)
    return next((form for form in forms if skipped <= form.check_names), forms[0])


@lru_cache(maxsize=16)
def without_checks(model: Model) -> Model:
    """For herd7's -through. What narrows the choice of co is no check there, and so stays."""
    form = model if model.original else next(_forms(model, ""), model)
    narrowing = files.shipped("catalogs", "library", "cos-opt.cat")
    return form.with_axioms(a for a in form.axioms if a.name == "co-base" or a.span.file == narrowing)


def _forms(built_in: Model, asked_as: str) -> Iterator[Model]:
    rows = [STAND_INS[asked_as]] if asked_as in STAND_INS else STAND_INS.values()
    for checks in dict.fromkeys(row.checks for row in rows if row.model == built_in.name):
        if checks:
            source = files.read(files.shipped("catalogs", "library", "checks", checks))
            definitions = files.shipped("catalogs", "models", f"{built_in.name}.cat")
            yield compile_model(built_in.name, [source], SETS, preludes=[definitions])

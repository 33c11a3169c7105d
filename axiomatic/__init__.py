"""Check concurrent programs under weak memory models.

>>> import axiomatic
>>> axiomatic.check("SB", "tso").verdict
'reachable'
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from axiomatic.api.answers import Answer, Execution, draw
    from axiomatic.api.comparison import compare
    from axiomatic.api.questions import check, crash, executions, fence, live, races, robust, run
    from axiomatic.api.sketch import Sketch
    from axiomatic.cat.model import Model
    from axiomatic.loading import load, load_model, parse, parse_model
    from axiomatic.program.program import Program
    from axiomatic.proofs.answers import ProgramError
    from axiomatic.questions.run import Outcomes
    from axiomatic.support.clock import LimitError
    from axiomatic.support.errors import InputError, SourceError
    from axiomatic.witnesses.witness import Step

__all__ = [
    "Answer",
    "Execution",
    "InputError",
    "LimitError",
    "Model",
    "Outcomes",
    "Program",
    "ProgramError",
    "Sketch",
    "SourceError",
    "Step",
    "check",
    "compare",
    "crash",
    "draw",
    "executions",
    "fence",
    "live",
    "load",
    "load_model",
    "parse",
    "parse_model",
    "races",
    "robust",
    "run",
]

# Where each name lives. It is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "api.answers": "Answer Execution draw",
    "api.comparison": "compare",
    "api.questions": "check crash executions fence live races robust run",
    "api.sketch": "Sketch",
    "cat.model": "Model",
    "support.clock": "LimitError",
    "witnesses.witness": "Step",
    "support.errors": "InputError SourceError",
    "loading": "load load_model parse parse_model",
    "program.program": "Program",
    "proofs.answers": "ProgramError",
    "questions.run": "Outcomes",
}

if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                globals()[name] = value = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

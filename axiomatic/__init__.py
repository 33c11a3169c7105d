"""Check concurrent programs under weak memory models.

>>> import axiomatic
>>> axiomatic.check("SB", "tso").verdict
'reachable'
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from axiomatic.api.answers import Answer as Answer
    from axiomatic.api.answers import Execution as Execution
    from axiomatic.api.answers import draw as draw
    from axiomatic.api.comparison import compare as compare
    from axiomatic.api.questions import check as check
    from axiomatic.api.questions import crash as crash
    from axiomatic.api.questions import executions as executions
    from axiomatic.api.questions import fence as fence
    from axiomatic.api.questions import live as live
    from axiomatic.api.questions import races as races
    from axiomatic.api.questions import robust as robust
    from axiomatic.api.questions import run as run
    from axiomatic.api.sketch import Sketch as Sketch
    from axiomatic.api.synthesis import generate as generate
    from axiomatic.api.synthesis import separate as separate
    from axiomatic.api.weakening import weaken as weaken
    from axiomatic.cat.model import Model as Model
    from axiomatic.loading import load as load
    from axiomatic.loading import load_model as load_model
    from axiomatic.loading import parse as parse
    from axiomatic.loading import parse_model as parse_model
    from axiomatic.program.program import Program as Program
    from axiomatic.proofs.answers import ProgramError as ProgramError
    from axiomatic.questions.run import Outcomes as Outcomes
    from axiomatic.support.clock import LimitError as LimitError
    from axiomatic.support.errors import InputError as InputError
    from axiomatic.support.errors import SourceError as SourceError
    from axiomatic.witnesses.witness import Step as Step

# Where each name lives. It is imported on first use, so that a command loads only what it needs.
_HOMES = {
    "api.answers": "Answer Execution draw",
    "api.comparison": "compare",
    "api.questions": "check crash executions fence live races robust run",
    "api.sketch": "Sketch",
    "api.synthesis": "generate separate",
    "api.weakening": "weaken",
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
    __all__ = sorted(name for names in _HOMES.values() for name in names.split())

    def __getattr__(name: str) -> object:
        for module, names in _HOMES.items():
            if name in names.split():
                globals()[name] = value = getattr(import_module(f"{__name__}.{module}"), name)
                return value
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")

    def __dir__() -> list[str]:
        return __all__

"""Check concurrent programs under weak memory models.

>>> import axiomatic
>>> axiomatic.check("SB", "tso").verdict
'reachable'
"""

from axiomatic.api.comparison import compare
from axiomatic.api.liveness import live
from axiomatic.api.persistency import crash
from axiomatic.api.pictures import draw, executions
from axiomatic.api.races import races
from axiomatic.api.robustness import fence, robust
from axiomatic.api.safety import check
from axiomatic.api.sketch import Sketch
from axiomatic.api.states import run
from axiomatic.cat.model import Model
from axiomatic.clock import LimitError
from axiomatic.engines.execution import Execution, Step
from axiomatic.errors import InputError, SourceError
from axiomatic.loading import load, load_model, parse, parse_model
from axiomatic.program.program import Program
from axiomatic.questions.common import Answer, ProgramError
from axiomatic.questions.run import Outcomes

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

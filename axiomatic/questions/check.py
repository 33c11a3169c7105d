"""Can the target be reached?"""

from axiomatic.cat.model import Model
from axiomatic.clock import LimitError
from axiomatic.mappings.compile import compile_for
from axiomatic.program.program import Program
from axiomatic.questions.bounded import Unrolled
from axiomatic.questions.common import Answer, Options, bounds


def check(program: Program, model: Model, options: Options) -> Answer:
    """Deepens the unrolling until the target is reached, no execution is cut, or a limit comes."""
    compiled, answer = compile_for(program, model), None
    try:
        for bound in bounds(options):
            answer = Unrolled(compiled, model, bound, options.engine).answer()
            if answer.verdict != "bounded":
                break
    except LimitError as limit:
        return answer or Answer(program, model, "unknown", str(limit))
    assert answer
    return answer


def formula(program: Program, model: Model, bound: int) -> str:
    """In DIMACS form, the question whether the last of the program's targets is reached within `bound`."""
    from axiomatic.engines.sat import Sat

    *_, target = Unrolled(compile_for(program, model), model, bound, "sat").targets()
    assert isinstance(target.search, Sat)
    return target.search.dimacs(target.term)

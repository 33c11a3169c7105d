"""Which persistent memories can a crash leave?"""

from collections.abc import Mapping
from typing import NamedTuple

from axiomatic.cat.model import Model
from axiomatic.program.expressions import Value
from axiomatic.program.ops import Assert
from axiomatic.program.program import Program
from axiomatic.proofs.answers import Options, refuse_image, without_conditions
from axiomatic.proofs.persistency.closure import Closure
from axiomatic.proofs.persistency.eras import persistent_cells, require_persistency
from axiomatic.questions.run import in_order
from axiomatic.questions.sizes import require_one_size
from axiomatic.support.clock import LimitError
from axiomatic.targets.architectures import ASSEMBLIES
from axiomatic.targets.compile import compile_for


class Memories(NamedTuple):
    program: Program
    model: Model
    locations: list[str]  # All but the volatile ones, sorted by name.
    values: list[tuple[Value, ...]]  # For each memory, the value of each location.
    bound: Mapping[str, int] | None  # One that cut the search, so that memories may be missing.

    @property
    def states(self) -> list[str]:
        """Such as `x=0; y=1;`."""
        spell = self.program.spell
        return [
            " ".join(f"{name}={spell(value)};" for name, value in zip(self.locations, memory, strict=True))
            for memory in self.values
        ]


def crash(program: Program, model: Model, options: Options) -> Memories:
    """After one crash or, with `options.crashes`, after up to that many, the later ones during recovery."""
    refuse_image(program, "crash")
    require_persistency(program, model)
    if program.language in ASSEMBLIES:
        require_one_size(program)
    if model.undefined:  # A race is for `check` to report. It would end the listing.
        model = model.with_flags(())
    most = options.crashes or 1
    compiled = _without_targets(compile_for(program if most > 1 else program._replace(recovery=None), model))
    cells = persistent_cells(program, program.cells())
    closure = Closure(compiled, model, options._replace(crashes=most), cells)
    try:
        closure.search()
    except LimitError:
        if not (closure.covered and closure.covered.bound.keys() - {"crashes"}):
            raise
    assert closure.covered
    bound = {name: value for name, value in closure.covered.bound.items() if name != "crashes"}
    found = {memory for memory, count in closure.crashes.items() if count <= most}
    return Memories(program, model, [program.spell(cell) for cell in cells], in_order(found), bound or None)


def _without_targets(program: Program) -> Program:
    recovery = program.recovery and _without_targets(program.recovery)
    bare = without_conditions(program)._replace(crash_claims=(), recovery=recovery)
    return bare.with_code(lambda code: (op for op in code.ops if not isinstance(op, Assert) or op.fault))

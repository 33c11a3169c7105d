"""Safety on hardware, from safety under RC11, where a search has more shortcuts.

RC11 allows every compiled execution without a cycle in po | rf. So its proof carries over if the program can
have no load buffering, which engines/enumeration/looseness.py tells.
"""

from axiomatic.cat.model import Model
from axiomatic.engines.enumeration.looseness import may_buffer, may_overwrite_early
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.methods import by
from axiomatic.targets.profiles import profile_of


def inherited(answer: Conclusion, search: Enumeration, model: Model) -> Conclusion | None:
    """What the answer of a search under RC11 says of a model that implements RC11, if anything."""
    if search.assumptions.reads_apart:
        return None
    if answer.verdict != "unreachable" or may_buffer(search.firsts, bool(search.program.image)):
        return None
    if not profile_of(model).orders_overwrites and may_overwrite_early(search.firsts):
        return None
    return answer._replace(model=model, method=by("safe under rc11", answer.method))

"""Safety on hardware, from safety under RC11, where a search has more shortcuts.

RC11 allows every compiled execution without a cycle in po | rf. So its proof carries over if the program can
have no load buffering, which engines/enumeration/looseness.py tells.
"""

from axiomatic.engines.enumeration.looseness import may_buffer
from axiomatic.engines.enumeration.search import Enumeration
from axiomatic.proofs.answers import Conclusion
from axiomatic.proofs.methods import by


def inherited(answer: Conclusion, search: Enumeration) -> Conclusion | None:
    """What the answer of a search under RC11 says of each model that implements RC11, if anything."""
    if search.assumptions.reads_apart:
        return None
    if answer.verdict != "unreachable" or may_buffer(search.firsts, bool(search.program.image)):
        return None
    return answer._replace(method=by("safe under rc11", answer.method))

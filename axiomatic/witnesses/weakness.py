"""The cycle for which sequential consistency would reject an execution.

Under a model without co, such as WRA, every order of the writes gives a cycle, and one is taken.
"""

from axiomatic.cat.axioms import sequential
from axiomatic.engines.choose import search_for
from axiomatic.engines.search import agreeing_with
from axiomatic.witnesses.breaches import Breach, breach
from axiomatic.witnesses.exclusions import exclusion
from axiomatic.witnesses.witness import Witness


def sc_cycle(witness: Witness) -> Breach | None:
    """None if there is none. If the witness has no co, every co must give a cycle, and one is shown."""
    sc = sequential(witness.model)
    [axiom] = sc.axioms
    if "co" in witness.model.definitions:
        return None if witness.evaluator.holds(axiom) else breach(axiom, witness, names=sc.names)
    alike = agreeing_with(witness.evaluator, finals=True)
    if search_for(witness.graph, sc, "auto").find(1, alike):
        return None
    return next((reason.example for reason in exclusion("graph", witness.graph, sc, 1, alike).reasons), None)

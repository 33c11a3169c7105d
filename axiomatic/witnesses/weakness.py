"""The cycle for which sequential consistency would reject an execution."""

from axiomatic.cat import nodes
from axiomatic.cat.model import Axiom, Model
from axiomatic.engines.agreement import agreeing_with
from axiomatic.engines.choose import search_for
from axiomatic.support.errors import Span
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


def sequential(model: Model) -> Model:
    """SC over the model's own rf and co, which in the kernel's include locks."""
    sc: Model | None = model.cache.get(sequential)
    if sc is None:
        sc = model.cache[sequential] = Model("sc")
        rf, co = model.definitions["rf"], model.definitions.get("co", nodes.CO)
        sc.ordered = frozenset({"W"})
        sc.definitions = {"po": nodes.PO, "rf": rf, "co": co, "fr": nodes.from_read(rf, co)}
        sc.names = {node: name for name, node in sc.definitions.items()}
        sc.axioms = [Axiom("sc", "acyclic", nodes.union(*sc.names), False, Span("", 0, 0, ""))]
    return sc

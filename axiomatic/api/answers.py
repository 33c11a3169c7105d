"""Answers, executions and explanations as users see them: the internal data, with words and pictures."""

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from axiomatic.cat.model import Axiom
from axiomatic.proofs.answers import Conclusion
from axiomatic.reports.explanations import explanation_lines, explanation_record
from axiomatic.reports.methods import method_text
from axiomatic.support.errors import Span
from axiomatic.witnesses import explanations
from axiomatic.witnesses.breaches import Breach
from axiomatic.witnesses.derivations import Path
from axiomatic.witnesses.witness import Step, Witness

if TYPE_CHECKING:
    import networkx

    from axiomatic.reports.drawing.picture import Picture


class Execution:
    """One execution graph. A notebook shows it as SVG."""

    def __init__(self, witness: Witness) -> None:
        self.internal = witness  # It may change from one version to the next.

    @property
    def events(self) -> list[Step]:
        """Initial writes, then each thread's events in program order."""
        return self.internal.events

    @property
    def state(self) -> dict[str, int | str]:
        """The values that the program's conditions mention, where this execution ends."""
        return self.internal.state

    @property
    def flags(self) -> list[str]:
        return self.internal.flags

    @property
    def failed_assertions(self) -> list[Span]:
        return self.internal.failed_assertions

    def relation(self, name: str) -> list[tuple[Step, Step]]:
        """The edges of po, rf, co or any relation that the model defines."""
        return self.internal.relation(name)

    def draw(self, show: Iterable[str] = ()) -> "Picture":
        """`show` names further relations of the model."""
        from axiomatic.reports.pictures import picture

        return picture(self.internal, show)

    def to_dot(self, show: Iterable[str] = ()) -> str:
        return self.draw(show).dot

    def to_networkx(self, relations: Iterable[str] | None = None) -> "networkx.MultiDiGraph[int]":
        """Nodes are ids, with a step's fields as attributes. An edge's key is its relation.

        Nothing is reduced. By default: po, rf, co, fr, rmw and dependencies, if the model has them.

        >>> import axiomatic, networkx
        >>> graph = axiomatic.check("SB", "tso").witness.to_networkx()
        >>> sorted(relation for _, _, relation in networkx.find_cycle(graph))
        ['fr', 'fr', 'po', 'po']
        """
        import networkx

        if relations is None:
            usual = ("po", "rf", "co", "fr", "rmw", "addr", "data", "ctrl")
            relations = [name for name in usual if name in self.internal.model.definitions]
        graph: networkx.MultiDiGraph[int] = networkx.MultiDiGraph(name=self.internal.program.name)
        graph.add_nodes_from((step.id, step._asdict()) for step in self.events)
        for name in relations:
            for x, y in self.relation(name):
                graph.add_edge(x.id, y.id, name, relation=name)
        return graph

    def _repr_svg_(self) -> str:
        return self.draw().svg

    def __repr__(self) -> str:
        return f"<Execution of {self.internal.program.name}, {len(self.events)} events>"


class Offence(NamedTuple):
    """The path by which an execution fails a check."""

    axiom: Axiom
    execution: Execution
    path: Path


def _offence(breach: Breach) -> Offence:
    return Offence(breach.axiom, Execution(breach.execution), breach.path)


class Explanation:
    """Why a verdict is what it is. Only that of `check` has offences.

    >>> import axiomatic
    >>> [offence] = axiomatic.check("MP", "tso").explanation.forbidden
    >>> offence.axiom.name, [edge.relation for edge in offence.path]
    ('store-order', ['ppo', 'rfe', 'ppo', 'fr'])
    """

    def __init__(self, data: explanations.Explanation) -> None:
        self._data = data
        account = data if isinstance(data, explanations.Account) else explanations.Account()
        self.forbidden = [_offence(breach) for breach in account.forbidden]
        self.weakness = _offence(account.weakness) if account.weakness else None
        self.flags = {name: _offence(breach) for name, breach in account.flags.items()}

    def lines(self) -> list[str]:
        return explanation_lines(self._data)

    def record(self) -> dict[str, Any]:
        return explanation_record(self._data)

    def __str__(self) -> str:
        return "\n".join(self.lines())

    def __repr__(self) -> str:
        return f"<Explanation of {len(self.lines())} lines>"


class Answer:
    """A verdict. `bounded`: nothing was found within `bound`. `unknown`: a limit came first."""

    def __init__(self, conclusion: Conclusion) -> None:
        self.conclusion = conclusion  # The internal data, which may change from one version to the next.
        self.program, self.model = conclusion.program, conclusion.model
        self.verdict = str(conclusion.verdict)
        self.method = method_text(conclusion.method)
        self.bound, self.violation = conclusion.bound, conclusion.violation
        self.refutes = conclusion.refutes  # The verdict contradicts something that the program claims.
        self.witness = Execution(conclusion.witness) if conclusion.witness else None
        self.explanation = Explanation(conclusion.explanation) if conclusion.explanation else None

    def __repr__(self) -> str:
        return f"<Answer {self.verdict} under {self.model.name} ({self.method})>"


def draw(answer: Answer, show: Sequence[str] = ()) -> "Picture | None":
    """The witness or else the most telling forbidden candidate, with its cycle in bold, if there is one."""
    from axiomatic.reports.pictures import pictures

    return next(pictures(answer.conclusion, show), None)

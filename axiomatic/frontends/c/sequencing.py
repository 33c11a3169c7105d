"""Refuses expressions such as `i++ + i`, which C leaves undefined."""

from collections.abc import Iterable

from axiomatic.frontends.structured.syntax import Assignment, Binary, Call, Index, Name, Node, walk
from axiomatic.support.parsing import ParseError


def check_sequencing(statement: Node) -> None:
    for node in walk(statement):
        match node:
            case Binary(operator, left, right) if operator not in (",", "&&", "||"):
                _check((left, right))
            case Index(left, right) | Assignment(_, left, right):
                _check((left, right))
            case Call():
                _check(node.arguments)


def _check(operands: Iterable[Node]) -> None:
    """No operand may assign a variable that another mentions."""
    assigned: set[str] = set()
    mentioned: set[str] = set()
    for operand in operands:
        parts = list(walk(operand))
        names = [part for part in parts if isinstance(part, Name)]
        writes = {p.target.name for p in parts if isinstance(p, Assignment) and isinstance(p.target, Name)}
        for name, at in names:
            if name in assigned or (name in writes and name in mentioned):
                raise ParseError(
                    at, f"'{name}' is changed and used in no defined order: write two statements"
                )
        assigned |= writes
        mentioned.update(name for name, _ in names)

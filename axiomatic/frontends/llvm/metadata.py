"""Debug information, read a node at a time. A node that is missing or malformed is an empty one."""

import re
from collections.abc import Iterator

_NODE = re.compile(r"\n(!\d+) = (?:distinct )?([^\n]*)")
_FIELD = re.compile(r'(\w+): ("[^"]*"|[^,()]*(?:\([^()]*\))?)')
_REFERENCE = re.compile(r"!\d+|null")
_ESCAPE = re.compile(rb"\\([0-9A-Fa-f]{2}|\\)")
MAX_CHAIN = 100  # Of scopes or typedefs. Only malformed text has a longer one.


def unescape(text: str) -> bytes:
    raw = text.encode(errors="replace")
    return _ESCAPE.sub(lambda match: b"\\" if match[1] == b"\\" else bytes([int(match[1], 16)]), raw)


class Node:
    """False if it is empty."""

    def __init__(self, metadata: "Metadata", text: str) -> None:
        self._metadata, self._text = metadata, text
        self.kind = text[1:].partition("(")[0] if text.startswith("!DI") else ""
        self._fields: dict[str, str] = dict(_FIELD.findall(text)) if self.kind else {}
        self.tag = self._fields.get("tag", "").removeprefix("DW_TAG_")

    def __bool__(self) -> bool:
        return bool(self._text)

    def __getitem__(self, field: str) -> "Node":
        return self._metadata.node(self._fields.get(field, ""))

    def __iter__(self) -> Iterator["Node"]:
        """The elements of a list."""
        return map(self._metadata.node, [] if self.kind else _REFERENCE.findall(self._text))

    def string(self, field: str) -> str:
        text = self._fields.get(field, "")
        return unescape(text[1:-1]).decode(errors="replace") if text.startswith('"') else text

    def number(self, field: str) -> int:
        text = self._fields.get(field, "")
        return int(text) if text.isdecimal() else 0

    @property
    def name(self) -> str:
        return self.string("name")

    def scopes(self) -> Iterator["Node"]:
        """The node, and then those around it."""
        node = self
        for _ in range(MAX_CHAIN):
            if not node:
                return
            yield node
            node = node["scope"]

    @property
    def qualified_name(self) -> str:
        """With its classes and namespaces, but not libc++'s inline one."""
        names = [self.name]
        for scope in self["scope"].scopes():
            if scope.kind not in ("DINamespace", "DICompositeType"):
                break
            if scope.name and not scope.string("exportSymbols"):
                names.append(scope.name)
        return "::".join(reversed(names))


class Metadata:
    def __init__(self, text: str) -> None:
        self._text = text
        self._lines: dict[str, str] = dict(_NODE.findall(text))
        self._nodes: dict[str, Node] = {}

    def node(self, reference: str) -> Node:
        if reference not in self._nodes:
            self._nodes[reference] = Node(self, self._lines.get(reference, "").rstrip())
        return self._nodes[reference]

    def attached(self, start: int, end: int, kind: str = "dbg") -> Node:
        """The first node of this kind that the text refers to."""
        match = re.compile(rf"!{kind} (!\d+)").search(self._text, start, end)
        node = self.node(match[1] if match else "")
        return node["var"] if node.kind == "DIGlobalVariableExpression" else node

    def with_field(self, field: str, string: str) -> Iterator[Node]:
        wanted = f'{field}: "{string}"'
        return (self.node(reference) for reference, line in self._lines.items() if wanted in line)

"""How large an input may be. docs/limits.md has the same table in words."""

import sys

MAX_FILE = 4_000_000  # Characters.
MAX_INDEX = 100_000_000  # Characters in an @index file.
MAX_INCLUDE_DEPTH = 50
MAX_INCLUSIONS = 100  # Of one file. Without it, files that each name the next twice would take for ever.
MAX_TOKENS = 100_000  # In one parse.
MAX_OPEN = 2_000  # Tokens and phrases that wait on a parser's stack.

MAX_THREADS = 1_024
MAX_INSTRUCTIONS = 20_000  # In a table.
MAX_CELLS = 65_536  # Shared ones.
MAX_ARRAY = 1_024  # Elements of a local array, or of one that is observed whole.
MAX_DEPTH = 128  # Of statements, expressions, calls and macros together.
MAX_STEPS = 100_000  # Syntax nodes of a program or a model, once calls and macros are expanded.
MAX_EVENTS = 5_000  # In one thread.
MAX_TOTAL_EVENTS = 20_000
MAX_STATES = 4_194_304  # In one listing.
MAX_ENUMERATED_EVENTS = 32_000  # In one execution. Their views take memory that grows with the square.

MAX_CALL_DEPTH = 100  # In cat.
MAX_RELATION_DEPTH = 500  # Of cat operators, through all the definitions that lead to a relation.

_RECURSION = 10_000  # Terms are as deep as the unrolled code is long.


def allow_recursion() -> None:
    """Python's default is too low for inputs that are within the limits."""
    if sys.getrecursionlimit() < _RECURSION:
        sys.setrecursionlimit(_RECURSION)


class Inclusions:
    """Counts the files that a model, a configuration or an index draws in."""

    def __init__(self) -> None:
        self._counts: dict[str, int] = {}

    def objection(self, path: str, depth: int) -> str | None:
        """Why `path` cannot be read once more, from a file that is `depth` includes down."""
        self._counts[path] = self._counts.get(path, 0) + 1
        if depth >= MAX_INCLUDE_DEPTH:
            return f"includes are nested more than {MAX_INCLUDE_DEPTH} deep"
        if self._counts[path] > MAX_INCLUSIONS:
            return f"{path} is included more than {MAX_INCLUSIONS} times"
        return None

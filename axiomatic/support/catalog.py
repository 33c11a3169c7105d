"""The models, tests and programs that come with the package."""

import os

from axiomatic.support.files import shipped

# A C program keeps its extension in its name, since a .ax program may have the same stem.
_EXTENSIONS = {"models": ".cat", "litmus": ".litmus", "programs": ".ax", "c": ""}
INPUTS = ("litmus", "programs", "c")  # The folders of what can be checked.


def names(folder: str) -> list[str]:
    extension = _EXTENSIONS[folder]
    return sorted(
        f.removesuffix(extension) for f in os.listdir(shipped("catalogs", folder)) if f.endswith(extension)
    )


def path(name: str, *folders: str) -> str | None:
    """The file for a name, which may have its extension."""
    for folder in folders:
        stem = name.removesuffix(_EXTENSIONS[folder])
        if stem in names(folder):
            return shipped("catalogs", folder, stem + _EXTENSIONS[folder])
    return None

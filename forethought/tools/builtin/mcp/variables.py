"""Fill in the variables of an MCP file: the environment's, and those that editors define."""

from __future__ import annotations

import os
import re
from pathlib import Path
from typing import NamedTuple

_VARIABLE = re.compile(r"\$\{(?:env:)?(?P<name>[^{}](?:(?!:-)[^{}])*+)(?::-(?P<default>[^{}]*))?\}")
_FROM_AN_EDITOR = ("input:", "command:", "config:")


class Place(NamedTuple):
    base: Path
    """The folder of the file."""
    cwd: Path
    """The folder of a program that names none."""
    workspace: Path


def workspace_of(file: Path) -> Path | None:
    """The project that a file belongs to, as `.vscode/mcp.json` does. A user's own has none."""
    folder = Path(os.path.normpath(file)).parent
    folder = folder.parent if folder.name.startswith(".") else folder
    return None if folder == Path(_home()) or folder.name == "User" else folder


def expanded(text: str, key: str, place: Place) -> str:
    """Raises `ValueError`, which names `key`, for a variable that has no value."""
    predefined = {
        "workspaceFolder": str(place.workspace),
        "workspaceFolderBasename": place.workspace.name,
        "userHome": _home(),
        "pathSeparator": os.sep,
        "/": os.sep,
    }

    def value_of(variable: re.Match[str]) -> str:
        name = variable["name"]
        found = os.environ.get(name, predefined.get(name))
        if found is not None or variable["default"] is not None:
            return found or variable["default"] or ""
        if name.startswith(_FROM_AN_EDITOR):
            own = re.sub(r"\W+", "_", name.partition(":")[2]).upper()
            raise ValueError(
                f'"{key}" uses {variable[0]}, which only an editor can fill in. '
                f"Write ${{env:{own}}} in its place, and set the environment variable {own}"
            )
        raise ValueError(f'"{key}" uses the variable {name}, which is not set')

    return _VARIABLE.sub(value_of, text)


def _home() -> str:
    return os.path.expanduser("~")  # noqa: PTH111  (never raises)

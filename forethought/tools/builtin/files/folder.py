"""Which paths are inside a folder, and how a model spells them."""

from __future__ import annotations

import os
import unicodedata
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path, PureWindowsPath

from langchain_core.tools import ToolException

from forethought.errors import ConfigurationError


class Folder:
    def __init__(self, given: str | os.PathLike[str], *, allow_hidden: bool) -> None:
        self._as_given = Path(os.path.expanduser(given)).absolute()  # noqa: PTH111  (never raises)
        if not os.fspath(given) or not os.path.isdir(self._as_given):  # noqa: PTH112
            raise ConfigurationError(f"There is no folder at {os.fspath(given)!r}.")
        self._root = self._as_given.resolve()
        self._allow_hidden = allow_hidden

    def locate(self, written: str) -> Path:
        """The real path that `written` means, with no link left in it. It need not exist."""
        # By its text first, as merely looking at a Windows share makes a connection to it.
        path = Path(os.path.normpath(self._as_given / written.replace("\\", "/")))
        tops = (Path(os.path.normpath(self._as_given)), self._root)
        top = next((top for top in tops if path.is_relative_to(top)), None)
        foreign = PureWindowsPath(written).is_absolute() and not Path(written).is_absolute()
        at_home = written.replace("\\", "/").partition("/")[0] == "~"  # not a folder of that name
        if top is None or foreign or at_home:
            raise _outside(written)
        found = self._root
        for name in path.relative_to(top).parts:
            self._refuse_hidden(name, written)
            found = self._real(_child(found, name), written)
        return found

    def name_of(self, path: Path) -> str:
        return _readable(path.relative_to(self._root).as_posix())

    def files(self, start: Path) -> Iterator[tuple[Path, int]]:
        """The files that can be read, and their sizes. Those nearest to `start` come first."""
        folders = deque([start])
        while folders:
            folder, paths = folders.popleft(), []
            try:
                paths = sorted(folder.iterdir())
            except OSError:
                if folder == start:
                    raise
            for path in paths:
                with suppress(ToolException, OSError):
                    self._refuse_hidden(path.name, "")
                    real = self._real(path, "")
                    if real.is_file():
                        yield path, real.stat().st_size
                    elif real == path and real.is_dir():  # a link could lead round in a circle
                        folders.append(path)

    def _real(self, path: Path, written: str) -> Path:
        real = Path(os.path.realpath(path))
        # At a loop of links `realpath` gives up, and leaves the later ones unresolved.
        if not real.is_relative_to(self._root) or real != Path(os.path.realpath(real)):
            raise _outside(written)
        for name in real.relative_to(self._root).parts:
            self._refuse_hidden(name, written)
        return real

    def _refuse_hidden(self, name: str, written: str) -> None:
        if name.startswith(".") and not self._allow_hidden:
            raise ToolException(f"{written!r} is hidden, and hidden files are off limits.")


def _outside(written: str) -> ToolException:
    return ToolException(f"{written!r} leads outside the folder. Use a path such as notes/a.txt.")


def _readable(name: str) -> str:
    """Python keeps the bytes of a name that the locale cannot decode as surrogates."""
    try:
        name = name.encode("utf-8", "surrogateescape").decode("utf-8", "backslashreplace")
    except UnicodeEncodeError:
        name = name.encode("utf-8", "replace").decode()
    return unicodedata.normalize("NFC", name.replace("\\", "%"))


def _child(folder: Path, name: str) -> Path:
    """The entry that is called `name`, or is listed so although its bytes differ."""
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        name = os.fsdecode(name.encode("utf-8"))
    if not os.path.lexists(folder / name) and folder.is_dir():
        wanted = _readable(name)
        alike = [path for path in folder.iterdir() if _readable(path.name) == wanted]
        if len(alike) == 1:
            return alike[0]
    return folder / name

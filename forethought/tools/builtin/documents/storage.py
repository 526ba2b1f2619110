"""Keep a folder's index in the cache, and go on when the cache fails."""

from __future__ import annotations

import hashlib
import logging
import os
import sqlite3
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache
from pathlib import Path
from typing import TypeVar

from forethought.runtime.folders import cache_folder
from forethought.text import decoding
from forethought.tools import terms
from forethought.tools.builtin.documents.store import Store

T = TypeVar("T")

_LOCK_SECONDS = 20
_UNUSED_SECONDS = 30 * 24 * 3600
_NOT_DAMAGE = (
    *("SQLITE_BUSY", "SQLITE_LOCKED", "SQLITE_FULL"),
    *("SQLITE_READONLY", "SQLITE_CANTOPEN", "SQLITE_IOERR"),
)

_log = logging.getLogger("forethought")


class Storage:
    def __init__(self, root: Path) -> None:
        self._name = hashlib.sha256(os.fsencode(root)).hexdigest()[:24]
        self._memory: Store | None = None
        self._swept = False

    def use(self, work: Callable[[Store], T]) -> T:
        """Do `work`, and again on a new index if this one is damaged or cannot be written."""
        if self._memory is None:
            try:
                return self._on_disk(work)
            except (sqlite3.Error, OSError, RuntimeError) as error:  # the last: no home folder
                _log.warning(
                    "The index of documents cannot be kept (%s), so it is in memory for this run. "
                    "FORETHOUGHT_CACHE chooses another folder for it.",
                    error,
                )
            self._memory = Store(sqlite3.connect(":memory:", check_same_thread=False))
        return work(self._memory)

    def _on_disk(self, work: Callable[[Store], T]) -> T:
        path = cache_folder() / "documents" / f"{self._name}-{_version()}.sqlite"
        if not self._swept:
            self._swept = True
            _remove_unused(path)
        try:
            return _with_file(path, work)
        except (sqlite3.Error, UnicodeDecodeError) as error:
            if not getattr(error, "sqlite_errorname", "").startswith(_NOT_DAMAGE):
                _log.warning("The index %s is damaged (%s), and is being made again.", path, error)
                path.with_name(f"{path.name}-journal").unlink(missing_ok=True)
                path.unlink(missing_ok=True)
        return _with_file(path, work)


def _with_file(path: Path, work: Callable[[Store], T]) -> T:
    """Opened for each use: anyone may empty a cache, or rebuild the index, between two searches."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # it holds the documents' text
    with suppress(OSError):
        os.utime(path)  # which marks it as in use
    with closing(sqlite3.connect(path, timeout=_LOCK_SECONDS)) as database:
        return work(Store(database))


def _remove_unused(wanted: Path) -> None:
    for path in wanted.parent.glob("*.sqlite*"):
        with suppress(OSError):
            unused = time.time() - path.stat().st_mtime > _UNUSED_SECONDS
            if unused and not path.name.startswith(wanted.name):
                path.unlink()


@cache
def _version() -> str:
    """A digest of the code that makes an index, so that no change to it meets a stale one."""
    sources = sorted(Path(__file__).parent.glob("*.py"))
    sources += [Path(terms.__file__), Path(decoding.__file__)]
    return hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()[:12]

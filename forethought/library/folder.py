"""Entries as JSON files in a folder, which several processes can share."""

import json
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from forethought import __version__
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.library.cards import Card, digest
from forethought.library.entry import Entry, stored
from forethought.library.shelf import Shelf
from forethought.library.words import LEXICON
from forethought.runtime.files import write_whole
from forethought.text import Unreadable
from forethought.text.decoding import decode

_SUFFIX, _LOCK, _INDEX = ".json", ".lock", ".index"
_SECONDS_FOR_THE_LOCK = 30
_MOST_BYTES = 2_000_000
_BATCH = 200
"""Up to so many files, each look sees every edit. Of more, it takes so many in turn."""
_SECONDS_BETWEEN_LOOKS = 1


class Folder(Shelf):
    def __init__(self, path: Path) -> None:
        super().__init__()
        if path.exists() and not path.is_dir():
            raise ConfigurationError(f"A plan library is a folder, and {path} is a file.")
        self.path = path
        self._stamps: dict[str, list[int]] = {}
        """For each file that has been read: its inode, its time and its size."""
        self._looked: tuple[float, int | None] | None = None
        """When the folder was last listed, and its own time as this process last left it."""
        self._turn = 0

    @contextmanager
    def lock(self) -> Iterator[None]:
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            with self._guard, ExitStack() as held:
                # Making the lock's file can change the folder's time, with no change of an entry.
                is_current, lock = self._is_current(), FileLock(self.path / _LOCK)
                try:
                    held.enter_context(lock.acquire(blocking=False))
                except Timeout:
                    is_current = False
                    held.enter_context(lock.acquire(_SECONDS_FOR_THE_LOCK))
                self._vouch(is_current)
                looked = self._looked
                yield
                held.close()
                self._vouch(is_current or self._looked != looked)
        except OSError as error:
            raise ForethoughtError(f"Cannot write the plan library {self.path}: {error}") from error

    def _vouch(self, is_current: bool) -> None:
        if is_current and self._looked:
            self._looked = self._looked[0], self._changed()

    def names(self) -> list[str]:
        return sorted(self._listing())

    def put(self, entry: Entry, *, only_counts: bool = False) -> None:
        text = json.dumps(stored(entry), ensure_ascii=False, indent=2)
        write_whole(self._file(entry["name"]), f"{text}\n".encode())
        self._stamps[entry["name"]] = self._stamp(entry["name"])
        self._index(entry["name"], entry)

    def delete(self, name: str) -> bool:
        if name not in self._listing():
            return False
        self._file(name).unlink()
        self._index(name, None)
        return True

    def _file(self, name: str) -> Path:
        return self.path / f"{name}{_SUFFIX}"

    def _place(self, name: str) -> str:
        return str(self._file(name))

    def _load(self, name: str) -> Any:
        try:
            with self._file(name).open("rb") as file:
                data = file.read(_MOST_BYTES + 1)
            if len(data) > _MOST_BYTES:
                raise ValueError(f"it has more than {_MOST_BYTES:,} bytes")
            return json.loads(decode(data)) or []
        except FileNotFoundError:
            return None
        except (OSError, ValueError, RecursionError) as error:
            raise Unreadable(f"It cannot be read as JSON: {error}.") from None

    def _listing(self) -> dict[str, int]:
        """Each entry's inode, which a listing gives at no cost, and which every `put` changes."""
        try:
            with os.scandir(self.path) as files:
                return {
                    file.name[: -len(_SUFFIX)]: file.inode()
                    for file in files
                    if file.name.endswith(_SUFFIX) and file.name[0] != "."
                }
        except FileNotFoundError:
            return {}
        except OSError as error:
            raise ForethoughtError(f"Cannot read the plan library {self.path}: {error}") from error

    def _stamp(self, name: str) -> list[int]:
        with suppress(OSError):
            about = os.lstat(f"{self.path}/{name}{_SUFFIX}")
            return [about.st_ino, about.st_mtime_ns, about.st_size]
        return [0]

    def _changed(self) -> int | None:
        with suppress(OSError):
            return self.path.stat().st_mtime_ns
        return None

    def _is_current(self) -> bool:
        if not self._looked or len(self._stamps) <= _BATCH:
            return False
        is_recent = time.monotonic() - self._looked[0] < _SECONDS_BETWEEN_LOOKS
        return is_recent and self._looked[1] == self._changed()

    def _refresh(self) -> None:
        if self._is_current():
            return
        if self._looked is None:
            self._read_index()
        self._looked, listing = (time.monotonic(), self._changed()), self._listing()
        for name in self._stamps.keys() - listing.keys():
            del self._stamps[name]
            self._index(name, None)
        known = self._stamps
        stale = [name for name, inode in listing.items() if known.get(name, [0])[0] != inode]
        start = self._turn if self._turn < len(known) else 0
        self._turn = start + _BATCH
        edited = [n for n in list(known)[start : self._turn] if known[n] != self._stamp(n)]
        for name in {*stale, *edited}:
            known[name] = self._stamp(name)
            self._index(name, self.get(name))
        if len(stale) > _BATCH:
            self._write_index()

    def _read_index(self) -> None:
        """A large library's cards are kept in one file, so that a new process need not read all."""
        with suppress(OSError, ValueError, TypeError):
            version, stamps, cards = json.loads((self.path / _INDEX).read_bytes())
            if version == _index_version():
                self._cards, self._stamps = {n: Card(*each) for n, each in cards.items()}, stamps

    def _write_index(self) -> None:
        stamps = {name: self._stamps[name] for name in self._cards}
        index = json.dumps([_index_version(), stamps, self._cards], separators=(",", ":"))
        with suppress(ForethoughtError):  # a folder that is only read does without
            write_whole(self.path / _INDEX, index.encode())


def _index_version() -> str:
    return digest([__version__, sorted(LEXICON.items())])

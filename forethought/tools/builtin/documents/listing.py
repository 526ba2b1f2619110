"""Find a folder's documents."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from forethought.tools.builtin.documents.readers import READERS, suffix_of


class Listed(NamedTuple):
    key: bytes
    """The path from the root, with forward slashes. Bytes, as not every name is valid text."""
    path: str
    stamp: str
    """Differs after any change, also one that puts the modification time back."""
    modified: float
    size: int


def name_of(key: bytes) -> str:
    return key.decode("utf-8", "replace")


def document_files(root: Path, unlisted: dict[str, str] | None = None) -> Iterator[Listed]:
    """Each folder's files by name, then its subfolders'. Hidden ones are left out.

    `unlisted` is given the files and folders that cannot be looked at, with the reason.
    """
    unlisted = {} if unlisted is None else unlisted
    folders = [(b"", os.fspath(root))]
    while folders:
        prefix, folder = folders.pop()
        try:
            with os.scandir(folder) as listing:
                entries = sorted(listing, key=lambda entry: entry.name)
        except OSError as error:
            unlisted[name_of(prefix) or "."] = str(error.strerror)
            continue
        below = []
        for entry in (entry for entry in entries if not entry.name.startswith(".")):
            key = prefix + os.fsencode(entry.name)
            try:
                if entry.is_dir(follow_symlinks=False):
                    below.append((key + b"/", entry.path))
                elif suffix_of(entry.name) in READERS and entry.is_file():
                    status = entry.stat()
                    stamp = f"{status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"
                    yield Listed(key, entry.path, stamp, status.st_mtime, status.st_size)
            except OSError as error:
                unlisted[name_of(key)] = str(error.strerror)
        folders += reversed(below)


def listing_order(key: bytes) -> tuple[list[bytes], bytes]:
    """Sorts keys as `document_files` gives them."""
    *folders, name = key.split(b"/")
    return folders, name

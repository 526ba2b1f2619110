"""Read and write one ordinary file. Failures are `OSError`s."""

from __future__ import annotations

import errno
import os
import stat
from pathlib import Path
from uuid import uuid4

# Should a pipe or a link take the file's place after it was checked, neither wait nor follow.
_CAREFULLY = getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_NOFOLLOW", 0)


def read_bytes(path: Path, max_bytes: int) -> bytes:
    _require_ordinary(path)
    with open(path, "rb", opener=lambda name, flags: os.open(name, flags | _CAREFULLY)) as file:
        _require_fit(os.fstat(file.fileno()).st_size, max_bytes)
        return file.read(max_bytes) or b""


def write_bytes(path: Path, data: bytes, max_bytes: int) -> None:
    """A reader sees the old file or the new one, also after a crash."""
    _require_fit(len(data), max_bytes)
    mode = _require_ordinary(path) if os.path.lexists(path) else None
    if mode is not None and not (mode & 0o222 and os.access(path, os.W_OK)):
        raise OSError(errno.EACCES, "it is read-only")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError):
        raise OSError(errno.ENOTDIR, "a part of its path is a file, not a folder") from None
    draft = path.with_name(f".{uuid4().hex}.tmp")
    try:
        with draft.open("xb") as file:
            if mode is not None:
                draft.chmod(mode & 0o777)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _require_ordinary(path: Path) -> int:
    """The file's mode."""
    mode = path.lstat().st_mode
    if stat.S_ISDIR(mode):
        raise OSError(errno.EISDIR, "it is a folder. list_files gives the files in it")
    if not stat.S_ISREG(mode):
        raise OSError(errno.EINVAL, "it is not an ordinary file")
    return mode


def _require_fit(size: int, max_bytes: int) -> None:
    if size > max_bytes:
        raise OSError(errno.EFBIG, f"it has {size} bytes, and the limit (max_bytes) is {max_bytes}")

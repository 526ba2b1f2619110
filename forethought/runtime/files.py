"""Write the files that a user asks for: reports, tables and plans."""

import os
from contextlib import suppress
from pathlib import Path

from forethought.errors import ConfigurationError, ForethoughtError


def check_target(file: str, what: str) -> None:
    """Before the run, so that a wrong path wastes none."""
    target = Path(file).absolute()
    if target.is_dir() or not target.parent.is_dir() or not os.access(target.parent, os.W_OK):
        raise ConfigurationError(f"Cannot write the {what} to {file}: check its folder.")


def write_whole(path: Path, data: bytes) -> None:
    """Leaves the old file or the new one, never a part."""
    partial = path.with_name(f"{path.name}.{os.getpid()}.partial")
    try:
        partial.write_bytes(data)
        partial.replace(path)
    except OSError as error:
        with suppress(OSError):
            partial.unlink()
        raise ForethoughtError(f"Cannot write {path}: {error}") from error

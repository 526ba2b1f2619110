"""The file tools as a model sees them."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatchcase
from itertools import islice
from pathlib import PurePosixPath

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import NonNegativeInt, PositiveInt
from typing_extensions import TypedDict

from forethought.text.decoding import decode
from forethought.text.values import plain
from forethought.tools.builtin.files.disk import read_bytes, write_bytes
from forethought.tools.builtin.files.folder import Folder
from forethought.tools.factories import require_counts, require_flags, require_seconds
from forethought.tools.options import tool_options

_ALTERNATIVES = re.compile(r"\{[^{},]*,[^{}]*\}")


class Excerpt(TypedDict):
    content: str
    next_offset: int | None


class File(TypedDict):
    path: str
    bytes: int


class Listing(TypedDict):
    files: list[File]
    next_offset: int | None


def create_file_tools(
    folder: str | os.PathLike[str],
    *,
    allow_writes: bool = False,
    allow_hidden: bool = False,
    max_chars: int = 6000,
    max_files: int = 100,
    max_bytes: int = 50_000_000,
    timeout: float = 30,
) -> list[BaseTool]:
    """Make `read_file`, `list_files` and, if allowed, `write_file`, for `folder` and below it.

    Args:
        folder: No path or link leads out of it.
        allow_writes: Add `write_file`.
        allow_hidden: Allow names that start with a dot, such as `.env` and `.git`.
        max_chars: How much one `read_file` gives, unless the call asks for another length.
        max_files: How many files one `list_files` gives.
        max_bytes: The largest file that is read or written.
        timeout: Seconds for one call.

    Returns:
        The two tools, or all three.

    Example:
        >>> create_react("local", create_file_tools("reports", allow_writes=True))
    """
    require_flags(allow_writes=allow_writes, allow_hidden=allow_hidden)
    require_counts(max_chars=max_chars, max_files=max_files, max_bytes=max_bytes)
    require_seconds(timeout=timeout)
    inside = Folder(folder, allow_hidden=allow_hidden)

    @tool
    def read_file(
        path: str, offset: NonNegativeInt = 0, length: PositiveInt = max_chars
    ) -> Excerpt:
        """Read a text file. If next_offset is set, there is more: give it as offset."""
        with _explained("read", path):
            return _page(_text(read_bytes(inside.locate(path), max_bytes)), offset, length)

    @tool
    def list_files(path: str = ".", pattern: str = "*", offset: NonNegativeInt = 0) -> Listing:
        """List the files in a folder and below it, or those that match a pattern like *.csv."""
        with _explained("list", path):
            if _ALTERNATIVES.search(pattern):  # it would match nothing, as if no file were there
                raise ValueError("a pattern cannot have {a,b}. Make one call for each")
            start = inside.locate(path)
            top = PurePosixPath(inside.name_of(start))
            every = (File(path=inside.name_of(p), bytes=size) for p, size in inside.files(start))
            matching = (file for file in every if _matches(file["path"], top, pattern))
            files = list(islice(matching, offset, offset + max_files + 1))
        more = len(files) > max_files
        return Listing(files=files[:max_files], next_offset=offset + max_files if more else None)

    @tool
    def write_file(path: str, content: str) -> File:
        """Write a text file, replacing it if it exists."""
        data = plain(content).encode("utf-8")
        with _explained("write", path):
            if path.endswith(("/", "\\")):
                raise ValueError("it has no file name")
            write_bytes(target := inside.locate(path), data, max_bytes)
        return File(path=inside.name_of(target), bytes=len(data))

    tools = [tool_options(read_only=True, timeout=timeout)(t) for t in (read_file, list_files)]
    return [*tools, tool_options(timeout=timeout)(write_file)] if allow_writes else tools


@contextmanager
def _explained(action: str, path: str) -> Iterator[None]:
    """An `OSError`'s own text would tell the model where the folder is."""
    try:
        yield
    except FileNotFoundError:
        raise ToolException(f"There is no {path!r}. list_files gives the paths.") from None
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise ToolException(f"Cannot {action} {path!r}: {cause}.") from None


def _text(data: bytes) -> str:
    """Decode a text file, and refuse a PDF, which can be all ASCII."""
    if data.startswith(b"%PDF-"):
        raise ValueError("it is a PDF, not text")
    return decode(data)


def _page(text: str, offset: int, length: int) -> Excerpt:
    if offset > len(text):
        raise ValueError(f"it has only {len(text)} characters")
    end = offset + length
    if end >= len(text):
        return Excerpt(content=text[offset:], next_offset=None)
    # Whole lines, where they are short.
    end = text.rfind("\n", offset + length // 2, end) + 1 or end
    return Excerpt(content=text[offset:end], next_offset=end)


def _matches(path: str, top: PurePosixPath, pattern: str) -> bool:
    pattern = (pattern or "*").replace("\\", "/").removeprefix("./").replace("**/", "").casefold()
    whole = PurePosixPath(path)
    spellings = (whole.name, path, str(whole.relative_to(top)))
    return any(fnmatchcase(each.casefold(), pattern) for each in spellings)

"""The file tools as a model sees them."""

from __future__ import annotations

import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import NonNegativeInt, PositiveInt

from forethought.tabular import ZIP_SIGNATURE
from forethought.tabular.records import read_records
from forethought.text.decoding import decode
from forethought.text.values import plain
from forethought.tools.builtin.files.disk import read_bytes, write_bytes
from forethought.tools.builtin.files.folder import Folder
from forethought.tools.builtin.files.paging import Excerpt, File, Listing, listing, page
from forethought.tools.factories import require_counts, require_flags, require_seconds
from forethought.tools.options import tool_options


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
        with explained("read", path):
            return page(_text(read_bytes(inside.locate(path), max_bytes)), offset, length)

    @tool
    def list_files(path: str = ".", pattern: str = "*", offset: NonNegativeInt = 0) -> Listing:
        """List the files in a folder and below it, or those that match a pattern like *.csv."""
        with explained("list", path):
            start = inside.locate(path)
            every = (File(path=inside.name_of(p), bytes=size) for p, size in inside.files(start))
            return listing(every, pattern, offset, max_files, inside.name_of(start))

    @tool
    def write_file(path: str, content: str) -> File:
        """Write a text file, replacing it if it exists."""
        data = plain(content).encode("utf-8")
        with explained("write", path):
            if path.endswith(("/", "\\")):
                raise ValueError("it has no file name")
            write_bytes(target := inside.locate(path), data, max_bytes)
        return File(path=inside.name_of(target), bytes=len(data))

    tools = [tool_options(read_only=True, timeout=timeout)(t) for t in (read_file, list_files)]
    return [*tools, tool_options(timeout=timeout)(write_file)] if allow_writes else tools


def create_read_rows(
    folder: str | os.PathLike[str],
    *,
    allow_hidden: bool = False,
    max_cells: int = 1_000_000,
    max_bytes: int = 50_000_000,
    timeout: float = 60,
) -> BaseTool:
    """Make the tool `read_rows(path)`, for the CSV and xlsx files in `folder` and below it.

    Args:
        folder: No path or link leads out of it.
        allow_hidden: Allow names that start with a dot.
        max_cells: The largest table, as rows times columns. A larger one is refused, never cut.
        max_bytes: The largest file.
        timeout: Seconds for one call.

    Returns:
        A read-only tool that gives a dictionary for each row.

    Example:
        >>> create_rewoo("local", [*create_file_tools("sales"), create_read_rows("sales")])
    """
    require_flags(allow_hidden=allow_hidden)
    require_counts(max_cells=max_cells, max_bytes=max_bytes)
    require_seconds(timeout=timeout)
    inside = Folder(folder, allow_hidden=allow_hidden)

    @tool
    def read_rows(
        path: str,
        sheet: str = "",
        header_row: NonNegativeInt | None = None,
        delimiter: str = "",
        decimal: Literal[".", ","] | None = None,
        totals: Literal["keep", "drop"] | None = None,
        text_columns: list[str] | None = None,
    ) -> list[dict[str, Any]]:
        """All rows of a CSV or xlsx file, by header. Numbers are parsed; empty cells are null."""
        with explained("read", path):
            return read_records(
                read_bytes(inside.locate(path), max_bytes),
                max_cells=max_cells,
                sheet=sheet or None,
                delimiter=delimiter or None,
                header_row=header_row,
                decimal=decimal,
                totals=totals,
                text_columns=text_columns or (),
            )

    return tool_options(read_only=True, timeout=timeout)(read_rows)


@contextmanager
def explained(action: str, path: str, lister: str = "list_files") -> Iterator[None]:
    """An `OSError`'s own text would tell the model where the folder is."""
    try:
        yield
    except FileNotFoundError:
        raise ToolException(f"There is no {path!r}. {lister} gives the paths.") from None
    except (OSError, ValueError) as error:
        cause = str(getattr(error, "strerror", None) or error).removesuffix(".")
        raise ToolException(f"Cannot {action} {path!r}: {cause}.") from None


def _text(data: bytes) -> str:
    """Decode a text file, and refuse a PDF, which can be all ASCII."""
    if data.startswith(b"%PDF-"):
        raise ValueError("it is a PDF, not text")
    if data.startswith(ZIP_SIGNATURE) and b"xl/workbook.xml" in data:
        raise ValueError("it is a workbook, not text. read_rows reads those")
    return decode(data)

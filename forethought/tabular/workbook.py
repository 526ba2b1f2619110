"""Read the cells of an Excel workbook. openpyxl loads slowly, so import this at need."""

from __future__ import annotations

import io
import threading
import warnings
import zipfile
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from typing import Any, NamedTuple

from openpyxl import load_workbook
from openpyxl.cell.read_only import EMPTY_CELL

from forethought.tabular import BadTable

_MAX_UNPACKED_BYTES = 500_000_000
_WARNINGS_LOCK = threading.Lock()  # `catch_warnings` swaps a global, and is not safe in two threads


class SheetCell(NamedTuple):
    value: Any
    """For a formula, its stored result. A code that is shown as 007 is that text."""
    style: str = ""
    """Its number format."""
    failed: bool = False
    """It is an error, such as `#DIV/0!`, or with no value a formula that was never computed."""


class Workbook:
    def __init__(self, data: bytes, stack: ExitStack) -> None:
        self._data, self._stack = data, stack
        self._books: dict[bool, Any] = {}

    def sheet_names(self, wanted: str | None, option: str) -> list[str]:
        """The sheet that is `wanted`, or else the visible ones. `option` is what chooses one."""
        sheets = self._book(values=True).worksheets
        if wanted is None:
            return [sheet.title for sheet in sheets if sheet.sheet_state == "visible"]
        names = [sheet.title for sheet in sheets if sheet.title.casefold() == wanted.casefold()]
        if not names:
            known = ", ".join(repr(sheet.title) for sheet in sheets)
            raise BadTable(f"it has no sheet {wanted!r}. {option} takes one of {known}.")
        return names

    def rows(self, name: str) -> Iterator[tuple[int, list[SheetCell]]]:
        """Each row, with its number."""
        # openpyxl gives either results or formulas. The second pass goes only as far as needed.
        formulas = self._stored(name, values=False)
        for number, cells in self._stored(name, values=True):
            row = list(map(_cell, cells))
            if blank := [place for place, cell in enumerate(cells) if _may_be_formula(cell)]:
                written = next(cells for at, cells in formulas if at == number)
                for place in blank:
                    row[place] = SheetCell(None, failed=written[place].data_type == "f")
            yield number, row

    def _stored(self, name: str, *, values: bool) -> Iterator[tuple[int, Any]]:
        sheet = self._book(values=values)[name]
        sheet.reset_dimensions()  # some programs state a wrong size
        yield from enumerate(sheet.iter_rows(), 1)

    def _book(self, *, values: bool) -> Any:
        if values not in self._books:
            book = load_workbook(io.BytesIO(self._data), read_only=True, data_only=values)
            self._books[values] = self._stack.enter_context(closing(book))
        return self._books[values]


@contextmanager
def open_workbook(data: bytes) -> Iterator[Workbook]:
    """Whatever a damaged workbook makes openpyxl raise in the block becomes a `BadTable`."""
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
                raise BadTable(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 1_000_000} MB.")
        # The warnings are about styles and extensions.
        with _WARNINGS_LOCK, warnings.catch_warnings(action="ignore"), ExitStack() as stack:
            yield Workbook(data, stack)
    except BadTable:
        raise
    except Exception as error:
        raise BadTable(f"it is a zip file, but no readable xlsx workbook ({error}).") from error


def _may_be_formula(cell: Any) -> bool:
    return cell.value is None and cell is not EMPTY_CELL and cell.data_type != "str"


def _cell(cell: Any) -> SheetCell:
    value, style = cell.value, cell.number_format or ""
    if type(value) is int and len(style) > 1 and not style.strip("0"):
        value = str(value).zfill(len(style))
    return SheetCell(value, style, cell.data_type == "e")

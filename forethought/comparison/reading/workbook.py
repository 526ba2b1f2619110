"""Excel workbooks."""

from __future__ import annotations

import io
import warnings
import zipfile
from contextlib import closing
from datetime import date
from typing import Any

from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.sizes import check_padding
from forethought.comparison.reading.tables import Row, find_header
from forethought.comparison.reading.values import NO_VALUE, as_cell

_MAX_UNPACKED_BYTES = 500_000_000


def workbook_rows(data: bytes, layout: Layout) -> list[Row]:
    """The rows of the one sheet that holds tasks."""
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions
            sheets = _sheets(data, layout)
    except BadTasks:
        raise
    except Exception as error:
        raise BadTasks(f"it is a zip file, but no readable xlsx workbook ({error}).") from error
    likeness = {name: find_header(rows, layout)[0] for name, rows in sheets.items() if rows}
    # A header has rows below it, and a cover sheet's `Questions` yields to a sheet with answers.
    best = max(likeness.values(), default=0)
    found = [name for name, value in likeness.items() if value == best or value > 1]
    found = [name for name in found if len(sheets[name]) > 1] or found
    if len(found) > 1:
        names = ", ".join(map(repr, found))
        raise BadTasks(f"the sheets {names} could each hold the tasks. Choose with --sheet.")
    rows = sheets[found[0]] if found else []
    widths = [len(cells) for _, cells in rows]
    width = max(widths, default=0)
    check_padding(widths, width)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _sheets(data: bytes, layout: Layout) -> dict[str, list[Row]]:
    from openpyxl import load_workbook

    from forethought.comparison.reading.sheet_sizes import check_sheet_sizes

    wanted = layout.sheet
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if sum(part.file_size for part in archive.infolist()) > _MAX_UNPACKED_BYTES:
            raise BadTasks(f"it unpacks to more than {_MAX_UNPACKED_BYTES // 1_000_000} MB.")
    check_sheet_sizes(data, layout)
    with (
        closing(load_workbook(io.BytesIO(data), read_only=True, data_only=True)) as values,
        closing(load_workbook(io.BytesIO(data), read_only=True)) as formulas,
    ):
        if wanted is None:
            names = [s.title for s in values.worksheets if s.sheet_state == "visible"]
        else:
            names = [name for name in values.sheetnames if name.casefold() == wanted.casefold()]
            if not names:
                known = ", ".join(map(repr, values.sheetnames))
                raise BadTasks(f"it has no sheet {wanted!r}. --sheet takes one of {known}.")
        return {name: _rows(values[name], formulas[name]) for name in names}


def _rows(values: Any, formulas: Any) -> list[Row]:
    for sheet in (values, formulas):
        sheet.reset_dimensions()  # some programs state a wrong size
    pairs = zip(values.iter_rows(), formulas.iter_rows(), strict=True)
    rows = [(number, list(map(_text, *pair))) for number, pair in enumerate(pairs, 1)]
    return [row for row in rows if any(row[1])]


def _text(cell: Any, formula: Any) -> str:
    never_computed = cell.value is None and formula.data_type == "f" and cell.data_type != "str"
    if never_computed or cell.data_type == "e":
        return NO_VALUE
    style = cell.number_format or ""
    if isinstance(cell.value, date) and "y" in style.lower() and "d" not in style.lower():
        month = cell.value  # its day is Excel's own
        return f"{month.year}年{month.month}月" if "年" in style else f"{month:%B %Y}"
    if cell.data_type == "n" and cell.value is not None:
        if style.endswith("%"):
            return f"{as_cell(cell.value * 100)}%"
        if style and not style.strip("0") and isinstance(cell.value, int):  # a code such as 007
            return str(cell.value).zfill(len(style))
    return as_cell(cell.value)

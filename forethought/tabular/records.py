"""Read a CSV file or a workbook as one dictionary for each row."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from datetime import datetime, time
from itertools import pairwise
from typing import Any, Literal

from forethought.tabular import OTHER_FORMATS, ZIP_SIGNATURE, BadTable, Cell, delimited
from forethought.tabular.columns import is_number, typed
from forethought.tabular.header import Row, filled, find_delimiter, find_header, is_units
from forethought.tabular.totals import total_rows
from forethought.text.values import distinct, plain

NOT_COMPUTED = "#NOT COMPUTED"
"""Stands for a formula whose result the workbook does not hold."""

_MARKUP = re.compile(r'\s*(\[\s*[\[{]|\{\s*"|<(\?xml|!doctype|html|table)\b)', re.IGNORECASE)
_KEPT_AS_TEXT = re.compile(r'="([^"]*)"')  # how an export stops Excel from dropping zeros


def read_records(
    data: bytes,
    *,
    max_cells: int,
    sheet: str | None = None,
    delimiter: str | None = None,
    header_row: int | None = None,
    decimal: str | None = None,
    totals: Literal["keep", "drop"] | None = None,
    text_columns: Collection[str] = (),
) -> list[dict[str, Any]]:
    """All the rows of the table. An option is needed only where a `BadTable` asks for it."""
    is_workbook = data.startswith(ZIP_SIGNATURE)
    rows = _of_workbook(data, sheet, max_cells) if is_workbook else _of_text(data, delimiter)
    header, body = _header_and_body(_within(rows, max_cells), header_row)
    for number, cells in body if header and not is_workbook else ():
        if filled(cells[len(header) :]):
            raise BadTable(
                f"row {number} has more cells than the header's {len(header)}, so its values may "
                "be in the wrong columns. A cell that holds the delimiter needs quotes. "
                "header_row=0 gives each row as it is."
            )
    columns = _columns(header, body)
    if unknown := [name for name in text_columns if name not in columns]:
        raise BadTable(f"it has no column {unknown[0]!r}, only {', '.join(map(repr, columns))}.")
    values = list(zip(*typed(columns, decimal, text_columns), strict=True))
    numbers = [number for number, _ in body]
    if totals != "keep" and (found := total_rows(values, numbers, ask=totals is None)):
        # Again, as a label such as "Total 2024" makes text of a column of numbers.
        columns = _columns(header, [row for index, row in enumerate(body) if index not in found])
        values = list(zip(*typed(columns, decimal, text_columns), strict=True))
    return [dict(zip(columns, row, strict=True)) for row in values]


def _of_text(data: bytes, given: str | None) -> Iterator[Row]:
    for signature, what in OTHER_FORMATS.items():
        if data.startswith(signature):
            raise BadTable(f"it is {what}. Save it as xlsx or CSV.")
    text, hint = delimited.without_hint(delimited.decode_lines(data))
    if _MARKUP.match(text):
        raise BadTable("it is JSON, XML or HTML, and no CSV. read_file gives its text.")
    mark = delimited.named(given, "delimiter") or hint or find_delimiter(text)
    rows = delimited.split_rows(text, mark)
    return ((n, list(map(_unwrapped, cells))) for n, cells in rows) if '="' in text else rows


def _unwrapped(cell: str) -> str:
    return found[1] if (found := _KEPT_AS_TEXT.fullmatch(cell)) else cell


def _of_workbook(data: bytes, sheet: str | None, max_cells: int) -> list[Row]:
    from forethought.tabular.workbook import open_workbook

    with open_workbook(data) as book:

        def rows_of(name: str) -> Iterator[Row]:
            for number, row in book.rows(name):
                cells = [_stored(cell.value, cell.failed) for cell in row]
                while cells and cells[-1] == "":  # formatting can reach far beyond the table
                    cells.pop()
                if cells:
                    yield number, cells

        names = [n for n in book.sheet_names(sheet, "sheet") if next(rows_of(n), None)]
        if len(names) > 1:
            raise BadTable(f"it has the sheets {', '.join(map(repr, names))}. Choose with sheet.")
        return _within(rows_of(names[0]), max_cells) if names else []


def _stored(value: Any, failed: bool) -> Cell:
    if value is None:
        return NOT_COMPUTED if failed else ""
    if isinstance(value, float):  # spreadsheets show 15 digits, and so hide binary noise
        return float(f"{value:.15g}")
    if isinstance(value, datetime) and value.time() == time():
        value = value.date()
    cell: Cell = value if isinstance(value, str | int) else plain(value)
    return cell.strip() if isinstance(cell, str) else cell


def _within(rows: Iterable[Row], max_cells: int) -> list[Row]:
    """All the rows. Reading stops at the first that is over the limit."""
    kept: list[Row] = []
    width = 0
    for row in rows:
        width = max(width, len(row[1]))
        if len(kept) * width > max_cells:  # one row is the header
            raise BadTable(
                f"it has more than the limit (max_cells) of {max_cells:,} cells, with {width:,} "
                f"columns by row {row[0]:,}. Split it, or load it into a database."
            )
        kept.append(row)
    return kept


def _header_and_body(rows: list[Row], header_row: int | None) -> tuple[Sequence[Cell], list[Row]]:
    if header_row == 0 or not rows:
        return (), rows
    numbers = [number for number, _ in rows]
    if header_row is not None and header_row not in numbers:
        raise BadTable(f"row {header_row} is empty or missing, so it cannot be the header.")
    index = find_header(rows) if header_row is None else numbers.index(header_row)
    header = rows[index][1]
    # Files that were joined repeat their header.
    body = [row for row in rows[index + 1 :] if row[1] != header or len(header) == 1]
    if len(header) > 1 and len(body) > 1 and is_units(body[0][1], body[1][1]):
        del body[0]
    return header, body[: _end_of_table(body)] if len(filled(header)) > 1 else body


def _end_of_table(body: Sequence[Row]) -> int:
    """Where the notes start: lines of one text each, set apart from the table by an empty row."""
    end = len(body)
    for index in range(len(body) - 1, 0, -1):
        (number, cells), (above, cells_above) = body[index], body[index - 1]
        if len(filled(cells)) > 1 or is_number(filled(cells)[0]):
            break
        if number > above + 1 + sum(str(cell).count("\n") for cell in cells_above):
            end = index
    is_double_spaced = end > 1 and all(b[0] > a[0] + 1 for a, b in pairwise(body))
    return len(body) if is_double_spaced else end


def _columns(header: Sequence[Cell], body: Sequence[Row]) -> dict[str, list[Cell]]:
    """Each column by its name. One that has neither a name nor a value is left out."""
    names, columns = [], []
    for place in range(max([len(header), *(len(cells) for _, cells in body)])):
        name = " ".join(str(header[place]).split()) if place < len(header) else ""
        column = [cells[place] if place < len(cells) else "" for _, cells in body]
        if name or filled(column):
            names.append(name or f"column_{place + 1}")
            columns.append(column)
    return dict(zip(distinct(names), columns, strict=True))

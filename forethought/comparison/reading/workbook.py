"""The rows of a task file that is an Excel workbook."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from datetime import date
from itertools import islice
from typing import Any

from lxml import etree  # type: ignore[import-untyped]
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.xml.constants import SHARED_STRINGS

from forethought.comparison.reading import sizes
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.tables import HEADER_ROWS, Row, find_header, find_questions
from forethought.comparison.reading.values import NO_VALUE, as_cell
from forethought.tabular.workbook import SheetCell, open_workbook

_SHORTEST_ROW_BYTES = 30
# A cell of one column that has a value: a stored one, perhaps after its formula, or inline text.
_FILLED_CELL = (
    r'c r="%s\d+"[^<>]*+>\s*+(?:<(?:\w+:)?f\b[^<>]*+>[^<]*+(?:</(?:\w+:)?f>\s*+)?)?'
    r"<(?:\w+:)?(?:v>[^<]|is>)"
)


def workbook_rows(data: bytes, layout: Layout) -> list[Row]:
    """The rows of the one sheet that holds tasks."""
    sheets = {}
    with open_workbook(data) as book:
        _check_sheet_sizes(data, layout)
        for name in book.sheet_names(layout.sheet, "--sheet"):
            texts = ((number, list(map(_text, cells))) for number, cells in book.rows(name))
            sheets[name] = [row for row in texts if any(row[1])]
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
    sizes.check_padding(widths, width)
    return [(number, cells + [""] * (width - len(cells))) for number, cells in rows]


def _text(cell: SheetCell) -> str:
    value, style, failed = cell
    if failed:
        return NO_VALUE
    if isinstance(value, date) and "y" in style.lower() and "d" not in style.lower():
        # Its day is Excel's own.
        return f"{value.year}年{value.month}月" if "年" in style else f"{value:%B %Y}"
    if type(value) in (int, float) and style.endswith("%"):
        return f"{as_cell(value * 100)}%"
    return as_cell(value)


def _check_sheet_sizes(data: bytes, layout: Layout) -> None:
    """Refuse too many tasks, counted in the XML: loading would take many times as long.

    A long sheet with no header of questions is passed over: it may be data beside the tasks.
    """
    book: Any = ExcelReader(io.BytesIO(data), read_only=True, keep_links=False)
    book.read_manifest()
    book.read_workbook()
    parts = {part.filename: part.file_size for part in book.archive.infolist()}
    for sheet, link in book.parser.find_sheets():
        is_named = sheet.name.casefold() == (layout.sheet or "").casefold()
        is_read = sheet.state == "visible" if layout.sheet is None else is_named
        if not is_read or parts.get(link.target, 0) < sizes.MAX_TASKS * _SHORTEST_ROW_BYTES:
            continue
        head = _head(book, link.target)
        start, column = find_questions(head, layout)
        if column is not None:
            above = sum(any(cells[column : column + 1]) for _, cells in head[:start])
            filled = re.compile((_FILLED_CELL % get_column_letter(column + 1)).encode())
            cells = filled.finditer(book.archive.read(link.target))
            count = sum(1 for _ in islice(cells, above, above + sizes.MAX_TASKS + 1))
            sizes.check_task_count(count, f"its sheet {sheet.name!r}")


def _head(book: Any, part: str) -> list[Row]:
    """The first rows that are not empty, with each value as it is stored."""
    rows = islice(filter(None, map(_stored_values, _elements(book, part, "row"))), HEADER_ROWS)
    head = list(rows)
    wanted = {value for row in head for value in row.values() if isinstance(value, int)}
    shared = {}
    if wanted:
        strings = _elements(book, book.package.find(SHARED_STRINGS).PartName[1:], "si")
        for number, string in enumerate(islice(strings, max(wanted) + 1)):
            if number in wanted:
                shared[number] = "".join(string.itertext("{*}t", with_tail=False)).strip()
    texts = ([row.get(column, "") for column in range(1, max(row) + 1)] for row in head)
    return [
        (number, [shared[value] if isinstance(value, int) else value for value in values])
        for number, values in enumerate(texts, 1)
    ]


def _stored_values(row: Any) -> dict[int, str | int]:
    """By column, a text or the number of a shared one."""
    values: dict[int, str | int] = {}
    for cell in row.iter("{*}c"):
        text = "".join(cell.itertext("{*}v", "{*}t", with_tail=False)).strip()
        if text and (place := cell.get("r")):
            values[coordinate_to_tuple(place)[1]] = int(text) if cell.get("t") == "s" else text
    return values


def _elements(book: Any, part: str, tag: str) -> Iterator[Any]:
    with book.archive.open(part) as file:
        for _, element in etree.iterparse(file, tag=f"{{*}}{tag}", resolve_entities=False):
            yield element
            element.clear()

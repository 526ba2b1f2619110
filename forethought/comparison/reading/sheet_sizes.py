"""Count a workbook's tasks in its XML. Loading it first would take many times as long."""

from __future__ import annotations

import io
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from lxml import etree  # type: ignore[import-untyped]
from openpyxl.reader.excel import ExcelReader
from openpyxl.utils.cell import coordinate_to_tuple, get_column_letter
from openpyxl.xml.constants import SHARED_STRINGS

from forethought.comparison.reading import sizes
from forethought.comparison.reading.layout import Layout
from forethought.comparison.reading.tables import HEADER_ROWS, Row, find_questions

_SHORTEST_ROW_BYTES = 30
# A cell of one column that has a value: a stored one, perhaps after its formula, or inline text.
_FILLED_CELL = (
    r'c r="%s\d+"[^<>]*+>\s*+(?:<(?:\w+:)?f\b[^<>]*+>[^<]*+(?:</(?:\w+:)?f>\s*+)?)?'
    r"<(?:\w+:)?(?:v>[^<]|is>)"
)


def check_sheet_sizes(data: bytes, layout: Layout) -> None:
    """A long sheet with no header of questions is passed over: it may be data beside the tasks."""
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

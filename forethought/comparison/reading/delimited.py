"""CSV and TSV."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.tables import (
    HEADER_ROWS,
    Row,
    by_position,
    find_header,
    within_limit,
)

_DELIMITERS = "\t;,|，；"
_ONE_COLUMN = "\x1f"
_LINE = re.compile(r".*\n")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def delimited_rows(text: str, layout: Layout) -> list[Row]:
    text += "\n"
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
    hint = _EXCEL_HINT.fullmatch(text, 0, text.index("\n") + 1)
    if hint:
        text = text[hint.end() - 1 :]
    delimiter = _named(layout.delimiter) or (hint[1] if hint else _detect(text, layout))
    return within_limit(_rows(text, delimiter), layout)


def _named(given: str | None) -> str | None:
    delimiter = {"tab": "\t", "\\t": "\t", "none": _ONE_COLUMN}.get(given or "", given)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise BadTasks(f"--delimiter takes one character, tab or none, not {given!r}.")
    return delimiter


def _detect(text: str, layout: Layout) -> str:
    """The delimiter that gives the best header, or else rows of one width."""

    def merit(delimiter: str) -> tuple[int, int, bool, float]:
        rows: list[Row] = []
        with suppress(BadTasks):
            rows.extend(islice(_rows(text, delimiter), HEADER_ROWS))
        likeness, index = find_header(rows, layout)
        widths = [len(cells) for _, cells in rows[index:]] or [1]
        usual = widths[0] if likeness else max(widths, key=widths.count)
        even = widths.count(usual) / len(widths)
        # With no header, only a delimiter that splits every row alike beats one column.
        splits = usual > 1 and bool(likeness or even == 1 or not by_position(layout))
        return likeness, usual if likeness else 0, splits, even if splits else 0

    return max(_ONE_COLUMN + _DELIMITERS, key=merit)


def _rows(text: str, delimiter: str) -> Iterator[Row]:
    number, position, broken_at = 1, 0, 0
    while position < len(text):
        line_end = text.index("\n", position) + 1
        # A quote that opens above the line where another broke would break there too.
        end = line_end if number < broken_at else len(text)
        lines = (found[0] for found in _LINE.finditer(text, position, end))
        reader = csv.reader(lines, delimiter=delimiter, strict=True, skipinitialspace=True)
        try:
            cells, length = next(reader), reader.line_num
        except csv.Error:
            broken_at = max(broken_at, number + reader.line_num - 1)
            cells, length = _typed_by_hand(text[position:line_end], delimiter, number), 1
        cells = [cell.strip(" \t\n\ufeff\u200b\xa0\u3000") for cell in cells]
        if any(cell.strip(_DELIMITERS) for cell in cells):
            yield number, cells
        for _ in range(length):
            number, position = number + 1, text.index("\n", position) + 1


def _typed_by_hand(line: str, delimiter: str, number: int) -> list[str]:
    """A quote that does not span its cell is part of the text: `"Hamlet" is by whom?`."""
    if line.count('"') % 2 and delimiter not in ("\t", _ONE_COLUMN):
        raise BadTasks(f"row {number} opens a quote that is never closed. Close or double it.")
    mark = re.escape(delimiter)
    cell = re.compile(rf' *"((?:[^"]|"")*)" *(?:{mark}|$)|([^{mark}]*)(?:{mark}|$)')
    cells = cell.findall(line.rstrip("\n"))[:-1]
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]

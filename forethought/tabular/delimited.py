"""Split CSV and TSV into cells."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator

from forethought.tabular import BadTable
from forethought.text.decoding import decode

DELIMITERS = "\t;,|，；"
ONE_COLUMN = "\x1f"
"""The delimiter of a file that has none."""

_LINE = re.compile(r".*\n")
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_FENCED = re.compile(r"\s*```\w*(\n.*\n)```\s*", re.DOTALL)
_DOUBLED_RETURNS = re.compile(r"\r\r(?<!\r\r\r)\r*+(?=\n)")


def decode_lines(data: bytes, encoding: str | None = None) -> str:
    """The text, with `\\n` for each line's end. Raises `ValueError` where a byte would be lost."""
    text = data.decode(encoding) if encoding else decode(data)
    text = _DOUBLED_RETURNS.sub("", text).replace("\r\n", "\n").replace("\r", "\n")
    text = text.lstrip("\ufeff").rstrip("\x1a\0")
    if "\ufffd" in text and not encoding and "\ufffd".encode() not in data:
        line = text.count("\n", 0, text.index("\ufffd")) + 1
        raise ValueError(f"line {line} has bytes that fit no known encoding")
    fenced = _FENCED.fullmatch(text)  # as copied from a chat
    return fenced[1] if fenced else text


def named(given: str | None, option: str) -> str | None:
    """The delimiter that a user gave as `option`."""
    delimiter = {"tab": "\t", "\\t": "\t", "none": ONE_COLUMN}.get(given or "", given)
    if delimiter is not None and (len(delimiter) != 1 or delimiter in '"\r\n'):
        raise BadTable(f"{option} takes one character, tab or none, not {given!r}.")
    return delimiter


def without_hint(text: str) -> tuple[str, str | None]:
    """The text with Excel's first line `sep=;` left blank, and the delimiter that it names."""
    first = text.partition("\n")[0]
    hint = _EXCEL_HINT.fullmatch(first)
    return (text[len(first) :], hint[1]) if hint else (text, None)


def split_rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty, with the number of its first line."""
    text += "\n"
    csv.field_size_limit(max(csv.field_size_limit(), len(text) + 1))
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
        if any(cell.strip(DELIMITERS) for cell in cells):
            yield number, cells
        for _ in range(length):
            number, position = number + 1, text.index("\n", position) + 1


def _typed_by_hand(line: str, delimiter: str, number: int) -> list[str]:
    """A quote that does not span its cell is part of the text: `"Hamlet" is by whom?`."""
    if line.count('"') % 2 and delimiter not in ("\t", ONE_COLUMN):
        raise BadTable(f"row {number} opens a quote that is never closed. Close or double it.")
    mark = re.escape(delimiter)
    cell = re.compile(rf' *"((?:[^"]|"")*)" *(?:{mark}|$)|([^{mark}]*)(?:{mark}|$)')
    cells = cell.findall(line.rstrip("\n"))[:-1]
    return [quoted.replace('""', '"') or bare for quoted, bare in cells]

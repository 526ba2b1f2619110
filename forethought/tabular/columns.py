"""Give each column's cells their type, where all of the column makes it certain."""

from __future__ import annotations

import re
from collections.abc import Collection, Mapping, Sequence

from forethought.tabular import BadTable, Cell
from forethought.tabular.dates import iso_dates
from forethought.tabular.numbers import read_number

_MISSING = frozenset(["", "-", "--", "–", "—", "n/a", "#n/a", "na", "nan", "null", "none", "\\n"])
_FLAGS = {"true": True, "false": False}
_WORD = re.compile(r"\D*|#DIV/0!")
_CODE = re.compile(r"0[0-9]+|\+[0-9]{8,}")  # as a number it would lose its start

Reading = Mapping[str, Cell]
"""The value of each text of a column."""


def is_missing(cell: Cell) -> bool:
    return isinstance(cell, str) and cell.casefold() in _MISSING


def is_number(cell: Cell) -> bool:
    return read_number(cell) is not None if isinstance(cell, str) else not isinstance(cell, bool)


def typed(
    columns: Mapping[str, Sequence[Cell]], decimal: str | None, text_columns: Collection[str]
) -> list[list[Cell | None]]:
    """The columns as numbers, booleans, ISO dates or text, with None for what is missing."""
    as_text = {
        name
        for name, cells in columns.items()
        if name in text_columns or any(isinstance(c, str) and _CODE.fullmatch(c) for c in cells)
    }
    numbers = {name: _numbers(cells) for name, cells in columns.items() if name not in as_text}
    shown = {mark for readings in numbers.values() if len(readings) == 1 for mark in readings}
    decimal = decimal or (shown.pop() if len(shown) == 1 else None)
    return [
        [str(cell) or None for cell in cells]
        if name in as_text
        else _read(cells, _settled(name, numbers[name], decimal))
        for name, cells in columns.items()
    ]


def _texts(cells: Sequence[Cell]) -> list[str]:
    return [cell for cell in dict.fromkeys(cells) if isinstance(cell, str) and not is_missing(cell)]


def _read(cells: Sequence[Cell], reading: Reading | None) -> list[Cell | None]:
    if reading is None and (texts := _texts(cells)):
        is_flags = all(text.casefold() in _FLAGS for text in texts)
        reading = {t: _FLAGS[t.casefold()] for t in texts} if is_flags else iso_dates(texts)
    if reading is None:  # among text, "NA" and "None" are values
        return [None if cell == "" else cell for cell in cells]
    return [
        None if is_missing(c) else reading.get(c, c) if isinstance(c, str) else c for c in cells
    ]


def _numbers(cells: Sequence[Cell]) -> dict[str, Reading]:
    """The column's numbers, by each decimal mark that fits them all. They must have one unit."""
    texts = _texts(cells)
    words = {text for text in texts if _WORD.fullmatch(text)}
    # A few words, such as "pending", leave the rest numbers. Among titles, 1984 is no number.
    present = [cell for cell in cells if not is_missing(cell)]
    if 2 * sum(cell in words for cell in present) >= len(present):
        return {}
    numbers = {}
    for text in (text for text in texts if text not in words):
        if (number := read_number(text)) is None:
            return {}
        numbers[text] = number
    units = {number.unit for number in numbers.values() if any(number.values.values())}
    if len(units if "%" in units else units - {""}) > 1:
        return {}
    marks = (mark for mark in ".," if all(mark in number.values for number in numbers.values()))
    return {mark: {text: n.values[mark] for text, n in numbers.items()} for mark in marks}


def _settled(name: str, readings: dict[str, Reading], decimal: str | None) -> Reading | None:
    if len(readings) > 1 and decimal is None:
        for text, value in readings["."].items():
            if value != readings[","][text]:
                raise BadTable(
                    f"{text} in the column {name!r} is {value} with decimal='.', and "
                    f"{readings[','][text]} with decimal=','. Give the one that the request or "
                    "the file shows to be right, or else ask the user."
                )
    return readings.get(decimal or ".", next(iter(readings.values()), None))

"""Which column each cell of a table stands in, when some cells are merged."""

from __future__ import annotations

from collections.abc import Mapping

# Pages write colspan="999" to mean the whole row.
_WIDEST = 30


class Columns:
    def __init__(self) -> None:
        self.column = self._row = self._next = 0
        self._free_from_row: dict[int, int] = {}

    def start_row(self) -> None:
        self._row += 1
        self.column = self._next = 0

    def place(self, attributes: Mapping[str, str]) -> int:
        """How many columns this cell is after the last one, or after the row's start."""
        column = self._next
        while self._free_from_row.get(column, 0) > self._row:
            column += 1
        moved, self.column = column - self.column, column
        self._next = column + min(_span(attributes.get("colspan", "")), _WIDEST)
        for covered in range(column, min(self._next, _WIDEST)):
            self._free_from_row[covered] = self._row + _span(attributes.get("rowspan", ""))
        return moved


def area(attributes: Mapping[str, str]) -> int:
    """How many places of the grid a cell covers."""
    wide, high = (min(_span(attributes.get(name, "")), _WIDEST) for name in ("colspan", "rowspan"))
    return wide * high


def _span(written: str) -> int:
    try:
        return max(int(written), 1)
    except ValueError:
        return 1

"""Find where a table of any subject starts: its delimiter, and its header below any titles."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from itertools import islice, zip_longest

from forethought.tabular import BadTable, Cell
from forethought.tabular.columns import is_missing, is_number
from forethought.tabular.delimited import DELIMITERS, ONE_COLUMN, split_rows

Row = tuple[int, Sequence[Cell]]
"""A row's number, as an editor shows it, and its cells."""

_HEAD_ROWS = 50
_EVEN_SHARE = 0.7
_YEAR = re.compile(r"(19|20)[0-9]{2}")
_DATE = re.compile(r"[0-9]{1,4}[-/.][0-9]{1,2}[-/.][0-9]{1,4}\b")
_DELIMITER = re.compile(f"[{DELIMITERS}]")


def filled(cells: Sequence[Cell]) -> list[Cell]:
    return [cell for cell in cells if cell != ""]


def find_delimiter(text: str) -> str:
    """The delimiter that splits the most rows alike, and leaves the fewest others in the cells."""

    def head(delimiter: str) -> list[list[str]]:
        rows: list[list[str]] = []
        with suppress(BadTable):
            rows.extend(cells for _, cells in islice(split_rows(text, delimiter), _HEAD_ROWS))
        return rows

    def merit(delimiter: str) -> float:
        rows = head(delimiter)
        widths = [len(cells) for cells in rows]
        if not (split := Counter(width for width in widths if width > 1)):
            return 0
        width, even = split.most_common(1)[0]
        if widths[0] == 1:  # a title, or the header of one column that has commas in its cells
            is_even = even >= max(2, _EVEN_SHARE * (len(rows) - widths.index(width)))
            if not is_even or not delimiter.isascii() or is_one_number_a_line:
                return 0
        mixed = sum(any(_DELIMITER.search(c) and not is_number(c) for c in row) for row in rows)
        return even * (1 - mixed / len(rows) / 2)

    is_one_number_a_line = all(is_number(cells[0]) for cells in head(ONE_COLUMN)[1:])
    return max(ONE_COLUMN + DELIMITERS, key=merit)


def find_header(rows: Sequence[Row]) -> int:
    """The index of the header. Raises `BadTable` where there may be none, or two."""
    head = [cells for _, cells in rows[:_HEAD_ROWS]]
    counts = [len(filled(cells)) for cells in head]
    fullest = max(counts)
    start = next((p for p, cells in enumerate(head) if not _is_title(cells, fullest)), 0)
    for place in range(start + 1, len(head) - 1):
        most_above = max(counts[start:place])
        is_apart = rows[place][0] > rows[place - 1][0] + 1 and counts[place] == most_above
        if (counts[place] > most_above or is_apart) and _names_numbers(head, place, start):
            if is_apart or any(is_number(c) for cells in head[start + 1 : place] for c in cells):
                raise BadTable(
                    f"row {rows[start][0]} ({_shown(head[start])}) and row {rows[place][0]} "
                    f"({_shown(head[place])}) could each be the header. Choose with header_row."
                )
            start = place
    # What was passed over as a title may be a header that names only some of its columns.
    if _is_data(head[start], head[start + 1] if start + 1 < len(head) else ()):
        raise BadTable(
            f"row {rows[start][0]} ({_shown(head[start])}) may be data or the header. "
            "Give the header's number as header_row, or header_row=0 if there is none."
        )
    return start


def is_units(cells: Sequence[Cell], below: Sequence[Cell]) -> bool:
    """Whether a row has nothing but words such as `kg`, each above a number."""
    return all(
        is_number(under) and not is_missing(cell) and not re.search("[0-9]", str(cell))
        for cell, under in zip_longest(cells, below, fillvalue="")
        if cell != ""
    )


def _is_title(cells: Sequence[Cell], fullest: int) -> bool:
    """Whether a row is a title, a comment or a line such as `Printed:, 3 May`."""
    words = [str(cell) for cell in filled(cells)]
    if len(words) == 1 and fullest == 2:
        return cells[0] != ""  # else it heads the values of a series, whose index has no name
    is_label = len(words) == 2 and [word.endswith((":", "：")) for word in words] == [True, False]
    return 2 * len(words) <= fullest or is_label or (len(words) < fullest and words[0][:2] == "# ")


def _names_numbers(head: Sequence[Sequence[Cell]], place: int, start: int) -> bool:
    """Whether a row is a new one of words alone, with a number right below one of them."""
    cells = head[place]
    if cells == head[start] or any(is_number(c) or is_missing(c) for c in filled(cells)):
        return False
    return any(a != "" and is_number(b) for a, b in zip(cells, head[place + 1], strict=False))


def _is_data(cells: Sequence[Cell], below: Sequence[Cell]) -> bool:
    """Years can head columns, and so can dates that have no dates below them."""
    numbers = [str(cell) for cell in cells if is_number(cell)]
    if numbers and not (len(set(numbers)) > 1 and all(map(_YEAR.fullmatch, numbers))):
        return True
    pairs = zip(cells, below, strict=False)
    return any(_DATE.match(str(cell)) and _DATE.match(str(under)) for cell, under in pairs)


def _shown(cells: Sequence[Cell]) -> str:
    return ", ".join(repr(str(cell)[:30]) for cell in filled(cells)[:6])

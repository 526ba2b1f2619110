"""Find the rows that add up other rows, which a sum over a table would count twice."""

from __future__ import annotations

import re
from collections.abc import Sequence
from itertools import takewhile
from statistics import median_low

from forethought.tabular import BadTable, Cell
from forethought.tabular.columns import is_number

_LABEL = re.compile(
    r"\b(?:(?:grand |sub[- ]?)?totals?|sum|(?:gesamt|zwischen)?summe|gesamt)\b|[合总總小][计計]",
    re.IGNORECASE,
)
_LONGEST_LABEL = 60
_ROUNDING = 0.005


def total_rows(
    rows: Sequence[Sequence[Cell | None]], numbers: Sequence[int], *, ask: bool
) -> set[int]:
    """The indexes of the totals. `numbers` are the rows' own, for the message.

    A row that says Total and does not add up may be a firm's name. With `ask` it raises `BadTable`.
    """
    found: set[int] = set()
    # Running sums of the other rows: of none, up to the last total, and up to this row.
    nothing = [0.0] * len(rows[0]) if rows else []
    marked, sums, since = nothing, nothing, 0
    usual_gaps = median_low(row.count(None) for row in rows) if rows else 0
    for index, row in enumerate(rows):
        amounts = {p: c for p, c in enumerate(row) if type(c) is int or type(c) is float}
        texts = [cell for cell in row if isinstance(cell, str) and not cell.startswith("#")]
        is_last = index == len(rows) - 1
        label = _label(row)
        # A total under its column may have no label, where the other rows have text.
        is_bare = is_last and not texts and any(isinstance(c, str) for c in rows[index - 1])
        if index and (label or is_bare):
            is_plain = bool(_LABEL.fullmatch(label.strip(" :：*")))
            adds_up = any(amounts.values()) and any(
                all(abs(sums[p] - base[p] - cell) <= _ROUNDING for p, cell in amounts.items())
                for base in (nothing, marked)
            )
            is_sparse = row.count(None) > usual_gaps
            is_sure = adds_up and (is_plain or is_sparse or since != 1)
            is_likely = (is_plain and (is_last or is_sparse)) or (label and is_last and is_sparse)
            if not is_sure and is_likely and ask:
                raise BadTable(
                    f"row {numbers[index]} says {label!r}, but is not the sum of the rows above. "
                    "Give totals='drop' to leave out such rows, or totals='keep'."
                )
            if is_sure or is_likely:
                found.add(index)
                marked, since = sums, 0
                continue
        sums, since = [total + amounts.get(p, 0) for p, total in enumerate(sums)], since + 1
    return found


def is_row_of_totals(filled: Sequence[str]) -> bool:
    """Whether a row has just a word such as `Total`, and then numbers or formulas' errors."""
    if len(filled) < 2 or not _LABEL.fullmatch(filled[0].strip(" :：*")):
        return False
    return all(is_number(cell) or cell.startswith("#") for cell in filled[1:])


def _label(row: Sequence[Cell | None]) -> str:
    """The text before a row's first number that calls it a total, if there is one."""
    leading = takewhile(lambda cell: cell is None or isinstance(cell, str), row)
    texts = (cell for cell in leading if isinstance(cell, str) and len(cell) <= _LONGEST_LABEL)
    return next(filter(_LABEL.search, texts), "")

"""The rows of a task file in CSV or TSV."""

from __future__ import annotations

from contextlib import suppress
from itertools import islice

from forethought.comparison.reading.layout import Layout
from forethought.comparison.reading.tables import (
    HEADER_ROWS,
    Row,
    by_position,
    find_header,
    within_limit,
)
from forethought.tabular import BadTable
from forethought.tabular.delimited import DELIMITERS, ONE_COLUMN, named, split_rows, without_hint


def delimited_rows(text: str, layout: Layout) -> list[Row]:
    text, hint = without_hint(text)
    delimiter = named(layout.delimiter, "--delimiter") or hint or _detect(text, layout)
    return within_limit(split_rows(text, delimiter), layout)


def _detect(text: str, layout: Layout) -> str:
    """The delimiter that gives the best header, or else rows of one width."""

    def merit(delimiter: str) -> tuple[int, int, bool, float]:
        rows: list[Row] = []
        with suppress(BadTable):
            rows.extend(islice(split_rows(text, delimiter), HEADER_ROWS))
        likeness, index = find_header(rows, layout)
        widths = [len(cells) for _, cells in rows[index:]] or [1]
        usual = widths[0] if likeness else max(widths, key=widths.count)
        even = widths.count(usual) / len(widths)
        # With no header, only a delimiter that splits every row alike beats one column.
        splits = usual > 1 and bool(likeness or even == 1 or not by_position(layout))
        return likeness, usual if likeness else 0, splits, even if splits else 0

    return max(ONE_COLUMN + DELIMITERS, key=merit)

"""From rows of cells to records: find the header, and skip what is no task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from forethought.comparison.reading.columns import by_position, fold, header_likeness, listed
from forethought.comparison.reading.layout import BadTasks, Layout

HEADER_ROWS = 50
"""How far down the header is looked for."""

Row = tuple[int, list[str]]
"""A row's number, as an editor shows it, and its cells."""


@dataclass(frozen=True)
class Record:
    place: str
    names: tuple[str, ...]
    values: Sequence[Any]
    extra: Mapping[str, Any] = field(default_factory=dict)


def find_header(rows: Sequence[Row], layout: Layout) -> tuple[int, int]:
    """How like a header the likeliest row is, and its index."""
    likeness = [header_likeness(cells, layout) for _, cells in rows[:HEADER_ROWS]]
    best = max(likeness, default=0)
    index = likeness.index(best) if best else 0
    while best and likeness[index + 1 : index + 2] == [best]:  # a title in a header's words
        index += 1
    return best, index


def records_of(rows: Sequence[Row], layout: Layout) -> Iterator[Record]:
    """`rows` has no empty ones."""
    if not rows:
        return
    likeness, index = find_header(rows, layout)
    if likeness:
        header, body = tuple(rows[index][1]), rows[index + 1 :]
    elif by_position(layout):
        header, body = ("",) * max(len(cells) for _, cells in rows), rows
    else:
        number, cells = max(rows[:HEADER_ROWS], key=lambda row: sum(map(bool, row[1])))
        wanted = repr(layout.question_column) if layout.question_column else "for the questions"
        raise BadTasks(
            f"there is no column {wanted}; row {number} has {listed(cells)}. Give its header with "
            "--question-column, or, if there is no header, --question-column 1 --answer-column 2."
        )
    folded = [fold(name) for name in header if name]
    for number, cells in body:
        filled = [cell for cell in cells if cell]
        if len(filled) == len(folded) and [fold(cell[:200]) for cell in filled] == folded:
            continue  # files that were joined repeat their header
        if any(cells[len(header) :]):
            raise BadTasks(
                f"row {number} has more cells than the header ({listed(cells)}). Put quotes round "
                "a cell that holds the delimiter, or name another with --delimiter."
            )
        yield Record(f"row {number}", header, [*cells, *[""] * len(header)][: len(header)])

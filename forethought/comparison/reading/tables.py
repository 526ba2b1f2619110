"""From rows of cells to raw tasks: find the header, and skip what is no task."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from typing import Any

from forethought.comparison.reading.columns import (
    by_position,
    candidates,
    fold,
    header_likeness,
    is_header_wording,
    listed,
    may_be_values,
)
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.sizes import check_padding, check_task_count

HEADER_ROWS = 50
"""How far down the header is looked for."""

Row = tuple[int, list[str]]
"""A row's number, as an editor shows it, and its cells."""


@dataclass(frozen=True)
class RawTask:
    """A row or a JSON object as read, before its question and answer are picked out."""

    place: str
    names: tuple[str, ...]
    values: Sequence[Any]
    extra: Mapping[str, Any] = field(default_factory=dict)


def find_header(rows: Sequence[Row], layout: Layout) -> tuple[int, int]:
    """How like a header the likeliest row is, and its index."""
    best = index = sure_width = 0
    for place, (_, cells) in enumerate(rows[:HEADER_ROWS]):
        width = sum(map(bool, cells))
        if not may_be_values(cells, layout):
            sure_width = max(sure_width, width)
        elif 1 < sure_width >= width:
            continue  # a table has begun above, even if it has no column of questions
        likeness = header_likeness(cells, layout)
        # An equal right above it is a title in a header's words, or the header in another language.
        likelier = likeness > best or (likeness == best > 0 and place == index + 1)
        if likelier and not (best and _is_task_under(rows[index][1], cells, layout)):
            best, index = likeness, place
    return best, index


def _is_task_under(header: Sequence[str], cells: Sequence[str], layout: Layout) -> bool:
    """Whether `cells` is a task, although one may read like a header, as `Question` does."""
    width = sum(map(bool, header))
    if width < 2 or sum(map(bool, cells)) > width:
        return False
    asked = (cells[p] for p in candidates(header, "question", layout) if p < len(cells))
    return any(cell and not is_header_wording(cell) for cell in asked)


def find_questions(head: Sequence[Row], layout: Layout) -> tuple[int, int | None]:
    """The index of the first row of tasks, and the position of the questions if they have one."""
    likeness, index = find_header(head, layout)
    width = max((len(cells) for _, cells in head), default=0)
    found = candidates(head[index][1] if likeness else [""] * width, "question", layout)
    return index + 1 if likeness else 0, found[0] if found else None


def within_limit(rows: Iterator[Row], layout: Layout) -> list[Row]:
    """All the rows. Reading stops at the first task that is over the limit."""
    head = list(islice(rows, HEADER_ROWS))
    start, column = find_questions(head, layout)
    kept, count = head[:start], 0
    header = kept[-1][1] if kept else None
    for number, cells in chain(head[start:], rows):
        kept.append((number, cells))
        count += cells != header and (column is None or any(cells[column : column + 1]))
        check_task_count(count)
    return kept


def raw_tasks_of(rows: Sequence[Row], layout: Layout) -> Iterator[RawTask]:
    """Pair each row below the header with the column names. `rows` has no empty ones."""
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
    check_padding([len(cells) for _, cells in body], len(header))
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
        yield RawTask(f"row {number}", header, [*cells, *[""] * len(header)][: len(header)])

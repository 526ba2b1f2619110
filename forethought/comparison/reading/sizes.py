"""The limits of a task file."""

from __future__ import annotations

from forethought.comparison.reading.layout import BadTasks

MAX_BYTES = 50_000_000
MAX_TASKS = 100_000
MAX_MISSING_CELLS = 10_000_000


def check_task_count(count: int, holder: str = "it") -> None:
    if count > MAX_TASKS:
        raise BadTasks(f"{holder} holds more than the limit of {MAX_TASKS:,} tasks. Split it.")


def check_padding(widths: list[int], width: int) -> None:
    """Refuse a table whose one wide row would fill all the others with too many empty cells."""
    if sum(width - each for each in widths if each < width) > MAX_MISSING_CELLS:
        raise BadTasks(
            f"one row has {width:,} columns, and the others together lack more than the limit of "
            f"{MAX_MISSING_CELLS:,} cells. Delete the columns that are not needed."
        )

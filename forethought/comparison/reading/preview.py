"""What to tell a user about the tasks before anything is spent on them."""

from __future__ import annotations

from collections.abc import Sequence

from forethought.comparison.reading.tables import listed
from forethought.comparison.task import Origin, Task, is_check_column
from forethought.errors import ConfigurationError
from forethought.text.shorten import shorten

_QUESTION_CHARS = 800


def require_answers_found(tasks: Sequence[Task]) -> None:
    """Refuse to run unscored what seems to have answers."""
    names = list(dict.fromkeys(name for each in _origins(tasks) for name in each.likely_answers))
    if names and not any(task.accepted for task in tasks):
        raise ConfigurationError(
            f"No expected answers were found, though {listed(names)} may hold them. Name their "
            "column with --answer-column, or give --answer-column none to measure only cost and "
            "time. In Python, that is answer_column of read_tasks."
        )


def preview(tasks: Sequence[Task], *, whole: bool = False) -> str:
    """The first task, the unused columns and any doubts. Unless `whole`, on one short line."""
    first = tasks[0]
    question = first.question if whole else shorten(first.question, _QUESTION_CHARS)
    parts = ["The first task, as the model gets it:", question if whole else f"“{question}”"]
    if first.accepted:
        parts.append(f"Expected: {shorten(' or '.join(first.accepted), 200).rstrip('.')}.")
    elif whole:
        parts.append("It has no expected answer.")
    others = dict.fromkeys(name for each in _origins(tasks) for name in each.unused)
    if unused := [name for name in others if not is_check_column(name)]:
        parts.append(
            f"Columns that the model does not get: {listed(unused)}; "
            "--question-template can add them."
        )
    if doubts := [each.doubt for each in _origins(tasks) if each.doubt]:
        more = f" The same goes for {len(doubts) - 1:,} more." * (len(doubts) > 1)
        parts.append(f"Check the answers: {doubts[0]}.{more}")
    return "\n\n".join(parts) if whole else " ".join(parts).replace("\n", "\\n")


def _origins(tasks: Sequence[Task]) -> list[Origin]:
    return [task.origin for task in tasks if task.origin]

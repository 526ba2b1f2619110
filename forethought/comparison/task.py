"""One question, and what counts as its answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple


def is_check_column(name: object) -> bool:
    """Whether a column holds the check of the end state, which is not for the model."""
    return str(name).strip().lower() in ("check", "检查")


class Origin(NamedTuple):
    """What reading a task's row left open."""

    unused: tuple[str, ...] = ()
    """The columns that have a value, and are not in the question."""
    likely_answers: tuple[str, ...] = ()
    """Those of them whose names suggest the answer that was not found."""
    doubt: str = ""
    """Why its answer may be misread."""


@dataclass(frozen=True)
class Task:
    """A question to compare patterns on.

    Args:
        question: What each graph is asked.
        expected: The right answer, or several wordings of which any is right. Without it, the
            task gives only cost and time.
        id: Its name in the report. `read_tasks` numbers a task that has none.
        extra: The task's other columns, for a scorer of your own.
        origin: Set by `read_tasks`, for what `compare` says before it starts.
    """

    question: str
    expected: str | tuple[str, ...] | None = None
    id: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)
    origin: Origin | None = field(default=None, compare=False, repr=False, kw_only=True)

    @property
    def accepted(self) -> tuple[str, ...]:
        """Every answer that counts as right. Empty if none is expected."""
        return (self.expected,) if isinstance(self.expected, str) else self.expected or ()

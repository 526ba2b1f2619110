"""One cell of a comparison: a task, a pattern and a repeat."""

from __future__ import annotations

from dataclasses import dataclass

from forethought.comparison.attempt import OUTAGE, Trial
from forethought.comparison.task import Task


@dataclass(eq=False)
class Result:
    task: Task
    task_index: int
    pattern: str
    repeat: int
    key: str
    run: Trial | None = None
    """None until it is made."""
    reused: bool = False
    correct: bool | None = None
    """None where it is not scored."""
    graded_by: str | None = None
    """`rule`, `model` or `scorer`."""
    note: str | None = None
    """Why the judge or the scorer gave no verdict."""

    @property
    def finished(self) -> Trial | None:
        """The run, if it says something about the pattern."""
        return self.run if self.run and self.run["stop_reason"] != OUTAGE else None

    @property
    def status(self) -> str:
        if not self.finished:
            return OUTAGE if self.run else "not run"
        return {True: "right", False: "wrong", None: "not scored"}[self.correct]

"""One cell of a comparison: a task, a pattern and a repeat."""

from __future__ import annotations

from dataclasses import dataclass

from forethought.comparison.attempt import OUTAGE, Trial
from forethought.comparison.environment import Checked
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
    """None where it is not scored. If `unsure`, it is the likelier reading, as from `is_right`."""
    graded_by: str | None = None
    """`rule`, `model`, `scorer` or `check`."""
    note: str | None = None
    """Why the judge, the scorer or the check gave no verdict."""
    checked: Checked | None = None
    """What the environment's check found, if there is one."""
    unsure: bool = False
    """Whether the answer has rival values, which the rule cannot choose between."""

    @property
    def scored(self) -> bool:
        return self.correct is not None

    @property
    def wrong_change(self) -> bool | None:
        """Whether the run changed something and failed its check. None if that is not known."""
        return self.checked["wrong_change"] if self.checked else None

    @property
    def finished(self) -> Trial | None:
        """The run, if it says something about the pattern."""
        return self.run if self.run and self.run["stop_reason"] != OUTAGE else None

    @property
    def status(self) -> str:
        if not self.finished:
            return OUTAGE if self.run else "not run"
        if self.unsure:
            return "unsure"
        return {True: "right", False: "wrong", None: "not scored"}[self.correct]

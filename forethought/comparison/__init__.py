"""Measure patterns on the user's own tasks."""

from forethought.comparison.api import compare
from forethought.comparison.outcome import Comparison
from forethought.comparison.progress import Progress
from forethought.comparison.reading.tasks import read_tasks
from forethought.comparison.scoring.rule import is_right
from forethought.comparison.task import Task

__all__ = ["Comparison", "Progress", "Task", "compare", "is_right", "read_tasks"]

"""What the user says about a file that is ambiguous."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from forethought.tabular import BadTable


@dataclass(frozen=True)
class Layout:
    """Each field is also a flag of the command line."""

    question_column: str | int | None = None
    """A header, or a position from 1."""
    answer_column: str | int | None = None
    sheet: str | None = None
    delimiter: str | None = None
    encoding: str | None = None
    decimal: str | None = None
    """The decimal mark in expected answers: `.` or `,`."""
    question_template: str | None = None
    option_columns: str | Sequence[str | int] | None = None
    answer_as: str | None = None


class BadTasks(BadTable):
    """The tasks cannot be read. The message names the place and the remedy, but not the file."""

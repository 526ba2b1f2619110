"""One question, and what counts as its answer."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Task:
    """A question to compare patterns on. Without `expected` it gives only cost and time."""

    question: str
    expected: str | tuple[str, ...] | None = None
    """The right answer, or several wordings of which any is right."""
    id: str = ""
    extra: Mapping[str, Any] = field(default_factory=dict, compare=False)
    """The task's other columns, for a scorer of your own."""

    @property
    def accepted(self) -> tuple[str, ...]:
        return (self.expected,) if isinstance(self.expected, str) else self.expected or ()

"""Tool calls that began while the planner was writing, on their way to the worker."""

from __future__ import annotations

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, Self

from forethought.runtime.slots import Slots


@dataclass
class EarlyCall:
    args: dict[str, Any]
    started: float
    outcome: Future[Any]
    cancel: Callable[[], object]
    ended: float | None = None


class HeadStart(str):
    """To whatever shows or streams the state it is plain text: the ids of its calls."""

    calls: dict[str, EarlyCall]
    slots: tuple[Slots, ...]
    """The calls hold some, so the worker's own must queue for the same."""

    @classmethod
    def of(cls, calls: dict[str, EarlyCall], slots: tuple[Slots, ...]) -> Self:
        made = cls(", ".join(calls))
        made.calls, made.slots = calls, slots
        return made

    def __reduce__(self) -> tuple[type[str], tuple[str]]:
        return str, (str(self),)

"""What an agent does next: some calls, or an answer."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from forethought.text import Unreadable


class QuotedCall(Unreadable):
    """A call stands among prose, so it may only be shown. The prose can be an answer."""

    def __init__(self) -> None:
        super().__init__(
            "It has a call among other text, so nothing was run. To make the call, write it with "
            'its input as JSON, nothing after it, and only a "Thought:" before it. To only show '
            'it, begin with "Final Answer:".'
        )


class MaybeACall(Unreadable):
    """The whole reply is data with a call in it, in a form that cannot be run."""

    def __init__(self, reason: str = "It is a tool call in an unknown form.") -> None:
        super().__init__(
            f"{reason} Nothing was run. Make the call as you were told to. If this is your "
            'answer, begin with "Final Answer:".'
        )


@contextmanager
def reading_call(certain: bool = True) -> Iterator[None]:
    """Mark a fault as being inside a call, if it is `certain` that one is being read."""
    try:
        yield
    except Unreadable as error:
        error.in_a_call = certain
        raise


@dataclass(frozen=True)
class Action:
    tool: str
    args: dict[str, Any]
    thought: str | None = None
    call_id: str | None = None


@dataclass(frozen=True)
class Move:
    actions: list[Action] = field(default_factory=list)
    answer: str | None = None

"""What an agent does next: some calls, or an answer."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any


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

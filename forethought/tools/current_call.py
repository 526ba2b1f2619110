"""The tool call that the current code runs in."""

from __future__ import annotations

from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

from forethought.errors import ConfigurationError
from forethought.runtime.budget import Budget
from forethought.runtime.run import Run


@dataclass
class CurrentCall:
    key: str
    run: Run
    graph_budget: Budget | None = None
    """For a graph used as a tool: what its spending counts toward."""
    is_subagent: bool = False
    """That graph does a step of the caller's plan."""
    returned: list[Any] = field(default_factory=list)
    """The tool's own return value, before LangChain turns it into text."""


current_call: ContextVar[CurrentCall | None] = ContextVar("current_call", default=None)


def call_key() -> str:
    """Inside a tool, get an idempotency key for the current call.

    Hand it to a service that must not act twice: a call in flight at a crash runs again.

    Returns:
        A key that is the same on a retry or a resume, and differs between calls.

    Raises:
        ConfigurationError: Outside a tool that a graph is running.
    """
    call = current_call.get()
    if call is None:
        raise ConfigurationError("call_key() works only inside a tool that a graph is running.")
    return call.key

"""Call the user's own evaluator or scorer, with the guards that a tool has."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from langgraph.errors import GraphBubbleUp

from forethought.engine.node_run import NodeRun
from forethought.errors import ConfigurationError
from forethought.runtime.budget import Stop
from forethought.runtime.faults import describe
from forethought.runtime.modes import TimedOut, signal
from forethought.runtime.pauses import forget_answer
from forethought.text.shorten import shorten
from forethought.text.values import plain
from forethought.tools.options import metadata_of
from forethought.tools.outcome import ERROR_CHARS


class CheckFailed(Exception):
    """The function raised or timed out."""


class Check:
    """A function, sync or async, of what it judges and, if it takes two, of the request first."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        self.name, self._function = name, function
        if not callable(function):
            raise ConfigurationError(
                f"{name} must be a function, not {function!r}. For a model, use "
                'models={"evaluator": ...}.'
            )
        self._count = next((count for count in (1, 2) if _takes(function, count)), 0)
        if not self._count:
            raise ConfigurationError(f"{name} must take one argument, or the request and that one.")

    async def __call__(self, run: NodeRun, judged: Any) -> Any:
        arguments = (run.request, judged)[-self._count :]
        own = metadata_of(self._function).get("timeout") or run.limits.tool_timeout
        timeout = min((t for t in (own, run.budget.seconds_left()) if t is not None), default=None)
        signal(run.parked)
        try:
            value = await run.mode.call(lambda: self._function(*arguments), None, timeout)
            if inspect.isawaitable(pending := value):
                value = await run.mode.call(None, lambda: pending, timeout)
        except GraphBubbleUp:
            raise
        except TimedOut:
            if timeout != own:
                raise Stop("max_seconds") from None
            raise CheckFailed(f"The {self.name} timed out after {timeout:.3g} s.") from None
        except Exception as error:
            raise CheckFailed(shorten(plain(describe(error)), ERROR_CHARS)) from None
        finally:
            await forget_answer(run.mode)  # it may have asked a person, with interrupt()
        return value


def _takes(function: Callable[..., Any], count: int) -> bool:
    with suppress(TypeError):
        try:
            inspect.signature(function).bind(*range(count))
        except ValueError:  # a built-in, which tells nothing
            return count == 1
        return True
    return False

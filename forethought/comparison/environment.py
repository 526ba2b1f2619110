"""A fresh environment for each run, and the check of what the run left in it."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Iterable
from contextlib import AbstractContextManager, ExitStack
from typing import Any, TypedDict

from forethought.comparison.attempt import Trial
from forethought.comparison.task import Task
from forethought.errors import ConfigurationError, ForethoughtError
from forethought.runtime.faults import describe
from forethought.runtime.threads import background_loop
from forethought.tools.toolbox import Toolbox, ToolLike

Check = Callable[[str], bool | Awaitable[bool | None] | None]
Environment = Callable[[Task], AbstractContextManager[tuple[Iterable[ToolLike], Check]]]

_SHAPE = "environment(task) must be a context manager that yields (tools, check)"


class Checked(TypedDict):
    """What a check found. It is saved with its run, since the end state is gone afterwards."""

    correct: bool | None
    wrong_change: bool | None
    """None where that cannot be told."""
    error: str | None


def as_verdict(returned: Any) -> bool | None:
    """Wait for what a user's scorer or check returned, and refuse anything but a verdict."""
    if inspect.isawaitable(awaited := returned):
        returned = background_loop.start(lambda: awaited)[0].result()
    if returned is not None and returned not in (True, False):
        raise TypeError(f"it must return True, False or None, not {returned!r}")
    return None if returned is None else bool(returned)


class OpenEnvironment:
    """One task's environment, from entering it until `close`."""

    def __init__(self, environment: Environment, task: Task) -> None:
        self._task = task
        with ExitStack() as stack:
            try:
                manager = environment(task)
                if not isinstance(manager, AbstractContextManager):
                    raise ConfigurationError(f"{_SHAPE}. Use @contextlib.contextmanager.")
                given = stack.enter_context(manager)
            except ForethoughtError:
                raise
            except Exception as error:
                raise self._failure("open", error) from error
            if not (isinstance(given, tuple | list) and len(given) == 2 and callable(given[1])):
                raise ConfigurationError(f"{_SHAPE}, not {given!r:.200}.")
            tools, self._check = given
            self.tools = list(tools) if isinstance(tools, Iterable) else tools
            self.toolbox = Toolbox(self.tools)
            self._held = stack.pop_all()

    def close(self) -> None:
        try:
            self._held.close()
        except Exception as error:
            raise self._failure("close", error) from error

    def check(self, run: Trial | None) -> Checked:
        """Check what a run left behind. With None, check what doing nothing leaves."""
        answer = (run and run["answer"]) or ""
        try:
            correct = as_verdict(self._check(answer))
            if own := getattr(self._check, "wrong_change", None):
                wrong_change = as_verdict(own())
            else:
                wrong_change = self._wrong_change(correct, run)
        except Exception as error:
            if run is None and isinstance(error, ConfigurationError):
                raise  # nothing has been spent yet
            if answer:
                return {"correct": None, "wrong_change": None, "error": describe(error)}
            # A check may well fail to read an empty answer.
            correct, wrong_change = False, self._wrong_change(False, run)
        if run and run["answer"] is None and correct:
            correct = False  # a crash is not a decision to do nothing
        return {"correct": correct, "wrong_change": wrong_change, "error": None}

    def _wrong_change(self, correct: bool | None, run: Trial | None) -> bool | None:
        """Whether a run failed its check after a change, as far as its calls show."""
        calls = [call for call in run["calls"] if call["kind"] == "tool"] if run else []
        specs = self.toolbox.specs
        writes = [c for c in calls if c["name"] in specs and not specs[c["name"]].read_only]
        if correct or (specs and not writes):
            return False
        # Where no tool is marked, any may be a look-up. So may a statement, such as a SELECT.
        surely = (not call["error"] and not specs[call["name"]].binds for call in writes)
        return True if correct is False and self.toolbox.read_only and any(surely) else None

    def _failure(self, verb: str, error: Exception) -> ForethoughtError:
        return ForethoughtError(
            f"The environment of task {self._task.id} failed to {verb}: {describe(error)}"
        )

"""What one execution of a node, or of a task in it, works with."""

from __future__ import annotations

import logging
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future
from contextlib import AbstractContextManager, asynccontextmanager
from dataclasses import dataclass, field
from typing import Any, Literal

from langgraph.errors import GraphInterrupt
from langgraph.runtime import Runtime

from forethought.events import Event, Retry
from forethought.limits import Limits
from forethought.runtime.app_state import AppState, as_messages
from forethought.runtime.budget import Budget, Stop
from forethought.runtime.head_start import EarlyCall
from forethought.runtime.modes import Abandoned, Mode, signal
from forethought.runtime.pauses import redirected
from forethought.runtime.slots import Slots
from forethought.state import Records, RunState, Write

_log = logging.getLogger("forethought")

_UNWATCHED: Future[None] = Future()  # nobody waits for a node to park, only for its tasks
signal(_UNWATCHED)


class Flag:
    """Set once, from any thread. Nobody waits for it, so it needs none of an `Event`'s locks."""

    _is_set = False

    def set(self) -> None:
        self._is_set = True

    def is_set(self) -> bool:
        return self._is_set


def launch_window(limits: Limits) -> Slots:
    """Room for the calls that run, and for as many that queue for their slots."""
    return Slots(2 * limits.max_concurrency)


@dataclass(kw_only=True)
class Run:
    mode: Mode
    runtime: Runtime[Any]
    state: RunState
    limits: Limits
    budget: Budget
    slots: tuple[Slots, ...]
    """Holds `max_concurrency`: this graph's, then that of each graph that uses it as a tool."""
    window: Slots
    """Holds the calls that are launched and unfinished: under `invoke`, each has a thread."""
    emit: Callable[[Event], None]
    """The outermost node's stream writer. A nested graph's own would not reach the caller."""
    app: AppState
    writes: list[Write] = field(default_factory=list)
    """What this task or node has written to `app`, to be stored with its outcome."""
    tool_state: Mapping[str, Any] | None = None
    """What a middleware has given the current call as its state."""
    scope: str = ""
    """What the ids of this graph's steps begin with: `E3/` inside the agent of step E3."""
    gated: frozenset[str] = frozenset()
    """The tools that need approval here, or in a graph that uses this one as a tool."""
    early_calls: dict[str, EarlyCall] = field(default_factory=dict)
    """Those that no step has claimed and counted yet."""
    finished: Records = field(default_factory=dict)
    """What this node's tasks have given so far. The state has it only once the node ends."""
    admission: Slots = field(default_factory=lambda: Slots(1))
    halted: Flag = field(default_factory=Flag)
    """Once set, no new step starts."""
    raised: Flag = field(default_factory=Flag)
    """A task raised, so the node will fail, and may be resumed."""
    parked: Future[None] = _UNWATCHED
    """Done once this task has got as far as it can without waiting."""
    ended: Future[Any] | None = None
    """In a task: done once its outcome is stored."""

    def abort(self) -> None:
        """Start nothing more, as the node is about to raise."""
        self.raised.set()
        self.halted.set()

    def write(self, update: Mapping[str, Any]) -> None:
        """Update the app's keys, or the thread's messages. An unknown key is left out."""
        for key in update.keys() - self.app.channels.keys() - {"messages"}:
            _log.warning("The update of %r is dropped: no state_schema has that key.", key)
        known = {key: value for key, value in update.items() if key in self.app.channels}
        if update.get("messages"):
            known["messages"] = as_messages(update["messages"])
        if known:
            self.writes.append(self.app.write(known))

    def state_for_tools(self) -> dict[str, Any]:
        if self.tool_state is not None:
            return dict(self.tool_state)
        if not self.app.channels:
            return dict(self.state)
        return {**self.app.values, "messages": list(self.state["messages"])}

    def app_channels(self) -> AbstractContextManager[None]:
        """Lets the user's code reach the app's keys through LangGraph's config, in any graph."""
        app = self.app
        return redirected(app.channels, lambda key: app.values.get(key), self.write)

    def emit_retry(
        self, what: Literal["model", "reply", "tool"], name: str, attempt: int, reason: str
    ) -> None:
        self.emit(Retry(type="retry", what=what, name=name, attempt=attempt, reason=reason))

    async def wait(self, future: Future[Any]) -> None:
        if not future.done():
            signal(self.parked)
            await self.mode.wait(future)

    @asynccontextmanager
    async def acquire(self, *slots: Slots, until: Future[Any] | None = None) -> AsyncIterator[None]:
        """Hold a place in each of `slots` for the block, and then `until` that future is done."""
        tickets: list[Future[None] | None] = []

        def leave(_: object = None) -> None:
            for each, ticket in zip(slots, tickets, strict=False):
                each.leave(ticket)

        try:
            for each in slots:
                tickets.append(ticket := each.ask())
                if ticket:
                    await self.wait(ticket)
            yield
        except BaseException as error:
            if not isinstance(error, GraphInterrupt | Abandoned | Stop):
                self.abort()  # before the slot goes to the next step
            leave()
            raise
        if until:
            until.add_done_callback(leave)
        else:
            leave()

    async def admit(self, take: Callable[[], None]) -> None:
        """Draw on the budget, in the order in which the steps asked."""
        ticket = self.admission.ask()
        try:
            if ticket:
                await self.wait(ticket)
            take()
        finally:
            self.admission.leave(ticket)
        signal(self.parked)

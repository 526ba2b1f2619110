"""Run a middleware's `before_` and `after_` hooks, and apply what they return."""

import inspect
import logging
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.messages import BaseMessage
from langgraph.config import get_config
from langgraph.runtime import Runtime
from langgraph.types import Command

from forethought.engine.app import App, Hook, forms_of, jumps_of
from forethought.engine.node_run import NodeRun
from forethought.errors import ConfigurationError
from forethought.runtime.app_state import as_messages, merged
from forethought.runtime.budget import Stop
from forethought.runtime.modes import Handoff
from forethought.runtime.pauses import forget_answer
from forethought.tools.outcome import update_of

_log = logging.getLogger("forethought")


@dataclass
class Hooked:
    """What some hooks have made of a list of messages. Their other keys are written already."""

    given: Sequence[BaseMessage]
    messages: Sequence[BaseMessage]
    update: list[BaseMessage] = field(default_factory=list)
    """What they wrote to `messages`."""
    seen: dict[str, Any] = field(default_factory=dict)
    """What they wrote to keys that have no reducer."""
    jump: str | None = None

    @property
    def added(self) -> list[BaseMessage]:
        known = {message.id for message in self.given}
        return [message for message in self.messages if message.id not in known]


class _WatchedState(dict[str, Any]):
    """Notes whether a hook has looked at the messages."""

    was_read = False

    def __getitem__(self, key: str) -> Any:
        self.was_read |= key == "messages"
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401


async def run_hooks(
    run: NodeRun,
    hook: Hook,
    messages: Sequence[BaseMessage],
    middleware: Sequence[Any] | None = None,
    *,
    made_up: bool = False,
) -> Hooked:
    """Run `hook` of each of `middleware`, by default of all that have it, until one jumps.

    `made_up` says that the last messages stand for a plan's work, and no model call goes with them.
    A hook that does not look at them, as one that counts calls, then changes nothing.
    """
    hooked = Hooked(messages, messages)
    for each in run.setup.app.hooks[hook] if middleware is None else middleware:
        async with run.acquire(run.app.turn_taking):
            state = _WatchedState(run.app.values, messages=list(hooked.messages))
            contents = [message.content for message in hooked.messages]
            update = await _call(run, each, hook, state)
            if made_up and not state.was_read:
                continue
            jump, new = update.pop("jump_to", None), as_messages(update.pop("messages", []))
            run.write(update)
        new = [*_changed_in_place(hooked.messages, contents), *new]
        hooked.seen |= {k: v for k, v in update.items() if run.app.channels.get(k, True) is None}
        hooked.update += new
        hooked.messages = merged(hooked.messages, new) if new else hooked.messages
        if jump in jumps_open_to(run.setup.app, each, hook):
            hooked.jump = jump
            break
        if jump:
            _log.warning(
                "%s.%s has not declared a jump to %r, and makes none.", each.name, hook, jump
            )
    return hooked


def _changed_in_place(messages: Sequence[BaseMessage], contents: list[Any]) -> list[BaseMessage]:
    """A hook may set a message's `content` and return nothing, which no checkpoint would have."""
    return [m for m, content in zip(messages, contents, strict=True) if m.content is not content]


def jumps_open_to(app: App, middleware: Any, hook: Hook) -> list[str]:
    """As in `create_agent`, the last hook after a model need not declare its jumps."""
    is_last = hook == "after_model" and middleware is app.hooks[hook][-1]
    return ["model", "tools", "end"] if is_last else jumps_of(middleware, hook)


def stop_turn(run: NodeRun, added: Sequence[BaseMessage]) -> Stop:
    """What to raise for a jump to the end. A message that the hook has added is the answer."""
    if answers := [message for message in added if message.type == "ai"]:
        # Parallel steps may each be stopped, and the turn has one answer.
        same_for_all = {"id": f"stopped-{run.state['turn']['key']}"}
        run.write({"messages": [answers[-1].model_copy(update=same_for_all)]})
    return Stop("stopped")


def runtime_of(run: NodeRun) -> Runtime[Any]:
    return run.runtime.override(stream_writer=run.emit)


async def _call(run: NodeRun, middleware: Any, hook: Hook, state: Any) -> dict[str, Any]:
    def bound(form: Any) -> Any:
        """LangGraph hands a node what its parameters' names ask for."""
        known = {"runtime": runtime_of(run), "config": get_config(), "writer": run.emit}
        known |= {"store": run.runtime.store}
        _, *others = inspect.signature(form).parameters
        return partial(form, state, **{name: known[name] for name in others if name in known})

    try:
        with run.app_channels():
            blocking, awaiting = (form and bound(form) for form in forms_of(middleware, hook))
            # On the node's own thread, as a hook may use a connection that belongs to it.
            is_inline = blocking and not run.mode.is_async
            returned = blocking() if is_inline else await run.mode.call(blocking, awaiting)
    finally:
        await forget_answer(run.mode)  # it may have asked a person, with interrupt()
    if isinstance(returned, Command) and returned.graph == Command.PARENT:
        raise Handoff(returned)
    if isinstance(returned, Command) and not returned.goto:
        returned = update_of(returned)
    if not isinstance(returned, Mapping | None):
        raise ConfigurationError(
            f"{middleware.name}.{hook} must return a dictionary or None, and jump with "
            f'"jump_to", not {returned!r}.'
        )
    return dict(returned or {})

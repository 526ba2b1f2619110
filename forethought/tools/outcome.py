"""What came of a tool call, as plain data."""

from __future__ import annotations

from collections.abc import AsyncIterable, Awaitable, Sequence
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import ToolException
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command

from forethought.errors import ConfigurationError
from forethought.runtime.app_state import as_messages
from forethought.state import StopReason
from forethought.text import MAX_NESTING
from forethought.text.media import is_content, is_media
from forethought.text.shorten import shorten
from forethought.text.values import plain
from forethought.tools.current_call import CurrentCall, current_call
from forethought.tools.toolbox import Tool

ERROR_CHARS = 2000


@dataclass
class Outcome:
    result: Any = None
    error: str | None = None
    artifact: Any = None
    blocks: bool = False
    """The result is content blocks with an image or a file, to be sent to the model as such."""
    attempts: int = 0
    stop_reason: StopReason | None = None
    rejected: bool = False
    rewritten: bool = False
    """A middleware has changed the result. The artifact may still hold what it took out."""
    exception: Exception | None = None
    """What the tool raised, if that is the error."""
    returned: Any = None
    """The message, command or list of them that the tool or a middleware gave."""
    message: ToolMessage | None = None
    """The one in `returned` that answers the call."""
    commands: Sequence[Command[Any]] = ()
    """Those in `returned`, without that message."""


class RejectedInside(ToolException):
    """A person rejected something inside a graph that is used as a tool."""


def read_output(output: Any, tool: Tool, call: CurrentCall) -> Outcome | None:
    """Read a tool's output. None if it is work to await, as from behind a sync decorator."""
    value = call.returned[0] if call.returned else output
    if isinstance(value, Awaitable | AsyncIterable):
        return None
    parts = value if isinstance(value, list) else [value]
    if parts and all(isinstance(part, Command | ToolMessage) for part in parts):
        return outcome_of_returned(value)
    if isinstance(output, ToolMessage) and output.status == "error":
        return _failure(output)
    if tool.source.response_format == "content_and_artifact" and isinstance(value, tuple):
        value = value[0]
    return _success(value, getattr(output, "artifact", None))


def outcome_of_returned(returned: Any) -> Outcome:
    """Read a `ToolMessage`, a `Command` or a list of them. The last such message is the result."""
    message: ToolMessage | None = None
    commands = []
    for part in reversed(returned if isinstance(returned, list) else [returned]):
        if not isinstance(part, Command | ToolMessage):
            raise ConfigurationError(
                f"A tool call must end in a ToolMessage or a Command, not {part!r}."
            )
        command = Command(update={"messages": [part]}) if isinstance(part, ToolMessage) else part
        update = update_of(command)
        messages = as_messages(update.pop("messages", []))
        if message is None:
            message = next((m for m in reversed(messages) if isinstance(m, ToolMessage)), None)
        if command.graph != Command.PARENT:
            others = [each for each in messages if each is not message]
            command = replace(command, update=update | ({"messages": others} if others else {}))
        commands += [command] if command.update or command.goto or command.graph else []
    outcome = Outcome()
    if message:
        is_error = message.status == "error"
        outcome = _failure(message) if is_error else _success(message.content, message.artifact)
    return replace(outcome, returned=returned, message=message, commands=commands[::-1])


def update_of(command: Command[Any]) -> dict[str, Any]:
    """A command's update, which may be given as pairs or as an object, as a new dictionary."""
    update = command.update or {}
    return dict(vars(update) if is_dataclass(update) else update)


def _failure(message: ToolMessage) -> Outcome:
    return Outcome(error=shorten(plain(str(message.text)), ERROR_CHARS) or "The tool failed.")


def _success(value: Any, artifact: Any) -> Outcome:
    result, artifact = plain(value, MAX_NESTING), _storable(artifact)
    if is_content(result) and not any(map(is_media, result)):
        result = "\n".join(block["text"] for block in result)
    return Outcome(result, artifact=artifact, blocks=is_content(result))


async def finish_output(call: CurrentCall) -> Outcome:
    current_call.set(call)
    work = call.returned[0]
    value = await work if isinstance(work, Awaitable) else [item async for item in work]
    return Outcome(plain(value, MAX_NESTING))


def refused_result(tool: Tool, reason: str) -> Outcome:
    """Report a refused result as a call that ran, so that a model does not repeat a change."""
    text = f"{tool.spec.name} ran, but its result was refused."
    if not tool.spec.read_only:
        text += " Its changes were made, so do not repeat the call."
    return Outcome(error=shorten(plain(f"{text} {reason}"), ERROR_CHARS))


def _storable(artifact: Any) -> Any:
    """An artifact stays as it is, unless a checkpointer could not hold it."""
    try:
        JsonPlusSerializer().dumps_typed(artifact)
    except Exception:
        return plain(artifact)
    return artifact

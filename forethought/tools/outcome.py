"""What came of a tool call, as plain data."""

from __future__ import annotations

from collections.abc import AsyncIterable, Awaitable
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import ToolMessage
from langchain_core.tools import ToolException
from langgraph.checkpoint.serde.jsonplus import JsonPlusSerializer
from langgraph.types import Command

from forethought.state import StopReason
from forethought.text import MAX_NESTING
from forethought.text.shorten import shorten
from forethought.text.values import plain
from forethought.tools.current_call import CurrentCall, current_call
from forethought.tools.toolbox import Tool

ERROR_CHARS = 2000
_MEDIA = ("image", "image_url", "audio", "video", "file")
_CARRIERS = {"base64", "url", "image_url", "file_id", "source", "data"}
_BLOCK_KEYS = _CARRIERS | {"type", "id", "mime_type", "source_type", "extras", "cache_control"}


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


class RejectedInside(ToolException):
    """A person rejected something inside a graph that is used as a tool."""


def read_output(output: Any, tool: Tool, call: CurrentCall) -> Outcome | None:
    """None if the tool has only returned work to await, as one behind a sync decorator does."""
    value = call.returned[0] if call.returned else output
    if isinstance(value, Awaitable | AsyncIterable):
        return None
    if isinstance(output, Command):
        output = value = _message_in(output)
    if isinstance(output, ToolMessage) and output.status == "error":
        return Outcome(error=shorten(plain(str(output.text)), ERROR_CHARS) or "The tool failed.")
    if tool.source.response_format == "content_and_artifact" and isinstance(value, tuple):
        value = value[0]
    result = plain(value.content if isinstance(value, ToolMessage) else value, MAX_NESTING)
    artifact = _storable(getattr(output, "artifact", None))
    if not (isinstance(result, list) and result) or any(map(_is_row, result)):
        return Outcome(result, artifact=artifact)
    if all(map(_is_text, result)):
        return Outcome("\n".join(block["text"] for block in result), artifact=artifact)
    blocks = all(_is_text(block) or _is_media(block) for block in result)
    return Outcome(result, artifact=artifact, blocks=blocks)


async def finish_output(call: CurrentCall) -> Outcome:
    current_call.set(call)
    work = call.returned[0]
    value = await work if isinstance(work, Awaitable) else [item async for item in work]
    return Outcome(plain(value, MAX_NESTING))


def refused_result(tool: Tool, reason: str) -> Outcome:
    """A model that took this for an ordinary failure would make the change a second time."""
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


def _is_row(item: Any) -> bool:
    """An id that LangChain did not make shows that this is data, not a content block."""
    return isinstance(item, dict) and not str(item.get("id", "lc_")).startswith("lc_")


def _is_text(block: Any) -> bool:
    if not isinstance(block, dict) or block.get("type") != "text":
        return False
    return isinstance(block.get("text"), str) and set(block) <= {"type", "text", "id"}


def _is_media(block: Any) -> bool:
    """The rows of a folder listing can have the type "file" too, but they have other keys."""
    if not isinstance(block, dict) or block.get("type") not in _MEDIA:
        return False
    return bool(_CARRIERS & set(block)) and set(block) <= _BLOCK_KEYS


def _message_in(command: Command[Any]) -> ToolMessage:
    update = command.update if isinstance(command.update, dict) else {}
    messages = update.get("messages") or []
    simple = set(update) == {"messages"} and not command.goto and len(messages) == 1
    if not simple or not isinstance(messages[0], ToolMessage):
        raise ToolException(
            "The tool ran, but returned a Command that does more than give one ToolMessage, "
            "which is not supported."
        )
    return messages[0]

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
MEDIA_BLOCKS = ("image", "image_url", "audio", "video", "file")
_CARRIERS = {"base64", "url", "image_url", "file_id", "source", "data"}
_BLOCK_KEYS = _CARRIERS | {"type", "id", "mime_type", "source_type", "extras", "cache_control"}
_ATTACHED = "forethought_attachments"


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
    """Read a tool's output. None if it is work to await, as from behind a sync decorator."""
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


def _is_row(item: Any) -> bool:
    """Whether this is data and no content block: it has an id that LangChain did not make."""
    return isinstance(item, dict) and not str(item.get("id", "lc_")).startswith("lc_")


def _is_text(block: Any) -> bool:
    if not isinstance(block, dict) or block.get("type") != "text":
        return False
    return isinstance(block.get("text"), str) and set(block) <= {"type", "text", "id"}


def _is_media(block: Any) -> bool:
    """Whether this is a media block. A listing's row of the type "file" has other keys."""
    if not isinstance(block, dict) or block.get("type") not in MEDIA_BLOCKS:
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


def as_artifact(blocks: list[dict[str, Any]]) -> dict[str, Any] | None:
    """Pack pictures and files as a call's artifact, so that a plan can still refer to its data."""
    return {_ATTACHED: blocks} if blocks else None


def attached(artifact: object) -> list[dict[str, Any]]:
    return list(artifact.get(_ATTACHED, ())) if isinstance(artifact, dict) else []

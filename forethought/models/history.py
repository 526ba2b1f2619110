"""Stored messages as one provider can take them, whichever model wrote them."""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from forethought.models.dialects import Dialect
from forethought.models.native_calls import CALL_BLOCKS
from forethought.models.prompt import blocks_of
from forethought.models.providers import Rejected
from forethought.text.media import QUOTED, is_media

NOT_SHOWN = "[The result also holds {kind} content, which cannot be shown to you.]"
NO_TEXT = "[An answer without text, which cannot be shown to you.]"


def fit_history(
    messages: Sequence[BaseMessage], dialect: Dialect, rejected: frozenset[str]
) -> list[BaseMessage]:
    media = () if Rejected.MEDIA in rejected else dialect.media

    def fit(message: BaseMessage) -> BaseMessage:
        if isinstance(message, AIMessage):
            return _fit_reply(message, dialect, with_blocks=Rejected.THINKING not in rejected)
        if isinstance(message, ToolMessage):
            return _fit_result(message, dialect, media)
        return message if isinstance(message.content, str) else _fit_quoted(message, media)

    return list(map(fit, messages))


def _fit_reply(message: AIMessage, dialect: Dialect, *, with_blocks: bool) -> AIMessage:
    calls = [{**call, "name": dialect.tool_name(call["name"])} for call in message.tool_calls]
    content = message.content
    if isinstance(content, list):
        author = message.response_metadata.get("model_provider")
        if with_blocks and (not dialect.is_known or author in (None, *dialect.authors)):
            by_id = {call["id"]: call for call in calls}
            content = [new for block in content if (new := _agreeing(block, by_id))]
        else:
            content = str(message.text) or (NO_TEXT if not calls else "")
    elif calls == message.tool_calls and "function_call" not in message.additional_kwargs:
        return message
    extras = {k: v for k, v in message.additional_kwargs.items() if k != "function_call"}
    return message.model_copy(
        update={"content": content, "tool_calls": calls, "additional_kwargs": extras}
    )


def _agreeing(block: Any, calls: dict[Any, Any]) -> Any:
    """A block that repeats a call is sent in its place, so it must follow the call's changes."""
    key = CALL_BLOCKS.get(block.get("type", "")) if isinstance(block, dict) else None
    if not key or not (call_id := block.get("call_id") or block.get("id")):
        return block
    if not (call := calls.get(call_id)):
        return None
    args = json.dumps(call["args"], ensure_ascii=False) if key == "arguments" else call["args"]
    whole = {name: value for name, value in block.items() if name != "partial_json"}
    return {**whole, "name": call["name"], key: args}


def _fit_result(message: ToolMessage, dialect: Dialect, media: tuple[str, ...]) -> ToolMessage:
    name, content = message.name and dialect.tool_name(message.name), message.content
    if isinstance(content, list):
        content = [_shown(block, media) if is_media(block) else block for block in content]
    elif name == message.name:
        return message
    return message.model_copy(update={"name": name, "content": content})


def _fit_quoted(message: BaseMessage, media: tuple[str, ...]) -> BaseMessage:
    def fit(block: Any) -> Any:
        if not (isinstance(block, dict) and QUOTED in block):
            return block
        return _shown({key: value for key, value in block.items() if key != QUOTED}, media)

    content = list(map(fit, message.content))
    if content == message.content:
        return message
    fitted = message.model_copy(update={"content": content})
    if not any(map(is_media, content)):  # some endpoints without vision take only a text
        fitted.content = "\n\n".join(each["text"] for each in blocks_of(content) if "text" in each)
    return fitted


def _shown(block: Any, media: tuple[str, ...]) -> Any:
    kind = block.get("mime_type")
    if kind.startswith(media) if kind else media:
        return block
    return {"type": "text", "text": NOT_SHOWN.format(kind=kind or block["type"])}

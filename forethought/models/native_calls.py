"""Tool calls as providers send them: whole or in chunks, sound or not."""

from __future__ import annotations

import json
from collections.abc import Iterable
from typing import Any

from langchain_core.messages import InvalidToolCall, ToolCall, ToolCallChunk
from langchain_core.messages.tool import invalid_tool_call, tool_call

from forethought.text import MAX_NESTING, MAX_REPLY_CHARS

REASONING = "reasoning_content"
CALL_BLOCKS = {"tool_use": "input", "function_call": "arguments", "tool_call": "args"}
"""The content blocks that repeat a call, each with the key of its arguments."""

RawCall = tuple[Any, Any, str]
"""A call's id, name and arguments, as written."""


def sort_calls(calls: Iterable[RawCall]) -> tuple[list[ToolCall], list[InvalidToolCall]]:
    """Only a whole JSON object is a valid call. LangChain would close one that was cut off."""
    valid: list[ToolCall] = []
    invalid: list[InvalidToolCall] = []
    for call_id, name, text in calls:
        call_id, name = str(call_id) if call_id else None, str(name or "")
        args = _arguments(text)
        if isinstance(args, dict):
            valid.append(tool_call(id=call_id, name=name, args=args))
        else:
            invalid.append(invalid_tool_call(id=call_id, name=name, args=text))
    return valid, invalid


def _arguments(text: str) -> Any:
    if text.strip() in ("", "null"):
        return {}
    try:
        args = json.loads(text, strict=False) if len(text) <= MAX_REPLY_CHARS else None
        if isinstance(args, str):  # encoded twice
            args = json.loads(args, strict=False)
    except (ValueError, RecursionError):
        return None
    return None if is_too_deep(args) else args


def is_too_deep(value: Any, depth: int = 0) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return depth >= MAX_NESTING or any(is_too_deep(item, depth + 1) for item in items)


def join_chunks(chunks: Iterable[ToolCallChunk]) -> list[RawCall]:
    """Some servers give every call the same index, or none; some repeat the name in each chunk."""
    calls: list[dict[str, Any]] = []
    by_index: dict[int | None, dict[str, Any]] = {}
    for chunk in chunks:
        call = by_index.get(chunk.get("index"))
        if call is None or _begins_another(chunk, call):
            call = {"id": None, "name": "", "args": [], "follows": call is not None}
            by_index[chunk.get("index")] = call
            calls.append(call)
        call["id"] = call["id"] or chunk["id"]
        if chunk["name"] and chunk["name"] != call["name"]:
            call["name"] += chunk["name"]
        call["args"].append(chunk["args"] or "")
    joined: list[RawCall] = []
    for call in calls:
        raw = call["id"], call["name"], "".join(call["args"])
        only_repeats_the_name = joined and not raw[2] and call["follows"]
        if not (only_repeats_the_name and raw[:2] in (joined[-1][:2], (None, joined[-1][1]))):
            joined.append(raw)
    return joined


def _begins_another(chunk: ToolCallChunk, call: dict[str, Any]) -> bool:
    if not (chunk["name"] and call["name"]):
        return False
    if chunk["id"] and call["id"] and chunk["id"] != call["id"]:
        return True
    so_far = "".join(call["args"]).strip()
    return so_far.endswith("}") and _arguments(so_far) is not None

"""Tool names as providers take them. Everywhere else a tool keeps its own name."""

from __future__ import annotations

import hashlib
import re
from collections.abc import Iterable

from langchain_core.messages import AIMessage
from langchain_core.tools import BaseTool

_TAKEN_BY_ALL = re.compile(r"[a-zA-Z_][a-zA-Z0-9_-]{0,63}")
_STEM_CHARS = 48


def alias(name: str) -> str:
    """`name`, or a stand-in for it. The hash keeps `a.b` apart from `a_b`, in any set of tools."""
    if _TAKEN_BY_ALL.fullmatch(name):
        return name
    stem = "_".join(re.findall(r"[a-zA-Z][a-zA-Z0-9]*", name))[:_STEM_CHARS] or "tool"
    return f"{stem}_{hashlib.sha256(ascii(name).encode()).hexdigest()[:8]}"


def under_alias(tool: BaseTool) -> BaseTool:
    """The description gives the real name, which prompts and error messages use."""
    if (name := alias(tool.name)) == tool.name:
        return tool
    return tool.model_copy(update={"name": name, "description": f"{tool.name}: {tool.description}"})


def with_real_names(message: AIMessage, names: Iterable[str]) -> AIMessage:
    real = {alias(name): name for name in names}
    calls = [{**call, "name": real.get(call["name"], call["name"])} for call in message.tool_calls]
    return (
        message if calls == message.tool_calls else message.model_copy(update={"tool_calls": calls})
    )

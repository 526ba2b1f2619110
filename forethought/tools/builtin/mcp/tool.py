"""One MCP tool as a LangChain tool."""

from __future__ import annotations

import asyncio
from collections.abc import Callable
from concurrent.futures import Future
from functools import partial
from typing import Any

from langchain_core.tools import BaseTool, ToolException
from mcp import types
from pydantic import Field

from forethought.text.media import as_artifact
from forethought.text.values import as_text, plain
from forethought.tools.builtin.mcp.server import Server
from forethought.tools.options import tool_options
from forethought.tools.schemas import Schema


class _MCPTool(BaseTool):
    """No `StructuredTool`, which would keep an argument that is called `config` for itself."""

    send: Callable[[dict[str, Any]], Future[types.CallToolResult]] = Field(exclude=True, repr=False)
    wraps_result: bool

    def _run(self, /, **arguments: Any) -> Any:
        return self._read(self.send(plain(arguments)).result())

    async def _arun(self, /, **arguments: Any) -> Any:
        return self._read(await asyncio.wrap_future(self.send(plain(arguments))))

    def _read(self, result: types.CallToolResult) -> tuple[Any, Any]:
        blocks, structured = list(map(_block, result.content)), result.structured_content
        text = "\n".join(block["text"] for block in blocks if "text" in block)
        if result.is_error:
            raise ToolException(text or as_text(structured or f"{self.name} failed."))
        media = [block for block in blocks if "text" not in block]
        if structured is not None:
            return structured["result"] if self.wraps_result else structured, as_artifact(media)
        return blocks if media else text, None


def as_tool(name: str, server: Server, listed: types.Tool) -> BaseTool:
    inner = _wrapped(listed.output_schema or {})
    tool = _MCPTool(
        name=name,
        description=listed.description or listed.title or listed.name,
        args_schema=_parameters(listed.input_schema),
        metadata={"mcp_server": server.name},
        send=partial(server.call, listed.name),
        wraps_result=inner is not None,
        response_format="content_and_artifact",
    )
    return tool_options(
        read_only=bool(listed.annotations and listed.annotations.read_only_hint),
        timeout=server.longest_call,
        returns=listed.output_schema if inner is None else inner,
    )(tool)


def _parameters(schema: Schema) -> Schema:
    """LangChain needs `properties`. A schema without them allows any argument."""
    if "properties" in schema:
        return schema
    is_composed = any(key in schema for key in ("$ref", "allOf", "anyOf", "oneOf"))
    return {"properties": {}, **({"additionalProperties": True} if is_composed else {}), **schema}


def _wrapped(schema: Schema) -> Schema | None:
    """The schema of x, where a Python server sends a number, a text or a list as {"result": x}."""
    inner = schema.get("properties") or {}
    if not list(inner) == ["result"] == schema.get("required"):
        return None
    own = inner["result"] if isinstance(inner["result"], dict) else {}
    return {**own, **{key: schema[key] for key in schema if key == "$defs"}}


def _block(content: types.ContentBlock) -> dict[str, Any]:
    """As LangChain's standard content block."""
    if isinstance(content, types.TextContent):
        return {"type": "text", "text": content.text}
    if isinstance(content, types.ImageContent | types.AudioContent):
        return {"type": content.type, "base64": content.data, "mime_type": content.mime_type}
    if isinstance(content, types.ResourceLink):
        return {"type": "text", "text": f"{content.name}: {content.uri}"}
    resource = content.resource
    if isinstance(resource, types.TextResourceContents):
        return {"type": "text", "text": resource.text}
    mime_type = resource.mime_type or "application/octet-stream"
    kind = "image" if mime_type.startswith("image/") else "file"
    return {"type": kind, "base64": resource.blob, "mime_type": mime_type}

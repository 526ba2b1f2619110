"""One connection to a server, held by one task: the SDK must be left where it was entered."""

from __future__ import annotations

import asyncio
import math
import os
import tempfile
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from typing import IO, Any, TextIO, cast

import anyio
import httpx2
from mcp import Client, ConnectionClosedError, MCPError, StdioServerParameters, types
from mcp.client.sse import sse_client
from mcp.client.stdio import stdio_client
from mcp.client.streamable_http import streamable_http_client

from forethought.runtime import faults
from forethought.tools.builtin.mcp.config import Program, Remote

_OUTPUT_BYTES = 2000
# The SDK stops at a megabyte, which one screenshot can pass.
_REPLY_BYTES = 50_000_000
_NO_HANDSHAKE = (types.UNSUPPORTED_PROTOCOL_VERSION, types.METHOD_NOT_FOUND)


class Session:
    """Create and use it on one event loop."""

    def __init__(self, entry: Program | Remote, startup_timeout: float) -> None:
        self.client: Client | None = None
        self.tools: list[types.Tool] = []
        self.failure = f"no answer in {startup_timeout:g} s"
        """Why there is no client."""
        self.output = ""
        """The end of a program's standard error, once it has stopped."""
        self.settled = asyncio.Event()
        self._entry, self._refusal = entry, 0
        self._scope = anyio.CancelScope(deadline=anyio.current_time() + startup_timeout)
        self._task = asyncio.create_task(self._hold())

    @property
    def has_ended(self) -> bool:
        return self._task.done() or self._scope.cancel_called

    async def close(self) -> None:
        self._scope.cancel()
        await asyncio.wait([self._task])

    async def _hold(self) -> None:
        try:
            # A file, as a pipe that nobody reads fills up, and the terminal is not ours.
            with tempfile.TemporaryFile() as log:
                try:
                    with self._scope:
                        await self._serve(log)
                finally:
                    log.seek(max(0, log.seek(0, os.SEEK_END) - _OUTPUT_BYTES))
                    self.output = log.read().decode("utf-8", "replace").strip()
        except Exception as error:
            self.failure = self._explain(_innermost(error))
        finally:
            self.settled.set()

    async def _serve(self, log: IO[bytes]) -> None:
        # The handshake first: over HTTP only it makes a session, in which a server keeps state.
        for mode in ("legacy", "auto"):
            try:
                async with (
                    self._transport(log) as transport,
                    Client(transport, mode=mode) as client,
                ):
                    self.tools = await _all_tools(client)
                    self.client, self._scope.deadline = client, math.inf
                    self.settled.set()
                    await anyio.sleep_forever()
            except Exception as error:
                code = getattr(_innermost(error), "code", None)
                if self.client or mode == "auto" or code not in _NO_HANDSHAKE:
                    raise

    @asynccontextmanager
    async def _transport(self, log: IO[bytes]) -> AsyncIterator[Any]:
        entry = self._entry
        async with AsyncExitStack() as stack:
            if isinstance(entry, Program):
                yield stdio_client(StdioServerParameters(**vars(entry)), cast(TextIO, log))
            elif entry.sse:
                yield sse_client(
                    entry.url,
                    httpx_client_factory=lambda *_, **__: self._http(entry),
                    max_sse_event_size=_REPLY_BYTES,
                )
            else:
                http = await stack.enter_async_context(self._http(entry))
                yield streamable_http_client(
                    entry.url, http_client=http, max_sse_event_size=_REPLY_BYTES
                )

    def _http(self, entry: Remote) -> httpx2.AsyncClient:
        async def note(response: httpx2.Response) -> None:
            """The SDK's own error has no status."""
            if entry.sse or response.request.method == "POST":
                self._refusal = response.status_code if response.is_error else 0

        return httpx2.AsyncClient(
            headers=entry.headers,
            timeout=httpx2.Timeout(30, read=None),  # calls have their own, and a stream may be idle
            event_hooks={"response": [note]},
        )

    def _explain(self, error: BaseException) -> str:
        if isinstance(self._entry, Program) and isinstance(error, OSError):
            hint = ' Arguments belong in "args"' if " " in self._entry.command else ""
            return f"cannot run {self._entry.command!r}: {error.strerror}.{hint}".rstrip(".")
        if isinstance(self._entry, Program) and isinstance(error, ConnectionClosedError):
            return "it exited"
        return self.describe(error)

    def describe(self, error: BaseException) -> str:
        """Without the URL, which can hold a key."""
        if self._refusal in (401, 403):
            return f'HTTP {self._refusal}: access was refused. Check its "headers"'
        status = f"HTTP {self._refusal}" if self._refusal else ""
        if isinstance(error, httpx2.HTTPStatusError):
            return status
        said = str(error) if isinstance(error, MCPError) else faults.describe(error)
        return ": ".join(filter(None, [status, said.rstrip(".")]))


def _innermost(error: BaseException) -> BaseException:
    return _innermost(error.exceptions[0]) if isinstance(error, BaseExceptionGroup) else error


async def _all_tools(client: Client) -> list[types.Tool]:
    tools: dict[str, types.Tool] = {}
    cursors: list[str | None] = [None]
    while client.server_capabilities.tools is not None:
        page = await client.list_tools(cursor=cursors[-1])
        tools |= {tool.name: tool for tool in page.tools}
        if not page.next_cursor or page.next_cursor in cursors:
            break
        cursors.append(page.next_cursor)
    return list(tools.values())

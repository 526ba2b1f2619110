"""An MCP server, as any thread or event loop can use it: each method gives a future."""

from __future__ import annotations

import asyncio
import logging
import os
import threading
from collections.abc import Coroutine
from concurrent.futures import Future
from functools import cache
from typing import Any, TypeVar

import anyio
from langchain_core.tools import ToolException
from mcp import ConnectionClosedError, SessionNotFoundError, types

from forethought.tools.builtin.mcp.config import Program, Remote
from forethought.tools.builtin.mcp.session import Session

T = TypeVar("T")

_log = logging.getLogger(__name__)
_LOST = (ConnectionClosedError, SessionNotFoundError)
_SECONDS_TO_STOP = 10


class ServerFailed(ToolException):
    output = ""
    """What the server last wrote. That is for an operator, and not for a model."""


class NoAnswer(ToolException, TimeoutError):
    """Being a timeout, it is retried only for a tool that is read-only."""


@cache
def _loop_of(process: int) -> asyncio.AbstractEventLoop:
    """A session outlives its callers' loops. The loop for async tools can be blocked by one."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="mcp", daemon=True).start()
    return loop


class Server:
    def __init__(
        self, name: str, entry: Program | Remote, timeout: float, startup_timeout: float
    ) -> None:
        self.name, self._entry = name, entry
        self._timeout, self._startup_timeout = timeout, startup_timeout
        self._process = os.getpid()
        self._loop = _loop_of(self._process)
        self._session: Session | None = None
        self._closed = False

    @property
    def longest_call(self) -> float:
        """A call may have to start the server first."""
        return self._startup_timeout + self._timeout + _SECONDS_TO_STOP

    def list_tools(self) -> Future[list[types.Tool]]:
        async def listed() -> list[types.Tool]:
            tools = (await self._connected()).tools
            return [tool for tool in tools if self._entry.offers(tool.name)]

        return self._submit(listed())

    def call(self, tool: str, arguments: dict[str, Any]) -> Future[types.CallToolResult]:
        return self._submit(self._call(tool, arguments))

    def stop(self) -> Future[None]:
        async def stopped() -> None:
            self._closed = True
            if self._session:
                await self._session.close()

        return self._submit(stopped())

    def _submit(self, work: Coroutine[Any, Any, T]) -> Future[T]:
        if os.getpid() != self._process:  # after a fork, the session is the parent's
            self._process, self._session = os.getpid(), None
            self._loop = _loop_of(self._process)
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    async def _connected(self) -> Session:
        if self._closed:
            raise ServerFailed(f"The MCP server {self.name!r} has been closed.")
        session = self._session = self._session or Session(self._entry, self._startup_timeout)
        await session.settled.wait()
        if session.client is None:
            await self._drop(session)
            error = ServerFailed(f"The MCP server {self.name!r} did not start: {session.failure}.")
            error.output = session.output and f" It wrote:\n{session.output}"
            raise error
        return session

    async def _call(self, tool: str, arguments: dict[str, Any]) -> types.CallToolResult:
        session = await self._connected()
        assert session.client is not None
        who = f"The MCP server {self.name!r}"
        try:
            with anyio.fail_after(self._timeout):
                return await session.client.call_tool(tool, arguments)
        except TimeoutError:
            raise NoAnswer(f"{who} did not answer {tool} in {self._timeout:g} s") from None
        except Exception as error:
            if not (isinstance(error, _LOST) or session.has_ended):
                raise ServerFailed(f"{who} failed {tool}: {session.describe(error)}.") from None
        if await self._drop(session) and session.output and not self._closed:
            _log.warning("%s stopped. It wrote:\n%s", who, session.output)
        # No silent retry: a new session would answer without what the old one knew.
        raise ServerFailed(
            f"{who} stopped or lost its connection, so what came of {tool} is unknown. "
            "The next call starts afresh, without what it remembered."
        )

    async def _drop(self, session: Session) -> bool:
        """Whether this call was the first to."""
        await session.close()
        if first := self._session is session:
            self._session = None
        return first

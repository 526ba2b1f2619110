"""Start the servers of a configuration, and name their tools."""

from __future__ import annotations

import asyncio
import atexit
import os
import re
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Self

from langchain_core.tools import BaseTool

from forethought.errors import ConfigurationError
from forethought.tools.builtin.mcp.config import Config, read_config
from forethought.tools.factories import require_extra, require_seconds

if TYPE_CHECKING:
    from forethought.tools.builtin.mcp.server import Server

_NAME_CHARS = 64


class MCPTools(list[BaseTool]):
    """A list of tools, whose servers run until `close`, the end of a `with` block, or exit."""

    def __init__(self, servers: Sequence[Server]) -> None:
        super().__init__()
        self._servers = servers
        # A function of its own, because `unregister` compares, and empty lists are equal.
        self._at_exit = lambda: self.close()
        atexit.register(self._at_exit)

    def close(self) -> None:
        """End the sessions, and wait for the servers that were started here to stop."""
        for stopped in [server.stop() for server in self._servers]:
            stopped.result()
        atexit.unregister(self._at_exit)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        await asyncio.to_thread(self.close)


def load_mcp_tools(
    config: Config,
    *,
    timeout: float = 60,
    startup_timeout: float = 60,
    reserved_names: Collection[str] = (),
    cwd: str | os.PathLike[str] = ".",
) -> MCPTools:
    """Connect to every server in `config`, and give their tools. This waits until all are up.

    Args:
        config: A JSON file's path, or a dictionary, in the `mcpServers` format.
        timeout: Seconds for one call.
        startup_timeout: Seconds for a server to start and list its tools.
        reserved_names: The names of your other tools. A tool that has one of them, or the name
            of another server's tool, gets its server's name in front.
        cwd: The folder of each program whose entry has no `cwd`.

    Returns:
        A list of tools. Close it, or use it in a `with` block, to stop the servers.

    Example:
        >>> with load_mcp_tools("mcp.json") as tools:
        ...     create_react("local", tools).invoke({"messages": "What is new?"})
    """
    require_seconds(timeout=timeout, startup_timeout=startup_timeout)
    entries = read_config(config, cwd)
    require_extra("mcp", "mcp.client.client")
    from forethought.tools.builtin.mcp.server import Server, ServerFailed
    from forethought.tools.builtin.mcp.tool import as_tool

    servers = [Server(name, entry, timeout, startup_timeout) for name, entry in entries.items()]
    tools = MCPTools(servers)
    try:
        starting = [(server, server.list_tools()) for server in servers]
        offered = [(server, tool) for server, listed in starting for tool in listed.result()]
        names = _names([(server.name, tool.name) for server, tool in offered], reserved_names)
        tools.extend(as_tool(name, *each) for name, each in zip(names, offered, strict=True))
    except BaseException as error:
        tools.close()
        if isinstance(error, ServerFailed):
            raise ConfigurationError(f"{error}{error.output}") from None
        raise
    return tools


def _names(offered: list[tuple[str, str]], reserved: Collection[str]) -> Iterator[str]:
    own = [_portable(tool) for _, tool in offered]
    uses = Counter([*own, *reserved])
    taken = set(uses)
    for name, (server, _) in zip(own, offered, strict=True):
        if uses[name] > 1:
            name = stem = _portable(f"{server}_{name}")
            number = 1
            while name in taken:
                name = f"{stem[: _NAME_CHARS - 4]}_{(number := number + 1)}"
            taken.add(name)
        yield name


def _portable(name: str) -> str:
    """Providers take fewer characters in a name than MCP does."""
    name = re.sub(r"[^A-Za-z0-9_-]+", "_", name)
    return name[:_NAME_CHARS] if name.strip("_") else "tool"

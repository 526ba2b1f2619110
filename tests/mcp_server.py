"""An MCP server on the official SDK. As a program, it speaks on its standard streams."""

import os
import sys

import anyio
from mcp.server.mcpserver import Context, Image, MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp.types import ToolAnnotations
from pydantic import BaseModel

READS = ToolAnnotations(read_only_hint=True)


class Ship(BaseModel):
    name: str
    ports: list[str]


def harbour():
    server, notes = MCPServer("harbour", log_level="CRITICAL"), {}

    @server.tool(annotations=READS)
    def find_ship(name: str) -> Ship:
        """Find a ship."""
        if name != "海燕":
            raise ToolError(f"No ship is called {name}")
        return Ship(name=name, ports=["Oslo", "Riga"])

    @server.tool(annotations=READS)
    def fleet() -> list[Ship]:
        return [find_ship("海燕")]

    @server.tool()
    async def note(config: str, context: Context) -> list[str]:
        """Note something, and give all of this session's notes."""
        request = context.request_context.request
        own = notes.setdefault(request and request.headers.get("mcp-session-id"), [])
        own.append(config)
        return own

    @server.tool(name="chart.draw", structured_output=False)
    def draw(picture: bool):
        return ["A chart", Image(data=b"png", format="png") if picture else "in words"]

    @server.tool()
    def whereabouts() -> dict[str, str | int | None]:
        found = {name: os.environ.get(name) for name in ("BERTH", "UNSHARED")}
        return {"pid": os.getpid(), "cwd": os.path.realpath("."), **found}

    @server.tool()
    async def hang() -> str:
        await anyio.sleep_forever()

    @server.tool()
    def die() -> str:
        print("out of fuel", file=sys.stderr, flush=True)
        os._exit(1)

    return server


if __name__ == "__main__":
    harbour().run()

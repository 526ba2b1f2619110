"""The tools of MCP servers. The SDK is imported only when they are loaded."""

from forethought.tools.builtin.mcp.loading import MCPTools, load_mcp_tools

__all__ = ["MCPTools", "load_mcp_tools"]

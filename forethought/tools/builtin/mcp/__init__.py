"""The tools of MCP servers. The SDK is imported only when they are loaded."""

"""LangChain's middleware: its hooks, and its wrappers around model calls and tool calls."""

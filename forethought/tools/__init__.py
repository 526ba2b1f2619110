"""The built-in tools, and the helpers for writing one's own."""

from forethought.tools.arithmetic import calculator
from forethought.tools.current_call import call_key
from forethought.tools.documents import create_search_docs
from forethought.tools.options import tool_options

__all__ = ["calculator", "call_key", "create_search_docs", "tool_options"]

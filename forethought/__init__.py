"""Agent reasoning patterns as LangGraph graphs behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forethought.comparison import Comparison, Progress, Task, compare, is_right, read_tasks
    from forethought.errors import (
        CheckpointError,
        ConfigurationError,
        ForethoughtError,
        ModelAccessError,
        ProviderError,
        TransientToolError,
    )
    from forethought.graphs.act import create_act
    from forethought.graphs.auto import create_auto
    from forethought.graphs.builder import PatternBuilder
    from forethought.graphs.cot import create_cot
    from forethought.graphs.direct import create_direct
    from forethought.graphs.graph_tool import as_tool
    from forethought.graphs.hybrid import create_hybrid
    from forethought.graphs.patterns import PATTERNS
    from forethought.graphs.plan_execute import create_plan_execute
    from forethought.graphs.plan_solve import create_plan_solve
    from forethought.graphs.react import create_react
    from forethought.graphs.reflexion import create_reflexion
    from forethought.graphs.rewoo import create_rewoo
    from forethought.graphs.self_discover import create_self_discover
    from forethought.graphs.tree_of_thoughts import create_tree_of_thoughts
    from forethought.limits import Limits, Price
    from forethought.nodes.custom import Turn
    from forethought.settings import Settings
    from forethought.tools import calculator, call_key, tool_options
    from forethought.tools.builtin.database import create_database_tools
    from forethought.tools.builtin.documents import create_search_docs
    from forethought.tools.builtin.files import create_file_tools
    from forethought.tools.builtin.mcp import MCPTools, load_mcp_tools
    from forethought.tools.builtin.weather import create_weather
    from forethought.tools.builtin.web import create_read_page, create_web_search

__version__ = "0.1.0"

__all__ = [
    "PATTERNS",
    "CheckpointError",
    "Comparison",
    "ConfigurationError",
    "ForethoughtError",
    "Limits",
    "MCPTools",
    "ModelAccessError",
    "PatternBuilder",
    "Price",
    "Progress",
    "ProviderError",
    "Settings",
    "Task",
    "TransientToolError",
    "Turn",
    "as_tool",
    "calculator",
    "call_key",
    "compare",
    "create_act",
    "create_auto",
    "create_cot",
    "create_database_tools",
    "create_direct",
    "create_file_tools",
    "create_hybrid",
    "create_plan_execute",
    "create_plan_solve",
    "create_react",
    "create_read_page",
    "create_reflexion",
    "create_rewoo",
    "create_search_docs",
    "create_self_discover",
    "create_tree_of_thoughts",
    "create_weather",
    "create_web_search",
    "is_right",
    "load_mcp_tools",
    "read_tasks",
    "tool_options",
]

# Names load at first use, so that `forethought --help` never imports LangGraph.
_HOMES = ("errors", "limits", "settings", "tools", "graphs", "comparison")  # the cheapest first
_TOOL_HOMES = {
    "create_database_tools": "tools.builtin.database",
    "create_search_docs": "tools.builtin.documents",
    "create_file_tools": "tools.builtin.files",
    "create_weather": "tools.builtin.weather",
    **dict.fromkeys(("load_mcp_tools", "MCPTools"), "tools.builtin.mcp"),
    **dict.fromkeys(("create_read_page", "create_web_search"), "tools.builtin.web"),
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'forethought' has no attribute {name!r}")
    homes = [_TOOL_HOMES[name]] if name in _TOOL_HOMES else _HOMES
    modules = (import_module(f"forethought.{home}") for home in homes)
    globals()[name] = getattr(next(module for module in modules if hasattr(module, name)), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

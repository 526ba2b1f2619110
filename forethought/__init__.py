"""Agent reasoning patterns as LangGraph graphs behind one interface."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from forethought.comparison import Comparison, Progress, Task, compare, is_right, read_tasks
    from forethought.errors import (
        ConfigurationError,
        ForethoughtError,
        ModelAccessError,
        ProviderError,
        TransientToolError,
    )
    from forethought.graphs import PATTERNS
    from forethought.graphs.act import create_act
    from forethought.graphs.auto import create_auto
    from forethought.graphs.builder import PatternBuilder
    from forethought.graphs.cot import create_cot
    from forethought.graphs.direct import create_direct
    from forethought.graphs.graph_tool import as_tool
    from forethought.graphs.hybrid import create_hybrid
    from forethought.graphs.plan_execute import create_plan_execute
    from forethought.graphs.plan_solve import create_plan_solve
    from forethought.graphs.react import create_react
    from forethought.graphs.reflexion import create_reflexion
    from forethought.graphs.rewoo import create_rewoo
    from forethought.graphs.self_discover import create_self_discover
    from forethought.graphs.tree_of_thoughts import create_tree_of_thoughts
    from forethought.limits import Limits, Price
    from forethought.nodes.own import Turn
    from forethought.settings import Settings
    from forethought.tools import calculator, call_key, create_search_docs, tool_options

__all__ = [
    "PATTERNS",
    "Comparison",
    "ConfigurationError",
    "ForethoughtError",
    "Limits",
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
    "create_direct",
    "create_hybrid",
    "create_plan_execute",
    "create_plan_solve",
    "create_react",
    "create_reflexion",
    "create_rewoo",
    "create_search_docs",
    "create_self_discover",
    "create_tree_of_thoughts",
    "is_right",
    "read_tasks",
    "tool_options",
]

# Cheapest first. Names load at first use, so that `forethought --help` never imports LangGraph.
_HOMES = ("errors", "limits", "settings", "tools", "graphs", "comparison")


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'forethought' has no attribute {name!r}")
    modules = (import_module(f"forethought.{home}") for home in _HOMES)
    globals()[name] = getattr(next(module for module in modules if hasattr(module, name)), name)
    return globals()[name]


def __dir__() -> list[str]:
    return __all__

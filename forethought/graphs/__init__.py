"""One file for each pattern: its nodes and edges."""

from collections.abc import Callable

from forethought.graphs.blueprint import Graph
from forethought.graphs.graph_tool import as_tool as as_tool
from forethought.graphs.hybrid import create_hybrid
from forethought.graphs.plan_execute import create_plan_execute
from forethought.graphs.react import create_react
from forethought.graphs.rewoo import create_rewoo

PATTERNS: dict[str, Callable[..., Graph]] = {
    "react": create_react,
    "plan_execute": create_plan_execute,
    "rewoo": create_rewoo,
    "hybrid": create_hybrid,
}

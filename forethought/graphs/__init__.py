"""One file for each pattern: its nodes and edges."""

from collections.abc import Callable

from forethought.errors import ConfigurationError
from forethought.graphs.act import create_act
from forethought.graphs.auto import create_auto
from forethought.graphs.blueprint import Graph
from forethought.graphs.builder import PatternBuilder as PatternBuilder
from forethought.graphs.cot import create_cot
from forethought.graphs.direct import create_direct
from forethought.graphs.graph_tool import as_tool as as_tool
from forethought.graphs.hybrid import create_hybrid
from forethought.graphs.plan_execute import create_plan_execute
from forethought.graphs.plan_solve import create_plan_solve
from forethought.graphs.react import create_react
from forethought.graphs.reflexion import create_reflexion
from forethought.graphs.rewoo import create_rewoo
from forethought.graphs.self_discover import create_self_discover
from forethought.graphs.tree_of_thoughts import create_tree_of_thoughts
from forethought.nodes.own import Turn as Turn

PATTERNS: dict[str, Callable[..., Graph]] = {
    "react": create_react,
    "plan_execute": create_plan_execute,
    "rewoo": create_rewoo,
    "hybrid": create_hybrid,
    "direct": create_direct,
    "cot": create_cot,
    "act": create_act,
    "plan_solve": create_plan_solve,
    "reflexion": create_reflexion,
    "self_discover": create_self_discover,
    "tree_of_thoughts": create_tree_of_thoughts,
    "auto": create_auto,
}


def pattern_named(written: str) -> str:
    """The key in `PATTERNS`, for a name as a person may type it."""
    name = written.strip().lower().replace("-", "_")
    if name not in PATTERNS:
        raise ConfigurationError(f"Unknown pattern {written!r}. Choose from {', '.join(PATTERNS)}.")
    return name

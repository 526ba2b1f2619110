"""Tree of Thoughts: propose, score, keep the best, and go deeper."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from typing import Any, Unpack

from forethought.engine.options import Options, check_count
from forethought.engine.routes import unless_stopped
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.models.catalog import ModelLike
from forethought.nodes.reasoning.checks import Check
from forethought.nodes.reasoning.tree import Search
from forethought.state import State
from forethought.tools.toolbox import ToolLike


def create_tree_of_thoughts(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    breadth: int = 2,
    depth: int = 3,
    proposals: int = 3,
    scorer: Callable[..., Any] | None = None,
    **options: Unpack[Options],
) -> Graph:
    """Build a breadth-first search over steps of reasoning (Yao et al., 2023).

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: Accepted as by every pattern, and ignored.
        breadth: The branches kept at each level.
        depth: The steps in a branch, after which the best one is finished into the answer.
        proposals: The next steps asked for from each kept branch.
        scorer: A function of a branch's thoughts, or of the request and those, that returns a
            number; higher is better. Without it, the model of the role `evaluator` scores.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_tree_of_thoughts("local", depth=2)
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    for name, count in {"breadth": breadth, "depth": depth, "proposals": proposals}.items():
        check_count(name, count)
    search = Search(breadth, depth, proposals, None if scorer is None else Check("scorer", scorer))
    roles = ["proposer", "solver", *([] if scorer else ["evaluator"])]
    graph = Blueprint(
        Setup.of("tree_of_thoughts", model, tools, options, roles=roles).without_tools(), State
    )
    graph.node("propose", search.propose, entry=True)
    graph.node("score", search.score)
    graph.route("propose", unless_stopped("score"), ["score", "solver"])
    graph.route("score", search.after_score, ["propose", "solver"])
    wire_solver(graph, search.solve)
    return graph.compile()

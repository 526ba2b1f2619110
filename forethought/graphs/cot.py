"""Chain of thought, and self-consistency."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from langgraph.graph import END

from forethought.engine.options import Options, check_count
from forethought.engine.setup import Setup
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.models.catalog import ModelLike
from forethought.nodes.reasoning.direct import Reasoner, vote
from forethought.nodes.reasoning.prompts import CHAIN_OF_THOUGHT
from forethought.state import State
from forethought.tools.toolbox import ToolLike


def create_cot(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    samples: int = 1,
    **options: Unpack[Options],
) -> Graph:
    """Build chain of thought: reason in writing, then answer (Wei et al., 2022).

    The reasoning goes to the report. `examples` make it few-shot.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: Accepted as by every pattern, and ignored.
        samples: Reason this often, and take the most common answer (Wang et al., 2022).
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_cot("local", samples=3)
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    check_count("samples", samples)
    reasoner = Reasoner(CHAIN_OF_THOUGHT, samples)
    graph = Blueprint(
        Setup.of("cot", model, tools, options, roles=["solver"]).without_tools(), State
    )
    if samples == 1:
        wire_solver(graph, reasoner.reason, entry=True)
    else:
        graph.node("sample", reasoner.sample, entry=True)
        graph.node("vote", vote)
        graph.edge("sample", "vote")
        graph.edge("vote", END)
    return graph.compile()

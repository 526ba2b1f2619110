"""Act: ReAct without the thoughts."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Unpack

from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.nodes.options import Options
from forethought.nodes.setup import Setup
from forethought.state import AgentState
from forethought.tools.toolbox import ToolLike


def create_act(
    model: ModelLike, tools: Iterable[ToolLike] = (), **options: Unpack[Options]
) -> Graph:
    """The tool loop with no thoughts (Yao et al., 2022): any that the model writes are dropped.

    Compare it with `react` to see what the thoughts are worth on your tasks.
    """
    setup = Setup("act", model, tools, options, roles=["agent"])
    graph = Blueprint(setup.acting().but(thinks=False), AgentState)
    wire_react(graph)
    return graph.compile()

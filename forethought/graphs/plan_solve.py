"""Plan-and-Solve: a short plan in words, and then each step in turn."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Literal, Unpack

from forethought.engine.options import Fallback, Options, check_choice
from forethought.engine.setup import Setup
from forethought.errors import ConfigurationError
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.graphs.fallback import planning_blueprint
from forethought.graphs.hybrid import HYBRID, wire_hybrid
from forethought.graphs.plan_execute import ROLES
from forethought.models.catalog import ModelLike
from forethought.nodes.hybrid.prompts import SENTENCES
from forethought.nodes.reasoning.direct import Reasoner
from forethought.nodes.reasoning.prompts import PLAN_AND_SOLVE
from forethought.state import State
from forethought.tools.toolbox import ToolLike


def create_plan_solve(
    model: ModelLike,
    tools: Iterable[ToolLike] = (),
    *,
    variant: Literal["steps", "ps", "ps+"] = "steps",
    fallback: Fallback = None,
    **options: Unpack[Options],
) -> Graph:
    """Build Plan-and-Solve: plan in words, then do each step with all earlier results.

    A failed step is replanned, up to `max_replans` times.

    Args:
        model: A chat model, or a name such as `"openai:gpt-6-luna"` or `"local"`.
        tools: LangChain tools, or plain functions with type hints.
        variant: `"ps"` and `"ps+"` are the one-call prompts of Wang et al. (2023), which use no
            tools. The second has variables extracted and intermediate results checked.
        fallback: With `"react"`, an agent carries on where no plan can.
        **options: What every pattern takes, such as `limits` and `checkpointer`; see `Options`.

    Returns:
        A graph that takes `messages`, and gives `messages` and a `report`.

    Example:
        >>> graph = create_plan_solve("local", [calculator])
        >>> graph.invoke({"messages": "What is 17 times 14?"})["messages"][-1].text
    """
    check_choice("variant", variant, ("steps", *PLAN_AND_SOLVE))
    if variant == "steps":
        setup = Setup.of("plan_solve", model, tools, options, roles=ROLES)
        planning = replace(HYBRID, format=SENTENCES, fallback=fallback)
        graph = planning_blueprint(setup.for_plan(planning))
        wire_hybrid(graph)
    else:
        if fallback:
            raise ConfigurationError(f"The variant {variant!r} has no steps to fall back from.")
        setup = Setup.of("plan_solve", model, tools, options, roles=["solver"])
        graph = Blueprint(setup.without_tools(), State)
        wire_solver(graph, Reasoner(PLAN_AND_SOLVE[variant]).reason, entry=True)
    return graph.compile()

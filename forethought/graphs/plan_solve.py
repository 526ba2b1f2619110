"""Plan-and-Solve: a short plan in words, and then each step in turn."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Literal, Unpack

from forethought.errors import ConfigurationError
from forethought.graphs.blueprint import Blueprint, Graph
from forethought.graphs.direct import wire_solver
from forethought.graphs.fallback import planning_blueprint
from forethought.graphs.hybrid import wire_hybrid
from forethought.graphs.plan_execute import ROLES
from forethought.models.catalog import ModelLike
from forethought.nodes.options import Fallback, Options, check_choice
from forethought.nodes.setup import Setup
from forethought.nodes.unaided import Reasoner
from forethought.prompts import reasoning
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
    """Plan in words, do each step in turn with the tools and all earlier results, then sum up.

    A failed step is replanned, up to `max_replans` times; `fallback` is as in
    `create_plan_execute`. The variants `"ps"` and `"ps+"` are the one-call prompts of Wang et al.
    (2023), the second with variables extracted and intermediate results checked. Those two accept
    `tools`, and ignore them.
    """
    check_choice("variant", variant, ("steps", *reasoning.PLAN_AND_SOLVE))
    if variant == "steps":
        setup = Setup("plan_solve", model, tools, options, roles=ROLES)
        setup = setup.replanning("on_failure", fallback=fallback)
        graph = planning_blueprint(setup.but(delegates=True, in_words=True))
        wire_hybrid(graph)
    else:
        if fallback:
            raise ConfigurationError(f"The variant {variant!r} has no steps to fall back from.")
        setup = Setup("plan_solve", model, tools, options, roles=["solver"])
        graph = Blueprint(setup.without_tools(), State)
        wire_solver(graph, Reasoner(reasoning.PLAN_AND_SOLVE[variant]).reason, entry=True)
    return graph.compile()

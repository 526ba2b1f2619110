"""Wire a pattern of one's own from the library's nodes and one's own functions."""

from __future__ import annotations

import copy
import inspect
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Unpack

from langgraph.graph import END

from forethought.engine.node_run import NodeRun
from forethought.engine.options import Options, check_names
from forethought.engine.policies import Planning
from forethought.engine.routes import after_solver
from forethought.engine.setup import Setup
from forethought.errors import ConfigurationError
from forethought.graphs.blueprint import Blueprint, Graph, Route
from forethought.graphs.react import wire_react
from forethought.models.catalog import ModelLike
from forethought.nodes.custom import Turn, as_logic
from forethought.nodes.planning.approval import approve_plan_or_calls
from forethought.nodes.planning.fallback import brief_agent
from forethought.nodes.planning.planner import make_plan
from forethought.nodes.planning.prompts import UNORDERED_STEPS
from forethought.nodes.planning.routes import after_plan_approval, after_planner, after_worker
from forethought.nodes.planning.solver import write_answer
from forethought.nodes.planning.worker import run_plan
from forethought.plan.progress import was_rejected
from forethought.state import AnyState, RunState, Update
from forethought.tools.toolbox import ToolLike

Decide = Callable[[dict[str, Any]], str]
_LIBRARY_NODES = ("planner", "agent", "solver")
_TAKEN = (*_LIBRARY_NODES, "start", "worker", "approval", "reflect", "fallback", "formatter")


class PatternBuilder:
    """Builds a pattern of your own from your functions and three of the library's nodes.

    Those three need no adding. `"planner"` writes a plan and runs it, once a turn. `"agent"` is a
    ReAct agent, and `"solver"` answers from the results; both end the turn.

    Args:
        pattern: The name that the report gives.
        model: A chat model, or its name.
        tools: LangChain tools, or plain functions with type hints.
        **options: What every pattern takes; see `Options`.

    Example:
        >>> builder = PatternBuilder("checked", "local", [calculator])
        >>> builder.add_node("check", lambda turn: turn.brief(turn.ask("What is missing?")))
        >>> builder.add_edge("planner", "check")
        >>> graph = builder.compile(start="planner")
    """

    def __init__(
        self,
        pattern: str,
        model: ModelLike,
        tools: Iterable[ToolLike] = (),
        **options: Unpack[Options],
    ) -> None:
        self._setup = Setup.of(pattern, model, tools, options, roles=["solver"])
        self._nodes: dict[str, Callable[[Turn], object]] = {}
        self._edges: dict[str, tuple[Decide, Sequence[str]]] = {}

    def add_node(self, name: str, function: Callable[[Turn], object]) -> None:
        """Add the node `name`, which calls `function` with a `Turn`, on a thread."""
        if name in _TAKEN or name in self._nodes or name.startswith("react_"):
            raise ConfigurationError(f"The name {name!r} is taken. Choose another for your node.")
        if not callable(function) or inspect.iscoroutinefunction(function):
            raise ConfigurationError(f"The node {name!r} must be a function that is not async.")
        self._nodes[name] = function

    def add_edge(self, source: str, target: str) -> None:
        """After `source`, go to `target`. With no edge, a node is followed by the solver."""
        self.add_conditional_edges(source, lambda _: target, [target])

    def add_conditional_edges(self, source: str, decide: Decide, targets: Sequence[str]) -> None:
        """After `source`, go to the one of `targets` that `decide` returns for the turn's notes."""
        if source in self._edges:
            raise ConfigurationError(f"{source!r} already has its edges.")
        self._edges[source] = decide, list(targets)

    def compile(self, *, start: str) -> Graph:
        """Check the edges, and return the graph that begins each turn at the node `start`."""
        named = {start, *(name for _, targets in self._edges.values() for name in targets)}
        check_names("node", sorted(named), [*self._nodes, *_LIBRARY_NODES])
        check_names("source of an edge", self._edges, [*self._nodes, "planner"])
        plans = "planner" in named
        setup = (
            self._setup.for_plan(Planning(UNORDERED_STEPS)) if plans else self._setup.for_agent()
        )
        # Only a first node sees a saved plan, so no other graph accepts one.
        graph = Blueprint(setup, AnyState, takes_plan=start == "planner")
        if start != "planner":  # an edge back to a first node would begin the turn anew
            graph.node("start", _begin, entry=True)
            graph.edge("start", start)
        if plans:
            self._wire_plan(graph, entry=start == "planner")
        if "agent" in named:
            graph.node("agent", brief_agent)
            graph.edge("agent", "react_agent")
            wire_react(graph.section("react", self._setup.for_agent()))
        for name, function in self._nodes.items():
            graph.node(name, as_logic(name, function))
            graph.route(name, self._onward(name), [*self._targets(name), END])
        graph.node("solver", write_answer)
        graph.route("solver", after_solver, [END, "solver"])
        return graph.compile()

    def _wire_plan(self, graph: Blueprint, *, entry: bool) -> None:
        graph.node("planner", make_plan, entry=entry)
        graph.node("approval", approve_plan_or_calls)
        graph.node("worker", run_plan)
        inside = ["planner", "approval", "worker"]
        decisions: list[Route] = [after_planner, after_plan_approval]
        for name, decide in zip(inside, [*decisions, after_worker], strict=True):
            within = ["approval", "worker"] if name == "worker" else inside
            graph.route(name, self._onward("planner", decide), within + self._targets("planner"))

    def _targets(self, source: str) -> list[str]:
        return [*(self._edges[source][1] if source in self._edges else ()), "solver"]

    def _onward(self, source: str, first: Route | None = None) -> Route:
        """The route after `source`. A limit or a rejection always leads to the solver."""

        def onward(state: RunState, setup: Setup) -> str:
            if first and (within := first(state, setup)) != "solver":
                return within
            if not state["turn"]["open"]:
                return END
            if state["stop_reason"] or was_rejected(state) or source not in self._edges:
                return "solver"
            decide, targets = self._edges[source]
            target = decide(copy.deepcopy(state["details"]))
            check_names(f"target after {source!r}", [target], targets)
            if target == "planner" and state["plan"] is not None:
                raise ConfigurationError('The planner runs once a turn. For more, go to "agent".')
            return target

        return onward


async def _begin(run: NodeRun) -> Update:
    return {}

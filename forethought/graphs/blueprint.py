"""A `StateGraph` that is being wired from Forethought's nodes."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.graph import START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from forethought.nodes.node import Logic, Node
from forethought.nodes.setup import Setup
from forethought.state import Input, Messages, PlanInput, Report

Graph = CompiledStateGraph[Any, Any, Any, Any]
Route = Callable[[Any, Setup], str]


class Blueprint:
    """The `approval` node and the edges to it exist only where approval is asked for."""

    def __init__(self, setup: Setup, state: type[Any], *, nested: bool = False) -> None:
        self._setup, self._nested = setup, nested
        fields = {"messages": Messages, setup.report_key: Report | None}
        output = TypedDict("Output", fields)  # type: ignore[misc]
        self.graph: StateGraph[Any, Any, Any, Any] = StateGraph(
            state,
            context_schema=None if nested else setup.options.get("context_schema"),
            input_schema=state if nested else PlanInput if "planner" in setup.roles else Input,
            output_schema=state if nested else output,
        )

    def node(
        self,
        name: str,
        logic: Logic,
        *,
        entry: bool = False,
        subgraph: Runnable[Any, Any] | None = None,
    ) -> None:
        if self._has(name):
            node = Node(logic, self._setup, entry=entry, nested=self._nested, subgraph=subgraph)
            self.graph.add_node(name, node)
            if entry:
                self.graph.add_edge(START, name)

    def route(self, source: str, decide: Route, targets: list[str]) -> None:
        def route(state: Mapping[str, Any]) -> str:
            return decide(state, self._setup)

        route.__name__ = decide.__name__
        if self._has(source):
            self.graph.add_conditional_edges(source, route, list(filter(self._has, targets)))

    def compile(self, name: str | None = None) -> Graph:
        if self._nested:
            return self.graph.compile(name=name)
        options = self._setup.options
        return self.graph.compile(
            checkpointer=options.get("checkpointer"),
            store=options.get("store"),
            name=options.get("name") or self._setup.pattern,
        )

    def _has(self, name: str) -> bool:
        return name != "approval" or self._setup.needs_approval

"""A `StateGraph` that is being wired from Forethought's nodes."""

from __future__ import annotations

from collections.abc import Callable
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


class _Decision(Runnable[Any, str]):
    """Given a bare function, LangGraph would trace it, and under `ainvoke` hand it to a thread."""

    def __init__(self, decide: Route, setup: Setup) -> None:
        self.name, self._decide, self._setup = decide.__name__, decide, setup

    def invoke(self, input: Any, config: object = None, **_: Any) -> str:
        return self._decide(input, self._setup)

    async def ainvoke(self, input: Any, config: object = None, **_: Any) -> str:
        return self.invoke(input)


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
        path = _Decision(decide, self._setup)
        if self._has(source):
            self.graph.add_conditional_edges(source, path, list(filter(self._has, targets)))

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

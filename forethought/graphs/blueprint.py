"""A `StateGraph` that is being wired from Forethought's nodes."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection
from typing import Annotated, Any, get_type_hints

from langchain_core.runnables import Runnable
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from typing_extensions import TypedDict

from forethought.engine.formatter import format_answer, typed_channel
from forethought.engine.node import Logic, Node
from forethought.engine.routes import after_formatter
from forethought.engine.setup import Setup
from forethought.runtime.durable_graph import DurableGraph, missing_node
from forethought.state import STRUCTURED, Input, Messages, PlanInput, Report, RunState, State

Graph = CompiledStateGraph[Any, Any, Any, Any]
Route = Callable[[RunState, Setup], str]


class _Decision(Runnable[Any, str]):
    """A route. LangGraph would trace a bare function, and under `ainvoke` hand it to a thread."""

    def __init__(self, decide: Route, setup: Setup, targets: Collection[str]) -> None:
        self.name, self._decide, self._setup = decide.__name__, decide, setup
        self._targets = targets

    def invoke(self, input: Any, config: object = None, **_: Any) -> str:
        if (target := self._decide(input, self._setup)) not in self._targets:
            raise missing_node(target)  # the thread was stored under other options
        return target

    async def ainvoke(self, input: Any, config: object = None, **_: Any) -> str:
        return self.invoke(input)


class Blueprint:
    """A graph under construction. A node that an option adds, and its edges, need that option."""

    def __init__(
        self, setup: Setup, state: type[Any], *, nested: bool = False, takes_plan: bool = True
    ) -> None:
        """`nested` is for a graph inside a node. `takes_plan` allows a saved plan as input."""
        self.setup, self._nested, self._prefix = setup, nested, ""
        self._outputs: dict[str, Any] = {"messages": Messages, setup.report_key: Report | None}
        self._end = END
        if setup.answer_format and not nested:
            form, self._end = setup.answer_format, "formatter"
            self._outputs[STRUCTURED] = Annotated[form.type | None, typed_channel(form)]
        self.graph: StateGraph[Any, Any, Any, Any] = StateGraph(
            state,
            context_schema=None if nested else setup.options.get("context_schema"),
            input_schema=state if nested else PlanInput if setup.planning and takes_plan else Input,
            output_schema=state if nested else _schema("Output", self._outputs),
        )

    def section(self, name: str, setup: Setup) -> Blueprint:
        """For another pattern's nodes in this same graph, named `<name>_<node>`.

        As a subgraph, its tokens and events would reach only callers that ask for subgraphs.
        """
        section = copy.copy(self)
        section.setup, section._prefix = setup, f"{self._prefix}{name}_"
        return section

    def name_of(self, node: str) -> str:
        return self._end if node == END else self._prefix + node

    def node(
        self,
        name: str,
        logic: Logic,
        *,
        entry: bool = False,
        subgraph: Runnable[Any, Any] | None = None,
    ) -> None:
        """Add a node. The `entry` node begins the turn; a `subgraph` is drawn inside the node."""
        entry = entry and not self._prefix
        if self._has(name):
            place = {"entry": entry, "closing": name == "solver", "nested": self._nested}
            node = Node(logic, self.setup, subgraph=subgraph, **place)
            self.graph.add_node(self.name_of(name), node)
            if entry:
                self.graph.add_edge(START, name)

    def route(self, source: str, decide: Route, targets: list[str] | dict[str, str]) -> None:
        """Add a conditional edge. A dictionary gives the node for each of `decide`'s answers."""
        if not isinstance(targets, dict):
            targets = {name: self.name_of(name) for name in targets if self._has(name)}
        if self._has(source):
            path_map: dict[Any, str] = targets
            self.graph.add_conditional_edges(
                self.name_of(source), _Decision(decide, self.setup, targets), path_map
            )

    def edge(self, source: str, target: str) -> None:
        if self._has(source):
            self.graph.add_edge(self.name_of(source), self.name_of(target))

    def compile(self, name: str | None = None) -> Graph:
        if self._nested:
            return DurableGraph.of(self.graph.compile(name=name))
        if self._end != END:
            self._add_formatter()
        options = self.setup.options
        compiled = self.graph.compile(
            checkpointer=options.get("checkpointer"),
            store=options.get("store"),
            name=options.get("name") or self.setup.pattern,
        )
        return DurableGraph.of(compiled)

    def _add_formatter(self) -> None:
        fields = get_type_hints(State, include_extras=True) | {self.setup.report_key: Report | None}
        node = Node(format_answer, self.setup)
        self.graph.add_node(self._end, node, input_schema=_schema("Answered", fields))
        self.route(self._end, after_formatter, {self._end: self._end, END: END})

    def _has(self, name: str) -> bool:
        setup = self.setup
        optional = {
            "approval": setup.needs_approval,
            "reflect": setup.acting.reflect_every,
            "fallback": setup.fallback,
        }
        return bool(optional.get(name, True))


def _schema(name: str, fields: dict[str, Any]) -> Any:
    return TypedDict(name, fields)  # type: ignore[operator]

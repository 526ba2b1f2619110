"""A `StateGraph` that is being wired from Forethought's nodes."""

from __future__ import annotations

import copy
from collections.abc import Callable, Collection
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.prebuilt import ToolCallTransformer

from forethought.engine.formatter import format_answer
from forethought.engine.node import Logic, Node
from forethought.engine.options import check_names
from forethought.engine.routes import after_formatter
from forethought.engine.setup import Setup
from forethought.engine.stock_middleware import Caller, check_fit
from forethought.graphs.hook_wiring import wire_turn_end, wire_turn_start
from forethought.graphs.schemas import Schemas
from forethought.graphs.subagent_stream import SubagentTransformer
from forethought.nodes.hooks import begin_turn
from forethought.runtime.durable_graph import DurableGraph, missing_node
from forethought.runtime.streams import AGENT_NAME, ORIGIN
from forethought.runtime.studio_graph import StudioGraph, is_for_studio
from forethought.state import PRIVATE_KEYS, Input, PlanInput, RunState

Graph = CompiledStateGraph[Any, Any, Any, Any]
Route = Callable[[RunState, Setup], str]


class _Decision(Runnable[Any, str]):
    """A route. LangGraph would trace a bare function, and under `ainvoke` hand it to a thread."""

    def __init__(
        self, decide: Route, setup: Setup, targets: Collection[str], *, nested: bool
    ) -> None:
        self.name, self._decide, self._setup = decide.__name__, decide, setup
        self._targets, self._nested = targets, nested

    def invoke(self, input: Any, config: object = None, **_: Any) -> str:
        state = input if self._nested else self._setup.app.without_its_keys(input)
        if (target := self._decide(state, self._setup)) not in self._targets:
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
        self._edges: list[Callable[[], object]] = []
        self._callers: set[Caller] = {"other role"}
        self.ways_in: dict[str, str] = {}
        """By node, the one before it to which its edges lead instead, such as its first hook."""
        self.graph: StateGraph[Any, Any, Any, Any] = StateGraph(state)
        if not nested:
            self._schemas = Schemas(
                setup, state, PlanInput if setup.planning and takes_plan else Input
            )
            self.graph = self._schemas.graph()

    def section(self, name: str, setup: Setup) -> Blueprint:
        """For another pattern's nodes in this same graph, named `<name>_<node>`.

        As a subgraph, its tokens and events would reach only callers that ask for subgraphs.
        """
        section = copy.copy(self)
        section.setup, section._prefix = setup, f"{self._prefix}{name}_"
        return section

    def name_of(self, node: str) -> str:
        return node if node in (START, END) else self._prefix + node

    def node(
        self,
        name: str,
        logic: Logic,
        *,
        entry: bool = False,
        subgraph: Runnable[Any, Any] | None = None,
        **options: Any,
    ) -> None:
        """Add a node. The `entry` node begins the turn; a `subgraph` is drawn inside the node."""
        entry = entry and not self._prefix
        has_hooks = self.setup.app.has_nodes and not self._nested and logic is not begin_turn
        if subgraph or name == "tools":
            self._callers.add("nested agent" if subgraph else "agent")
        if self.setup.acting.is_nested:  # a graph's own metadata would give way to its caller's
            options["metadata"] = {AGENT_NAME: self.setup.acting.role, ORIGIN: {"step": None}}
        if self._has(name):
            place = {"entry": entry and not has_hooks, "closing": name == "solver"}
            node = Node(logic, self.setup, subgraph=subgraph, nested=self._nested, **place)
            self.graph.add_node(self.name_of(name), node, **options)
            if entry and has_hooks:
                wire_turn_start(self, name)
            elif entry:
                self.edge(START, name)

    def route(
        self,
        source: str,
        decide: Route,
        targets: list[str] | dict[str, str],
        direct: Collection[str] = (),
    ) -> None:
        """Add a conditional edge. A dictionary gives the node for each of `decide`'s answers.

        The answers in `direct` lead to their nodes themselves, past any way in.
        """
        if not isinstance(targets, dict):
            targets = {name: self.name_of(name) for name in targets if self._has(name)}

        def add() -> None:
            path_map: dict[Any, str] = {
                answer: node if answer in direct else self.ways_in.get(node, node)
                for answer, node in targets.items()
            }
            decision = _Decision(decide, self.setup, targets, nested=self._nested)
            self.graph.add_conditional_edges(self.name_of(source), decision, path_map)

        if self._has(source):
            self._edges.append(add)

    def edge(self, source: str, target: str) -> None:
        start, end = self.name_of(source), self.name_of(target)
        if self._has(source):
            self._edges.append(lambda: self.graph.add_edge(start, self.ways_in.get(end, end)))

    def compile(self, name: str | None = None) -> Graph:
        if not self._nested:
            self._add_ending()
        for add in self._edges:
            add()
        if self._nested:
            return self._finished(self.graph.compile(name=name))
        check_fit(self.setup.app.middleware, self._callers, self.setup.pattern)
        options = self.setup.options
        transformers: list[Any] = [ToolCallTransformer, SubagentTransformer]
        transformers += [each for m in self.setup.app.middleware for each in m.transformers]
        transformers += options.get("transformers") or ()
        compiled = self.graph.compile(
            checkpointer=options.get("checkpointer"),
            store=options.get("store"),
            cache=options.get("cache"),
            debug=options.get("debug", False),
            name=options.get("name") or self.setup.pattern,
            interrupt_before=self._breakpoints(options.get("interrupt_before")),
            interrupt_after=self._breakpoints(options.get("interrupt_after")),
            transformers=list({id(each): each for each in transformers}.values()),
        )
        if options.get("name"):
            compiled = compiled.with_config(metadata={AGENT_NAME: options["name"]})
        return self._finished(compiled)

    def _finished(self, compiled: Graph) -> Graph:
        if not is_for_studio():
            return DurableGraph.of(compiled)
        app = self.setup.app
        public = set() if self._nested else {*app.fields_of("input"), *app.fields_of("output")}
        return StudioGraph.hiding(compiled, {*PRIVATE_KEYS, *app.fields} - public)

    def _add_ending(self) -> None:
        """What follows the turn's end: the formatter, and then the `after_agent` hooks."""
        last = wire_turn_end(self, self._schemas.after_the_turn())
        self.ways_in[END] = last
        if self.setup.answer_format:
            self.ways_in[END] = "formatter"
            self.node("formatter", format_answer, input_schema=self._schemas.after_the_turn())
            self.route("formatter", after_formatter, {"formatter": "formatter", END: last}, [END])

    def _breakpoints(self, given: Any) -> Any:
        """The names of nodes, of which `create_agent` calls the agent's "model"."""
        if given is None or given == "*":
            return given
        nodes = self.graph.nodes
        names = ["agent" if name == "model" and "agent" in nodes else name for name in given]
        check_names("node to interrupt at", names, nodes)
        return names

    def _has(self, name: str) -> bool:
        setup = self.setup
        optional = {
            "approval": setup.needs_approval or setup.reviews_calls or setup.takes_settings,
            "reflect": setup.acting.reflect_every,
            "fallback": setup.fallback,
        }
        return bool(optional.get(name, True))

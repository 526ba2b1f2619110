"""Wire a middleware's hooks as nodes, named as `create_agent` names them."""

from collections.abc import Callable, Collection, Mapping
from functools import partial
from typing import Any, Protocol

from langgraph.graph import END, StateGraph

from forethought.engine.app import Hook, jumps_of
from forethought.engine.middleware.hooks import jumps_open_to
from forethought.engine.node import Logic
from forethought.engine.setup import Setup
from forethought.errors import ConfigurationError
from forethought.nodes import hooks
from forethought.state import RunState


class Wiring(Protocol):
    """The part of `Blueprint` that is used here."""

    setup: Setup
    graph: StateGraph[Any, Any, Any, Any]
    ways_in: dict[str, str]

    def name_of(self, node: str) -> str: ...
    def node(self, name: str, logic: Logic, *, entry: bool = False, **options: Any) -> None: ...
    def edge(self, source: str, target: str) -> None: ...
    def route(
        self,
        source: str,
        decide: Callable[[RunState, Setup], str],
        targets: dict[str, str],
        direct: Collection[str] = (),
    ) -> None: ...


def wire_turn_start(graph: Wiring, first: str) -> None:
    """Begin the turn, and run its first hooks before `first`: they may redact the request."""
    if first == "agent":
        jumps = {"model": first, "tools": "tools", "end": END}
        start = _chain(graph, "before_agent", lambda _: hooks.before_model, first, jumps)
    else:

        def priming(is_last: bool) -> hooks.Settle:
            return partial(hooks.before_work, primes=is_last)

        then = _chain(graph, "before_model", priming, first, {"model": first, "end": END})
        start = _chain(
            graph, "before_agent", lambda _: hooks.before_work, then, {"model": then, "end": END}
        )
    graph.node("begin", hooks.begin_turn, entry=True)
    graph.edge("begin", start)


def wire_agent_hooks(graph: Wiring) -> str | None:
    """Put hooks before and after the node `agent`, and give the first of those after it."""
    jumps = {"model": "agent", "tools": "tools", "end": END}
    first = _chain(
        graph, "before_model", lambda _: hooks.before_model, "agent", jumps, direct=[hooks.ONWARD]
    )
    graph.ways_in[graph.name_of("agent")] = graph.name_of(first)

    def settling(is_last: bool) -> hooks.Settle:
        return partial(hooks.after_model, is_last=is_last)

    return _chain(graph, "after_model", settling, "", jumps) or None


def wire_turn_end(graph: Wiring, schema: Any) -> str:
    """Add the `after_agent` hooks, and give the first of them, or else `END`."""
    nodes = graph.graph.nodes
    jumps = {"end": END}
    if "tools" in nodes:
        jumps |= {"model": "agent", "tools": "tools"}
    elif "solver" in nodes:
        jumps |= {"model": "solver"}
    for each in graph.setup.app.hooks["after_agent"]:
        if missing := set(jumps_of(each, "after_agent")) - jumps.keys():
            raise ConfigurationError(
                f"{each.name}.after_agent can jump to {missing.pop()!r}, for which "
                f"{graph.setup.pattern} has no one node. Use another pattern, or another hook."
            )
    direct = [hooks.ONWARD, "end"]
    return _chain(
        graph, "after_agent", lambda _: hooks.after_work, END, jumps, direct, input_schema=schema
    )


def _chain(
    graph: Wiring,
    hook: Hook,
    settle: Callable[[bool], hooks.Settle],
    following: str,
    jumps: Mapping[str, str],
    direct: Collection[str] = (),
    **options: Any,
) -> str:
    """Add a node for each middleware that has `hook`, and give the first, or else `following`."""
    app = graph.setup.app
    for number, each in enumerate(reversed(app.hooks[hook])):
        name, logic = f"{each.name}.{hook}", hooks.hook_node(each, hook, settle(number == 0))
        graph.node(name, logic, trace_policy=each.trace_policy, **options)
        open_to = jumps_open_to(app, each, hook)
        targets = {jump: node for jump, node in jumps.items() if jump in open_to}
        if hook == "after_model" and open_to:  # it may find nothing left to do
            targets = dict(jumps)
        targets |= {hooks.ONWARD: following} if following else {}
        graph.route(
            name, hooks.to_next, {key: graph.name_of(node) for key, node in targets.items()}, direct
        )
        following = name
    return following

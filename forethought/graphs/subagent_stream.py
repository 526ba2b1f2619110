"""The `subagents` projection of `stream_events(version="v3")`.

The overridden `_` methods are private to LangGraph; tests/engine/test_front_ends.py pins them.
"""

from collections.abc import Mapping
from typing import Any, cast

from langgraph.stream import ProtocolEvent, SubgraphTransformer

from forethought.runtime.streams import AGENT_NAME, ORIGIN

Namespace = tuple[str, ...]


class SubagentTransformer(SubgraphTransformer):
    """Gives a handle for each named agent that works for this graph, at whatever depth it runs.

    Beside what a subgraph's handle has, it has the agent's `name`, the plan's `step` that it does,
    and the tool call that is its `cause`. The last two may be None.
    """

    def init(self) -> dict[str, Any]:
        return {"subagents": self._log}

    def process(self, event: ProtocolEvent) -> bool:
        return super().process(self._in_its_step(event))

    async def aprocess(self, event: ProtocolEvent) -> bool:
        return await super().aprocess(self._in_its_step(event))

    def _in_its_step(self, event: ProtocolEvent) -> ProtocolEvent:
        """A step agent's call is streamed as the graph's own. Its handle gets it as well."""
        params = event["params"]
        if event["method"] != "tools" or tuple(params["namespace"]) != self.scope:
            return event
        step = params["data"]["tool_call_id"].rpartition("/")[0]
        for path in self._open:
            if vars(self._handles[path])["step"] == step:
                moved = {**params, "namespace": list(path), "data": dict(params["data"])}
                return cast(ProtocolEvent, {**event, "params": moved})
        return event

    def _should_track(self, ns: Namespace) -> bool:
        is_inside = len(ns) > len(self.scope) and ns[: len(self.scope)] == self.scope
        return is_inside and self._handle_above(ns) is None

    def _handle_task_start(self, ns: Namespace, data: dict[str, Any]) -> None:
        metadata = data.get("metadata") or {}
        origin = metadata.get(ORIGIN)
        if origin == {} or not metadata.get(AGENT_NAME) or not self._should_track(ns):
            return
        super()._handle_task_start(ns, data)
        origin, given, cause = origin or {}, data.get("input"), self._pending_cause
        if "tool_call_id" in origin and not cause:
            cause = {"type": "toolCall", "tool_call_id": origin["tool_call_id"]}
        step = origin.get("step")
        if "step" in origin and not step and isinstance(given, Mapping):
            step = given.get("job", {}).get("id")
        vars(self._handles[ns]).update(name=metadata[AGENT_NAME], step=step, cause=cause)
        self._open[ns] = ""

    def _pop_terminal_transitions(self, ns: Namespace, data: dict[str, Any]) -> list[Any]:
        """An agent has ended once any task around it has: that may be several graphs further up."""
        ended = []
        for path in list(self._open):
            if any(segment.endswith(f":{data.get('id')}") for segment in path):
                self._open[path] = data["id"]
                ended += super()._pop_terminal_transitions(path[:-1], data)
        return ended

    def _handle_for_event(self, event: ProtocolEvent) -> Any:
        handle = self._handle_above(tuple(event["params"]["namespace"]))
        return handle if handle and handle.path in self._open else None

    def _handle_above(self, ns: Namespace) -> Any:
        paths = (ns[:depth] for depth in range(len(self.scope) + 1, len(ns) + 1))
        return next((self._handles[path] for path in paths if path in self._handles), None)

"""A graph as LangGraph's development server shows it to Studio: with its plan, less its notes."""

from __future__ import annotations

import os
from collections.abc import AsyncIterator, Collection, Mapping, Sequence
from contextlib import aclosing
from typing import Any

from langchain_core.runnables import RunnableConfig
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import StateUpdate

from forethought.runtime.durable_graph import DurableGraph
from forethought.state import PRIVATE_KEYS

DEV_SERVER = {"LANGSMITH_LANGGRAPH_API_VARIANT": "local_dev"}
"""What `langgraph dev` has in its environment while it builds the graphs."""


def is_for_studio() -> bool:
    return all(os.environ.get(name) == value for name, value in DEV_SERVER.items())


class StudioGraph(DurableGraph):
    """Private keys are stored as ever, but are in no state, schema or update that is shown."""

    @classmethod
    def hiding(
        cls, graph: CompiledStateGraph[Any, Any, Any, Any], private: Collection[str]
    ) -> DurableGraph:
        graph.stream_channels = [key for key in graph.stream_channels_list if key not in private]
        return cls.of(graph)

    def astream(self, input: Any, *arguments: Any, **options: Any) -> Any:
        """The server cuts updates down to the output's keys, which leaves a planner's empty."""
        outputs, modes = options.get("output_keys"), options.get("stream_mode")
        if not (outputs and isinstance(modes, list) and "debug" in modes):
            return super().astream(input, *arguments, **options)
        options["output_keys"] = self.stream_channels_list
        return self._tidied(super().astream(input, *arguments, **options), outputs)

    async def _tidied(self, parts: Any, outputs: Collection[str]) -> AsyncIterator[Any]:
        shown = set(self.stream_channels_list)
        private, inner = self._private(), shown.difference(outputs)
        private |= PRIVATE_KEYS - shown  # those of nested graphs
        async with aclosing(parts):
            async for *place, mode, data in parts:
                match mode, data:
                    case "values", _:
                        data = _without(private if any(place) else inner, data)
                    case "updates", _:
                        data = {node: _without(private, each) for node, each in data.items()}
                    case "tasks", {"input": given}:
                        data = {**data, "input": _without(private, given)}
                    case "debug", {"payload": {"input": given} as task}:
                        data = {**data, "payload": {**task, "input": _without(private, given)}}
                yield *place, mode, data

    async def abulk_update_state(
        self, config: RunnableConfig, supersteps: Sequence[Sequence[StateUpdate]]
    ) -> RunnableConfig:
        """An edit in place of a node's update keeps the private keys that the node wrote."""
        if config["configurable"].get("checkpoint_id") and supersteps:
            private = self._private()
            state = await self.copy({"stream_channels": list(private)}).aget_state(config)
            written = {task.name: task.result or {} for task in state.tasks}

            def completed(edit: StateUpdate) -> StateUpdate:
                if not isinstance(edit.values, Mapping):
                    return edit
                own = written.get(edit.as_node or "", {})
                unseen = {key: value for key, value in own.items() if key in private}
                return edit._replace(values={**unseen, **edit.values})

            supersteps = [list(map(completed, supersteps[0])), *supersteps[1:]]
        return await super().abulk_update_state(config, supersteps)

    def _private(self) -> set[str]:
        return self.builder.channels.keys() - set(self.stream_channels_list)


def _without(keys: Collection[str], values: Any) -> Any:
    if not isinstance(values, dict):
        return values
    return {key: value for key, value in values.items() if key not in keys}

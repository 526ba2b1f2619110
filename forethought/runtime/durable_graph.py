"""A compiled graph that neither runs ahead of its checkpoints nor resumes what it cannot finish.

The overridden `_` methods are private to LangGraph; tests/runtime/test_checkpoints.py pins them.
"""

from __future__ import annotations

import copy
import warnings
from collections.abc import Mapping
from typing import Any, cast

from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver, Checkpoint
from langgraph.graph.state import CompiledStateGraph
from langgraph.types import Command

from forethought.errors import ConfigurationError
from forethought.runtime.checkpoints import WatchedSaver
from forethought.runtime.pauses import is_resuming
from forethought.runtime.updates import filling, filling_parents_stream
from forethought.state import Report

_DUE, _SENDS = "branch:to:", "__pregel_tasks"
_REPORT = Report | None
_ADDED_BY = {
    "approval": "approve_tools or approve_plan",
    "reflect": "reflect_every",
    "fallback": "fallback",
    "formatter": "response_format",
    "model": "middleware",
}


class DurableGraph(CompiledStateGraph[Any, Any, Any, Any]):
    _resumes = False

    @classmethod
    def of(cls, graph: CompiledStateGraph[Any, Any, Any, Any]) -> DurableGraph:
        """`graph` itself, as this class: `StateGraph.compile` cannot be given one."""
        graph.__class__ = cls
        return cast(DurableGraph, graph)

    def stream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        config, options = filling_parents_stream(config), self._sparing(input, options)
        return CompiledStateGraph.stream(self._for(input), input, config, **options)

    def astream(self, input: Any, config: RunnableConfig | None = None, **options: Any) -> Any:
        config, options = filling_parents_stream(config), self._sparing(input, options)
        parts: Any = CompiledStateGraph.astream(self._for(input), input, config, **options)
        modes = options.get("stream_mode")
        is_cut_down = options.get("output_keys") and isinstance(modes, list) and "updates" in modes
        return filling(parts) if is_cut_down else parts

    def _sparing(self, given: Any, options: dict[str, Any]) -> dict[str, Any]:
        """Leave the report out of the output where it would replace a parent's own value."""
        for key, hint in self.builder.output_schema.__annotations__.items():
            if hint != _REPORT:
                continue
            theirs = given.get(key) if isinstance(given, Mapping) else getattr(given, key, None)
            if (
                theirs is not None
                and theirs != {}
                and not (isinstance(theirs, dict) and "stop_reason" in theirs)
            ):
                warnings.warn(
                    f"The state's {key!r} is no report of ours, so it is left as it is. "
                    f"To get the report, build {self.name} with report_key='another_name'.",
                    stacklevel=2,
                )
                keys = options.get("output_keys") or self.output_channels
                return {**options, "output_keys": [name for name in keys if name != key]}
        return options

    def _for(self, given: Any) -> DurableGraph:
        """The graph for one run. A new message may drop an unfinished turn, and is not checked."""
        if not (given is None or (isinstance(given, Command) and not given.goto) or is_resuming()):
            return self
        resumed = copy.copy(self)
        resumed._resumes = True
        return resumed

    def _migrate_checkpoint(self, checkpoint: Checkpoint) -> None:
        super()._migrate_checkpoint(checkpoint)
        values = checkpoint["channel_values"] if self._resumes else {}
        due = [name.removeprefix(_DUE) for name in values if name.startswith(_DUE)]
        for name in (*due, *(send.node for send in values.get(_SENDS) or ())):
            if name not in self.nodes:
                raise missing_node(name)

    def _resolve_checkpointer(self, config: RunnableConfig) -> BaseCheckpointSaver[Any] | None:
        saver = super()._resolve_checkpointer(config)
        is_bare = isinstance(saver, BaseCheckpointSaver) and not isinstance(saver, WatchedSaver)
        return WatchedSaver(saver) if saver and is_bare else saver

    def _defaults(self, config: RunnableConfig, **options: Any) -> Any:
        """In the background, a failed write would be noticed only after later calls had run."""
        *others, saver, store, cache, durability = super()._defaults(config, **options)
        waits = saver and durability == "async"
        return *others, saver, store, cache, "sync" if waits else durability


def missing_node(name: str) -> ConfigurationError:
    option = _ADDED_BY.get(name.rpartition("_")[2])
    return ConfigurationError(
        f"This thread is to go on at the node {name!r}, which this graph lacks. Build the graph "
        f"as it was when the turn began, with the same {option or 'pattern and options'}, or send "
        "a new message, which drops the unfinished turn."
    )

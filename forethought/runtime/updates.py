"""Keep `stream_mode="updates"` a stream of dictionaries.

A server and a parent graph cut each update down to the output's keys. Where none is left, as of a
planner's, LangGraph gives None. The key of the parent's stream is private to LangGraph;
tests/engine/test_front_ends.py pins it.
"""

from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.pregel.protocol import StreamProtocol

_PARENTS_STREAM = "__pregel_stream"


def filling_parents_stream(config: RunnableConfig | None) -> RunnableConfig | None:
    """`config`, with any stream of a parent graph's behind a filter."""
    own = (config or {}).get("configurable") or {}
    around = (var_child_runnable_config.get() or {}).get("configurable") or {}
    stream = own.get(_PARENTS_STREAM) if own else around.get(_PARENTS_STREAM)
    if stream is None or "updates" not in stream.modes:
        return config
    filtered = StreamProtocol(lambda part: stream(_filled(part)), stream.modes)
    return {**(config or {}), "configurable": {**own, _PARENTS_STREAM: filtered}}


async def filling(parts: AsyncGenerator[Any, None]) -> AsyncIterator[Any]:
    """The parts of a stream that has several modes."""
    async with aclosing(parts):
        async for part in parts:
            yield _filled(part)


def _filled(part: Any) -> Any:
    mode, data = (part["type"], part["data"]) if isinstance(part, dict) else part[-2:]
    if mode == "updates":
        data.update({node: {} for node, update in data.items() if update is None})
    return part

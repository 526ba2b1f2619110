"""Keep one answer from answering two pauses.

LangGraph stores a bare `Command(resume=value)` on the top graph's checkpoint, and uses it up only
in memory. While a nested graph keeps that checkpoint current, each later `invoke(None)` would hand
the same "approve" to the next pause. The private keys of LangGraph's config are read here, but for
the parent's stream, which `updates.py` reads.
"""

from __future__ import annotations

from collections.abc import Callable, Collection, Iterator, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any

from langchain_core.runnables import RunnableConfig
from langchain_core.runnables.config import var_child_runnable_config
from langgraph.config import get_config

from forethought.runtime.checkpoints import WatchedSaver
from forethought.runtime.modes import Mode

_CHECKPOINTER, _SCRATCHPAD = "__pregel_checkpointer", "__pregel_scratchpad"
_DURABILITY, _RESUMING, _TASK = "__pregel_durability", "__pregel_resuming", "__pregel_task_id"
_READ, _SEND = "__pregel_read", "__pregel_send"
_RESUME, _NO_TASK = "__resume__", "00000000-0000-0000-0000-000000000000"


def has_checkpointer() -> bool:
    return bool(get_config()["configurable"].get(_CHECKPOINTER))


def stores_in_background() -> bool:
    """Whether checkpoints are written on LangGraph's default `durability`."""
    return has_checkpointer() and get_config()["configurable"].get(_DURABILITY) in (None, "async")


def is_resuming() -> bool:
    """Whether this code runs in a node that a run is being resumed at."""
    config = var_child_runnable_config.get() or {}
    return bool(config.get("configurable", {}).get(_RESUMING))


def stored_value(key: str) -> Any:
    """A key of the graph's state, also in a task that `Send` gave another input."""
    return get_config()["configurable"][_READ](key, False)


@contextmanager
def redirected(
    keys: Collection[str], read: Callable[[str], Any], write: Callable[[dict[str, Any]], None]
) -> Iterator[None]:
    """For the block, direct reads and writes of `keys`, as deepagents makes, go to these two."""
    if not keys:
        yield
        return
    config = get_config()
    inner = config["configurable"]

    def reading(select: Any, *rest: Any, **options: Any) -> Any:
        is_ours = isinstance(select, str) and select in keys
        return read(select) if is_ours else inner[_READ](select, *rest, **options)

    def sending(writes: Sequence[tuple[str, Any]]) -> None:
        for key, value in writes:
            write({key: value}) if key in keys else inner[_SEND]([(key, value)])

    configurable = {**inner, _READ: reading, _SEND: sending}
    token = var_child_runnable_config.set({**config, "configurable": configurable})
    try:
        yield
    finally:
        var_child_runnable_config.reset(token)


def when_stored() -> Future[None] | None:
    """In a task that is about to return: the write of its result, if one is to be made."""
    configurable = get_config()["configurable"]
    saver = configurable.get(_CHECKPOINTER)
    if not isinstance(saver, WatchedSaver) or configurable.get(_DURABILITY) == "exit":
        return None
    return saver.when_stored(configurable[_TASK])


async def forget_answer(mode: Mode, *, inside: bool = False) -> None:
    """Erase the stored value once this task, or a graph `inside` it, has been given an answer."""
    configurable = get_config()["configurable"]
    saver, scratchpad = configurable.get(_CHECKPOINTER), configurable.get(_SCRATCHPAD)
    if (
        not (saver and scratchpad and (inside or scratchpad.resume))
        or scratchpad.get_null_resume(False) is None
    ):
        return
    top = {
        "thread_id": configurable["thread_id"],
        "checkpoint_ns": "",
        "checkpoint_id": configurable["checkpoint_map"][""],
    }
    arguments = RunnableConfig(configurable=top), [(_RESUME, None)], _NO_TASK
    await mode.call(lambda: saver.put_writes(*arguments), lambda: saver.aput_writes(*arguments))

"""Keep one answer from answering two pauses.

LangGraph stores a bare `Command(resume=value)` on the top graph's checkpoint, and uses it up only
in memory. While a nested graph keeps that checkpoint current, each later `invoke(None)` would hand
the same "approve" to the next pause. All of LangGraph's private names that we use are here.
"""

from __future__ import annotations

from langchain_core.runnables import RunnableConfig
from langgraph.config import get_config

from forethought.runtime.modes import Mode

_CHECKPOINTER, _SCRATCHPAD = "__pregel_checkpointer", "__pregel_scratchpad"
_DURABILITY = "__pregel_durability"
_RESUME, _NO_TASK = "__resume__", "00000000-0000-0000-0000-000000000000"


def has_checkpointer() -> bool:
    return bool(get_config()["configurable"].get(_CHECKPOINTER))


def stores_in_background() -> bool:
    """Whether checkpoints are written on LangGraph's default `durability`."""
    return has_checkpointer() and get_config()["configurable"].get(_DURABILITY) in (None, "async")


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

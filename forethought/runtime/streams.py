"""The callback handlers behind `stream_mode="messages"` and `"tools"`.

Left to themselves they would show a reply before it is read, and a call in the nested graph that
happens to run it. So they are kept from those runs, and told of them afterwards. Their classes are
private to LangGraph; tests/engine/test_front_ends.py pins them.
"""

from typing import Any

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.runnables import RunnableConfig
from langgraph.pregel._messages import StreamMessagesHandler as MessagesHandler
from langgraph.pregel._messages import StreamMessagesHandlerV2 as EventsHandler
from langgraph.pregel._tools import StreamToolCallHandler as ToolsHandler

__all__ = ["EventsHandler", "MessagesHandler", "ToolsHandler"]

ORIGIN = "forethought_origin"
"""In a nested graph's metadata: the `step` or `tool_call_id` that it works for.

It is empty for a graph that only schedules its caller's work.
"""
AGENT_NAME = "lc_agent_name"
"""The metadata by which LangChain's traces and streams tell agents apart."""


def handlers_in(config: RunnableConfig, kind: type) -> list[Any]:
    handlers = getattr(config.get("callbacks"), "handlers", ())
    return [handler for handler in handlers if isinstance(handler, kind)]


def without_handlers(config: RunnableConfig, kind: type, *, inside_too: bool) -> RunnableConfig:
    """A config for a run that those handlers do not see. They may still see the runs inside it."""
    manager = config["callbacks"]
    assert isinstance(manager, BaseCallbackManager)
    manager = manager.copy()
    manager.handlers = [each for each in manager.handlers if not isinstance(each, kind)]
    if inside_too:
        inherited = manager.inheritable_handlers
        manager.inheritable_handlers = [each for each in inherited if not isinstance(each, kind)]
    return {**config, "callbacks": manager}


def tags_in(config: RunnableConfig) -> list[str]:
    return [*config.get("tags", ()), *getattr(config.get("callbacks"), "inheritable_tags", ())]

"""Stock middleware that has a meaning in only some of a graph's calls.

It is known by its class's name, as its package need not be installed.
"""

from collections.abc import Collection, Iterable
from typing import Any, Literal

from forethought.errors import ConfigurationError

Caller = Literal["agent", "nested agent", "other role"]

_FOR_AN_AGENTS_CALLS = ("ContextEditingMiddleware", "ProviderToolSearchMiddleware")
# It keeps a position in the thread's messages, and would cut any other list there too.
_FOR_THE_THREADS_AGENT = ("_DeepAgentsSummarizationMiddleware",)
_FOR_MODEL_CALLS = ("SummarizationMiddleware", "ModelCallLimitMiddleware")


def is_a(middleware: Any, *names: str) -> bool:
    return any(kind.__name__ in names for kind in type(middleware).__mro__)


def suits(middleware: Any, caller: Caller) -> bool:
    """Whether its `wrap_model_call` has a meaning in the calls of `caller`."""
    if is_a(middleware, *_FOR_THE_THREADS_AGENT):
        return caller == "agent"
    needs_native_calls = is_a(middleware, "ToolSearchMiddleware") and middleware.loading != "bind"
    return caller != "other role" or not (
        needs_native_calls or is_a(middleware, *_FOR_AN_AGENTS_CALLS)
    )


def may_read_results(middleware: Any) -> bool:
    """Whether its `before_model` may be about results. Others would only spend, or stop, early."""
    return not is_a(middleware, *_FOR_MODEL_CALLS)


def wraps_in_a_plan(middleware: Any, tool: str | None) -> bool:
    """deepagents' files put a notice in a long result's place, which a step would take for data."""
    if is_a(middleware, "FilesystemMiddleware"):
        return any(own.name == tool for own in middleware.tools)
    return True


def check_fit(middleware: Iterable[Any], callers: Collection[Caller], pattern: str) -> None:
    for each in middleware:
        if not any(suits(each, caller) for caller in callers):
            raise ConfigurationError(
                f"{each.name} works on an agent's messages and native tool calls, so it would do "
                f"nothing in {pattern}. Remove it, or use create_react. Here, Limits bounds the "
                "results that a model is shown, max_tools the tools, and LangChain's own "
                "SummarizationMiddleware the conversation."
            )

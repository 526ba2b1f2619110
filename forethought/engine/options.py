"""The options that every pattern takes, and the checks that name a wrong one."""

from __future__ import annotations

import difflib
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from typing import Any, Literal

from langchain_core.embeddings import Embeddings
from langchain_core.messages import SystemMessage
from langgraph.cache.base import BaseCache
from langgraph.runtime import Runtime
from langgraph.store.base import BaseStore
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from forethought.engine.clock import Now
from forethought.engine.prompts import BY_ROLE
from forethought.errors import ConfigurationError
from forethought.library.plan_library import PlanLibrary
from forethought.limits import Limits, Price
from forethought.models.catalog import ModelLike
from forethought.tools.factories import require_counts
from forethought.tools.toolbox import ToolLike

ROLES = tuple(BY_ROLE)
ReplanMode = Literal["on_failure", "each_step"]
Fallback = Literal["react"] | None
ProfileName = Literal["default", "small"]
Examples = Sequence[Mapping[str, Any]]


class Options(TypedDict, total=False):
    """The keyword arguments that every `create_<pattern>` takes."""

    models: Mapping[str, ModelLike] | None
    """A model by role, such as `{"planner": large}`. A pattern ignores the roles that it lacks."""
    system_prompt: str | SystemMessage | Callable[[Runtime[Any]], Any] | None
    """Instructions for all roles: text, a `SystemMessage`, or a function of the runtime."""
    prompts: Mapping[str, str] | None
    """By role, its instructions replaced. Format rules, tools and evidence are still added."""
    examples: Mapping[str, Examples] | Examples | None
    """By role, `[{"input": ..., "output": ...}]` in place of the built-in example.

    A bare list is for the pattern's first role.
    """
    profile: ProfileName | Mapping[str, ProfileName] | None
    """How models are asked, or how each role's is. Only `local` is `"small"` by default."""
    now: Now
    """The time that models and programs are told: a `datetime`, or a function that gives one.

    By default it is the clock's, as a turn begins. With `False`, models are told none.
    """
    protocol: Literal["native", "text"] | None
    """How an agent asks for tools. By default native, and text for a model known to lack it."""
    max_tools: int | None
    """Show the model only this many tools that best fit the request, and the names of the rest."""
    embeddings: Embeddings | None
    """Ranks the tools for `max_tools` by meaning. Without it they are ranked by their words."""
    early_start: bool
    """Whether `read_only` steps start while the planner still writes. They do by default."""
    plan_library: PlanLibrary | None
    """Plans for requests that recur. A pattern that does not plan ignores it."""
    guard_values: bool | None
    """Refuse a change whose id or address no person or tool has given. On under `"small"`."""
    limits: Limits | None
    prices: Mapping[str, Price] | None
    """By model name, for models whose price is unknown or is not yours."""
    approve_plan: bool
    """Pause before a plan or replan runs; with no plan, before each call that is not read-only."""
    approve_tools: Collection[str | ToolLike] | None
    """Pause for a person before each call of these tools."""
    response_format: Any
    """A Pydantic model, dataclass, TypedDict or JSON Schema for `structured_response`.

    It may be inside LangChain's `ToolStrategy` or `ProviderStrategy`.
    """
    middleware: Sequence[Any]
    """LangChain's `AgentMiddleware`, as for `create_agent`."""
    state_schema: type[Any] | None
    """A `TypedDict` of the app's own keys, which tools and middleware read and update."""
    report_key: str
    """The report's key in the output."""
    checkpointer: Checkpointer
    store: BaseStore | None
    context_schema: type[Any] | None
    name: str | None
    interrupt_before: Sequence[str] | None
    interrupt_after: Sequence[str] | None
    debug: bool
    cache: BaseCache[Any] | None
    transformers: Sequence[Any] | None


def check_count(name: str, value: object) -> None:
    require_counts(**{name: value})


def check_choice(name: str, value: object, choices: Sequence[str | None]) -> None:
    if value not in choices:
        listed = " or ".join(repr(choice) for choice in choices if choice is not None)
        raise ConfigurationError(f"{name} must be {listed}, not {value!r}.")


def typed(options: Mapping[str, Any], name: str, kind: Any) -> Any:
    value = options.get(name)
    if value is not None and not isinstance(value, kind):
        raise ConfigurationError(f"{name} must be a {kind.__name__}, not {value!r}.")
    return value


def by_role(options: Mapping[str, Any], name: str, kind: Any) -> dict[str, Any]:
    given = dict(typed(options, name, Mapping) or {})
    check_names(f"role in {name}", given, ROLES)
    for role, value in given.items():
        if not isinstance(value, kind):
            raise ConfigurationError(f"{name}[{role!r}] cannot be a {type(value).__name__}.")
    return given


def check_names(what: str, given: Iterable[Any], known: Collection[str]) -> None:
    for name in given:
        if not isinstance(name, str) or name not in known:
            close = difflib.get_close_matches(str(name), known, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else ""
            raise ConfigurationError(
                f"Unknown {what}: {name!r}. {hint} Known: {', '.join(known) or 'none'}.".replace(
                    "  ", " "
                )
            )

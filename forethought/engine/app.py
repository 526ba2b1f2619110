"""What an app adds to a graph: keys of the state, and LangChain's middleware.

`langchain` is imported only once a middleware is given.
"""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import (
    Annotated,
    Any,
    Literal,
    NotRequired,
    Required,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

from langgraph.channels import BaseChannel, BinaryOperatorAggregate, DeltaChannel
from langgraph.graph import StateGraph
from langgraph.graph.message import add_messages
from typing_extensions import TypedDict

from forethought.engine.stock_middleware import is_a
from forethought.errors import ConfigurationError
from forethought.state import Messages, RunState

Hook = Literal["before_agent", "before_model", "after_model", "after_agent"]
Wrapper = Literal["wrap_model_call", "wrap_tool_call"]
_HOOKS: tuple[Hook | Wrapper, ...] = (*get_args(Hook), *get_args(Wrapper))


@dataclass(frozen=True)
class App:
    """The options `state_schema` and `middleware`, read once."""

    middleware: Sequence[Any] = ()
    hooks: Mapping[str, Sequence[Any]] = field(default_factory=lambda: dict.fromkeys(_HOOKS, ()))
    """By hook, the middleware that has it, in the order of running."""
    fields: Mapping[str, Any] = field(default_factory=dict)
    """The app's keys, with their annotations."""
    channels: Mapping[str, BaseChannel[Any, Any, Any] | None] = field(default_factory=dict)
    """The same keys, each with its channel if that has a reducer."""
    messages: Any = Messages
    """The annotation of `messages`."""

    @classmethod
    def of(cls, state_schema: Any, middleware: Any) -> "App":
        if state_schema is None and not middleware:
            return cls()
        hooks = _by_hook(middleware or ())
        fields: dict[str, Any] = {}
        schemas = [*(each.state_schema for each in middleware or ()), state_schema]
        for schema in filter(None, schemas):
            if not isinstance(get_origin(schema) or schema, type):
                raise ConfigurationError(f"A state_schema must be a TypedDict, not {schema!r}.")
            fields |= get_type_hints(get_origin(schema) or schema, include_extras=True)
        fields.pop("jump_to", None)  # a hook's jump is taken from its update
        given = fields.pop("messages", None)
        is_usual = not _marks(given) or add_messages in _marks(given)
        found = StateGraph(schema_of("App", fields)).channels
        reduces = (BinaryOperatorAggregate, DeltaChannel)
        channels = {key: each if isinstance(each, reduces) else None for key, each in found.items()}
        return cls(
            tuple(middleware or ()), hooks, fields, channels, Messages if is_usual else given
        )

    @property
    def tools(self) -> list[Any]:
        return [tool for each in self.middleware for tool in getattr(each, "tools", ())]

    @property
    def has_nodes(self) -> bool:
        return any(self.hooks[hook] for hook in get_args(Hook))

    def fields_of(self, side: Literal["input", "output"]) -> dict[str, Any]:
        """The keys that the graph takes or gives: those not marked with `OmitFromSchema`."""

        def is_omitted(hint: Any) -> bool:
            return any(getattr(mark, side, None) is True for mark in _marks(hint))

        return {key: hint for key, hint in self.fields.items() if not is_omitted(hint)}

    def without_its_keys(self, state: Any) -> RunState:
        """An app may have a key such as `question`, which our nodes would take for their own."""
        own = {k: v for k, v in state.items() if k not in self.channels} if self.channels else state
        return cast(RunState, own)


def schema_of(name: str, fields: Mapping[str, Any]) -> Any:
    return TypedDict(name, dict(fields))  # type: ignore[operator]


def forms_of(middleware: Any, hook: str) -> tuple[Any, Any]:
    """The sync and the async method of a hook, each None if the middleware lacks it."""
    from langchain.agents.middleware import AgentMiddleware

    def own(name: str) -> Any:
        is_own = getattr(type(middleware), name) is not getattr(AgentMiddleware, name)
        return getattr(middleware, name) if is_own else None

    return own(hook), own(f"a{hook}")


def jumps_of(middleware: Any, hook: Hook) -> list[str]:
    """Where a hook has declared, with `hook_config`, that it can jump."""
    declared = (getattr(form, "__can_jump_to__", ()) for form in forms_of(middleware, hook))
    return list(dict.fromkeys(target for targets in declared for target in targets))


def _by_hook(middleware: Iterable[Any]) -> dict[str, list[Any]]:
    if not isinstance(middleware, Sequence):
        raise ConfigurationError(f"middleware must be a list, not {middleware!r}.")
    for each in middleware:
        if not is_a(each, "AgentMiddleware"):
            raise ConfigurationError(f"Each middleware must be an AgentMiddleware, not {each!r}.")
    for name, count in Counter(each.name for each in middleware).items():
        if count > 1:
            raise ConfigurationError(f"Two middleware are named {name}. Remove or rename one.")
    hooks: dict[str, list[Any]] = {}
    for hook in _HOOKS:
        having = [each for each in middleware if any(forms_of(each, hook))]
        hooks[hook] = having[::-1] if hook.startswith("after") else having
    return hooks


def _marks(hint: Any) -> list[Any]:
    """What `Annotated` adds to a type, also inside `NotRequired`."""
    if get_origin(hint) is Annotated:
        return [*get_args(hint)[1:], *_marks(get_args(hint)[0])]
    return _marks(get_args(hint)[0]) if get_origin(hint) in (Required, NotRequired) else []

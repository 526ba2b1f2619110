"""One chat model, spoken to in its provider's dialect."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

from langchain_core.exceptions import ContextOverflowError
from langchain_core.messages import BaseMessage
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig, run_in_executor
from langchain_core.tools import BaseTool

from forethought.models.dialects import Dialect, Invocation
from forethought.models.failures import rejected_parameter
from forethought.models.history import fit_history
from forethought.models.prices import reported_tokens
from forethought.models.tool_names import under_alias

_TOOL_SETS_KEPT = 64
_TOOL_LISTS = ("tools", "toolConfig")
_TOOL_OPTIONS = (*_TOOL_LISTS, "tool_choice", "tool_config", "parallel_tool_calls")
_TRUNCATED = (
    "the server left out messages to fit its context; raise OLLAMA_CONTEXT_LENGTH or num_ctx"
)


@dataclass(frozen=True)
class CallOptions:
    """What a call needs beside its messages. It passes through the user's retries and fallbacks."""

    tools: Sequence[BaseTool | dict[str, Any]]
    is_agent: bool
    """Only an agent is offered the tools that the user has bound to the model."""
    options: Mapping[str, Any]
    on_rejection: Callable[[Exception], None]
    """Called when the request is sent again without something that the endpoint does not take."""
    settings: Mapping[str, Any] = field(default_factory=dict)
    """For `bind_tools`; without tools, for the call."""


class Client(Runnable[list[BaseMessage], Any]):
    def __init__(self, chat: Any, options: Mapping[str, Any], dialect: Dialect) -> None:
        """`options` are those that the user has bound, tools included."""
        self.chat, self.options, self.dialect = dialect.adapt(chat), options, dialect
        self.bound_tools = dialect.bound_tools(options)
        self.rejected: frozenset[str] = frozenset()
        """The parameters, and the members of `Rejected`, that the endpoint does not take."""
        self._with_tools: dict[tuple[int, ...], tuple[Any, Any]] = {}

    def invoke(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        while True:
            call = self._call(input, kwargs["wanted"])
            with self._learning(call, kwargs["wanted"]):
                reply = call.chat.invoke(call.messages, config, **call.options)
                self._check_read_whole(call, reply)
                return reply

    async def ainvoke(
        self, input: list[BaseMessage], config: RunnableConfig | None = None, **kwargs: Any
    ) -> Any:
        while True:
            call = self._call(input, kwargs["wanted"])
            with self._learning(call, kwargs["wanted"]):
                reply = await call.chat.ainvoke(call.messages, config, **call.options)
                if self.dialect.dropped_messages:
                    await run_in_executor(None, self._check_read_whole, call, reply)
                return reply

    @contextmanager
    def _learning(self, call: Invocation, wanted: CallOptions) -> Iterator[None]:
        """Swallows an error that shows what to leave out, before a fallback could hide it."""
        try:
            yield
        except Exception as error:
            if not (self.dialect.is_known and (name := rejected_parameter(error, call.rejected))):
                raise
            self.rejected |= {name}
            wanted.on_rejection(error)

    def _call(self, messages: list[BaseMessage], wanted: CallOptions) -> Invocation:
        chat, options, rejected = self.chat, dict(self.options), self.rejected
        if wanted.tools:
            chat, ours = self._bound(wanted.tools, wanted.settings)
            theirs = options.keys() - {*_TOOL_LISTS, *wanted.settings}
            options = ours | {key: options[key] for key in theirs}
        else:
            options |= wanted.settings
            if not wanted.is_agent:
                options = {k: v for k, v in options.items() if k not in _TOOL_OPTIONS}
        history = fit_history(messages, self.dialect, rejected)
        return self.dialect.prepare(
            Invocation(chat, history, {**options, **wanted.options}, rejected)
        )

    def _bound(
        self, tools: Sequence[Any], settings: Mapping[str, Any]
    ) -> tuple[Any, dict[str, Any]]:
        """The model and options that offer `tools` and the user's. Ours win a clash of names."""
        key = tuple(map(id, tools))
        bound, _ = (None if settings else self._with_tools.get(key)) or (None, None)
        if bound is None:
            if len(self._with_tools) >= _TOOL_SETS_KEPT:  # shortlists make ever new ones
                self._with_tools.clear()
            is_known = self.dialect.is_known
            ours = [under_alias(t) if is_known and isinstance(t, BaseTool) else t for t in tools]
            names = set(map(_name_of, (*tools, *ours))) - {None}
            theirs = [tool for tool in self.bound_tools if _name_of(tool) not in names]
            try:
                bound = self.chat.bind_tools([*theirs, *ours], **settings)
            except (NotImplementedError, AttributeError) as error:
                raise NotImplementedError("this model does not support tools") from error
            if not settings:
                self._with_tools[key] = bound, tools  # held, so that no other tool gets their ids
        if isinstance(bound, RunnableBinding) and (self.dialect.is_known or _only_binds(bound)):
            return bound.bound, dict(bound.kwargs)
        return bound, {}

    def _check_read_whole(self, call: Invocation, reply: Any) -> None:
        dropped, tokens = self.dialect.dropped_messages, reported_tokens(reply)
        if dropped and tokens and dropped(call, tokens.read):
            raise ContextOverflowError(_TRUNCATED)


def _only_binds(binding: RunnableBinding[Any, Any]) -> bool:
    """Whether it adds nothing but keywords, so that its costly merging of configs can be spared."""
    is_stock = type(binding).__module__.startswith("langchain_core.")
    return is_stock and not (binding.config or binding.config_factories)


def _name_of(tool: Any) -> object:
    if not isinstance(tool, Mapping):
        return getattr(tool, "name", None)
    return (tool.get("function") or tool.get("toolSpec") or tool).get("name")

"""What differs between providers' LangChain clients: one `Dialect` for each, in its own module."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from pkgutil import resolve_name
from typing import Any

from langchain_core.messages import BaseMessage

from forethought.models.tool_names import alias


@dataclass(frozen=True)
class Invocation:
    """One invocation of a chat model."""

    chat: Any
    messages: list[BaseMessage]
    options: Mapping[str, Any]
    rejected: frozenset[str]
    """The parameters, and the members of `Rejected`, that the endpoint does not take."""

    def with_options(self, **options: Any) -> Invocation:
        return replace(self, options={**self.options, **options})


PICTURES = ("image/png", "image/jpeg", "image/gif", "image/webp")
PDF = "application/pdf"


@dataclass(frozen=True)
class Dialect:
    """The defaults are for a client that we do not know, which is called as it is."""

    authors: tuple[str, ...] = ()
    """The values of `model_provider` on the replies whose content blocks it can read."""
    adapt: Callable[[Any], Any] = lambda chat: chat
    """Gives the copy of a chat model that is called. The user's object is unchanged."""
    prepare: Callable[[Invocation], Invocation] = lambda call: call
    bound_tools: Callable[[Mapping[str, Any]], list[Any]] = lambda bound: bound.get("tools") or []
    """The tools among the options that `bind_tools` has left."""
    says_why_it_ends: bool = False
    """A stream that ends without a reason has been cut off."""
    max_tools: int | None = None
    media: tuple[str, ...] = ("",)
    """How the MIME types begin that it takes in a tool's result."""
    dropped_messages: Callable[[Invocation, int], bool] | None = None
    """Whether a server that read this many tokens left part of the call out. It may block."""

    @property
    def is_known(self) -> bool:
        """If so, its client does not retry, and its API restricts the names of tools."""
        return bool(self.authors)

    def tool_name(self, name: str) -> str:
        return alias(name) if self.is_known else name


# By name, so that only the client in use is imported.
_BY_CLASS = {
    ("langchain_openai", "BaseChatOpenAI"): "openai:OPENAI",
    ("langchain_anthropic", "ChatAnthropic"): "anthropic:ANTHROPIC",
    ("langchain_google_genai", "ChatGoogleGenerativeAI"): "gemini:GEMINI",
    ("langchain_aws", "ChatBedrockConverse"): "bedrock:CONVERSE",
    ("langchain_aws", "ChatBedrock"): "bedrock:INVOKE_MODEL",
    ("langchain_ollama", "ChatOllama"): "ollama:NATIVE",
}


def dialect_of(chat: object, named: str | None = None) -> Dialect:
    """`named` is a provider's own choice, as `module:NAME`."""
    classes = ((kind.__module__.partition(".")[0], kind.__name__) for kind in type(chat).__mro__)
    name = named or next(filter(None, map(_BY_CLASS.get, classes)), None)
    dialect: Dialect = resolve_name(f"{__name__}.{name}") if name else Dialect()
    return dialect

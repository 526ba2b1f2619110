"""From a model's name, or the user's own object, to a model that is ready to call."""

from __future__ import annotations

import threading
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, ensure_config
from pydantic import SecretStr

from forethought.errors import ConfigurationError, ModelAccessError
from forethought.limits import Price
from forethought.local import open_local
from forethought.models.backoff import Backoff, backoff_for
from forethought.models.client import Client
from forethought.models.prices import Pricing, find_pricing
from forethought.models.providers import (
    EXAMPLE,
    PROVIDERS,
    Package,
    Provider,
    provider_of,
    retirement,
)
from forethought.models.window import Window
from forethought.models.wrappers import Unwrapped, outermost

ModelLike = str | Runnable[Any, Any]

_RETRIES = 3
_CALL_SECONDS = 900.0
_CONFIGURATIONS_KEPT = 32
# What LangGraph and its servers add to `configurable`. It differs between runs of one model.
_RUNS_OWN = ("__", "checkpoint_", "langgraph_", "thread_id", "run_id")


@dataclass
class Model:
    name: str
    chat: Any
    """With `options`, what the user has chosen. Calls go to `runnable`."""
    given: Any
    """The user's own object, or the one that its name has made."""
    runnable: Runnable[Any, Any]
    clients: list[Client]
    """The model itself, and then its fallbacks."""
    pricing: Pricing | None
    has_native_tools: bool
    backoff: Backoff
    window: Window
    prefix: str | None = None
    """The provider, if the model was given by its name."""
    can_stream: bool = True
    """A call may be made to stream although no caller asked for tokens."""
    retries: int = _RETRIES
    timeout: float | None = _CALL_SECONDS
    options: dict[str, Any] = field(default_factory=dict)
    opens_thinking: bool = False
    """Its template opens a thinking block, so a stream does not show where the answer begins."""

    @property
    def says_why_it_ends(self) -> bool:
        return all(client.dialect.says_why_it_ends for client in self.clients)

    @property
    def max_tools(self) -> int | None:
        """How many tools a request may offer, beside those that the user has bound."""
        limits = ((c.dialect.max_tools, len(c.bound_tools)) for c in self.clients)
        return min((limit - taken for limit, taken in limits if limit), default=None)


class ModelSource:
    """A model that is resolved at first use, so that building a graph needs no key."""

    def __init__(self, given: ModelLike, prices: Mapping[str, Price]) -> None:
        if isinstance(given, str):
            _check_name(given)
        elif not isinstance(given, Runnable):
            raise ConfigurationError(
                f"A model is a chat model or a name like {EXAMPLE!r}, not {given!r}."
            )
        self._given, self._prices = given, prices
        self._lock = threading.Lock()
        self.name = given if isinstance(given, str) else _name_of(outermost(given))
        self.is_local = isinstance(given, str) and given.partition(":")[0] == "local"
        self._fixed: Model | None = None
        self._configured: deque[tuple[dict[str, Any], Model]] = deque(maxlen=_CONFIGURATIONS_KEPT)

    def pricing(self) -> Pricing | None:
        return self._pricing(self.name, outermost(self._given))

    @property
    def opened(self) -> Model | None:
        """The model for the current run, if it is ready."""
        if self._fixed:
            return self._fixed
        choices = _choices()
        return next((model for key, model in tuple(self._configured) if key == choices), None)

    def open(self) -> Model:
        with self._lock:
            return self.opened or self._open(_choices())

    def _open(self, choices: dict[str, Any]) -> Model:
        given, named = self._given, isinstance(self._given, str)
        provider = provider_of(self.name) if named else None
        made = _from_name(given) if isinstance(given, str) else given
        found = Unwrapped(
            made,
            {"configurable": choices},
            provider.dialect if provider else None,
        )
        first, name = found.clients[0], self.name if named else _name_of(found.clients[0].chat)
        first.rejected = provider.rejects if provider else frozenset()
        alone = len(found.clients) == 1 and not found.is_configurable
        model = Model(
            name,
            chat=first.chat if alone else given,
            given=made,
            options=dict(first.options),
            runnable=found.runnable,
            clients=found.clients,
            pricing=self._pricing(name, first.chat),
            has_native_tools=not self.is_local and _has_native_tools(first.chat),
            backoff=backoff_for((name, None if named else id(given))),
            window=Window.of(first.chat),
            prefix=name.partition(":")[0] if named else None,
            retries=0 if found.retries_itself else _retries(first),
            timeout=None if self.is_local else _CALL_SECONDS,
        )
        if found.is_configurable:
            self._configured.append((choices, model))
        else:
            self._fixed = model
        return model

    def _pricing(self, name: str, chat: object) -> Pricing | None:
        provider = provider_of(name)
        base_url = provider.custom_url() if provider else getattr(chat, "openai_api_base", None)
        return find_pricing(name, self._prices, base_url)


def _choices() -> dict[str, Any]:
    """What the current run has set for configurable models."""
    given = ensure_config().get("configurable", {})
    return {key: value for key, value in given.items() if not str(key).startswith(_RUNS_OWN)}


def _retries(client: Client) -> int:
    """How often we retry a call: never, if the client has retries that cannot be switched off."""
    own = getattr(client.chat, "max_retries", None) or 0
    if client.dialect.is_known:
        default = getattr(type(client.chat).model_fields.get("max_retries"), "default", None)
        return max(_RETRIES, own if own != default else 0)
    return 0 if own else _RETRIES


def _name_of(chat: Any) -> str:
    names = (getattr(chat, name, None) for name in ("model_name", "model", "model_id"))
    return next((name for name in names if isinstance(name, str)), type(chat).__name__)


def _has_native_tools(chat: Any) -> bool:
    binds = getattr(chat, "bind_tools", None)
    if binds is None or getattr(binds, "__func__", None) is BaseChatModel.bind_tools:
        return False
    return (getattr(chat, "profile", None) or {}).get("tool_calling") is not False


def _check_name(name: str) -> None:
    prefix, colon, rest = name.partition(":")
    if not name.strip() or (prefix in PROVIDERS and not rest.strip()) or (colon and not prefix):
        raise ConfigurationError(
            f"{name!r} names no model. Write provider:model, such as {EXAMPLE!r}."
        )


def _from_name(name: str) -> BaseChatModel:
    prefix, _, rest = name.partition(":")
    if prefix == "local":
        return open_local(rest)
    if retired := retirement(name, certain=True):
        raise ModelAccessError(retired)
    if not (provider := PROVIDERS.get(prefix)):
        return _from_langchain(name)
    if provider.package:
        return _from_package(name, provider, provider.package)
    from langchain_openai import ChatOpenAI

    key, custom_url = provider.key(), provider.custom_url()
    if not key and not (provider.self_hosted or (prefix == "openai" and custom_url)):
        raise ModelAccessError(
            f"{name} needs a key: set {provider.key_variables[0]}, or use the model 'local'."
        )
    if not (key or "").isascii():
        raise ModelAccessError(f"{provider.key_variables[0]} holds characters that no key has.")
    if custom_url and not custom_url.lower().startswith(("http://", "https://")):
        raise ConfigurationError(
            f"{provider.url_variables[0]} must begin with http:// or https://, not {custom_url!r}."
        )
    return ChatOpenAI(
        model=rest,
        # Never empty, or the client would send OPENAI_API_KEY to another provider.
        api_key=SecretStr(key or "none"),
        base_url=custom_url or provider.base_url,
        use_responses_api=prefix == "openai" and not provider.is_proxied(),
    )


def _from_package(name: str, provider: Provider, package: Package) -> BaseChatModel:
    if find_spec(package.module) is None:
        raise ModelAccessError(
            f"{name} needs {package.module.replace('_', '-')}: {package.how_to_install()}"
        )
    chat_model: Any = getattr(import_module(package.module), package.chat_model)
    try:
        chat: BaseChatModel = chat_model(model=name.partition(":")[2])
    except ValueError as error:
        reason = " ".join(str(error).split())[:300]
        raise ModelAccessError(
            f"Cannot use {name}. Check {provider.key_variables[0]}. ({reason})"
        ) from error
    return chat


def _from_langchain(name: str) -> BaseChatModel:
    known = ", ".join(f"{prefix}:" for prefix in PROVIDERS)
    if find_spec("langchain") is None:
        raise ModelAccessError(
            f"Unknown model {name!r}. Use 'local' or one of {known}; for other providers, "
            "install langchain and the provider's package."
        )
    from langchain.chat_models import init_chat_model

    try:
        return init_chat_model(name)
    except Exception as error:
        reason = str(error).strip().partition("\n")[0]
        raise ModelAccessError(
            f"Cannot use the model {name!r}: {reason} Forethought itself knows 'local' and {known}"
        ) from error

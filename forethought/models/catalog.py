"""From a model's name, or the user's own object, to a model that is ready to call."""

from __future__ import annotations

import sys
import threading
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import Runnable, RunnableBinding, RunnableConfig
from langchain_core.runnables.config import merge_configs
from pydantic import SecretStr

from forethought.errors import ConfigurationError, ModelAccessError
from forethought.limits import Price
from forethought.models.local import open_local
from forethought.models.prices import Pricing, find_pricing
from forethought.models.providers import PROVIDERS

ModelLike = str | BaseChatModel

DROPPED = "dropped_parameters"
"""The call option that lists the parameters which the endpoint has rejected."""

_RETRIES = 3
_CALL_SECONDS = 900.0


@dataclass
class Model:
    name: str
    chat: Any
    pricing: Pricing | None
    has_native_tools: bool
    is_local: bool = False
    """Ours, on llama.cpp: it is known to take a grammar."""
    is_portable: bool = False
    can_stream: bool = True
    """A call may be made to stream although no caller asked for tokens."""
    retries: int = _RETRIES
    timeout: float | None = _CALL_SECONDS
    options: dict[str, Any] = field(default_factory=dict)
    config: RunnableConfig = field(default_factory=RunnableConfig)
    opens_thinking: bool = False
    """Its template opens a thinking block, so a stream does not show where the answer begins."""
    dropped: frozenset[str] = frozenset()
    """Parameters that the endpoint has rejected."""
    with_tools: dict[tuple[int, ...], Any] = field(default_factory=dict)


class ModelSource:
    """A model that is resolved at first use, so that building a graph needs no key."""

    def __init__(self, given: ModelLike, prices: Mapping[str, Price]) -> None:
        if isinstance(given, str):
            _check_name(given)
        elif not isinstance(given, Runnable):
            raise ConfigurationError(
                f"A model is a chat model or a name like 'openai:gpt-5-mini', not {given!r}."
            )
        self._given, self._prices = given, prices
        self._lock = threading.Lock()
        self.name = given if isinstance(given, str) else _name_of(given)
        self.is_local = isinstance(given, str) and given.partition(":")[0] == "local"
        self.opened: Model | None = None

    def pricing(self) -> Pricing | None:
        provider = PROVIDERS.get(self.name.partition(":")[0])
        base_url = (
            provider.custom_url() if provider else getattr(self._given, "openai_api_base", None)
        )
        return find_pricing(self.name, self._prices, base_url)

    def open(self) -> Model:
        with self._lock:
            self.opened = self.opened or self._open()
            return self.opened

    def _open(self) -> Model:
        chat: Any = _from_name(self._given) if isinstance(self._given, str) else self._given
        options: dict[str, Any] = {}
        config: RunnableConfig = {}
        while isinstance(chat, RunnableBinding) and not chat.config_factories:
            options, config = {**chat.kwargs, **options}, merge_configs(chat.config, config)
            chat = chat.bound
        native = not self.is_local and _has_native_tools(chat)
        model = Model(
            self.name, chat, self.pricing(), native, self.is_local, options=options, config=config
        )
        own_retries = getattr(chat, "max_retries", None)
        if _is_openai(chat):
            from forethought.models.portable import make_portable

            model.chat, model.is_portable = make_portable(chat), True
            model.retries = max(_RETRIES, own_retries or 0)
        elif own_retries:  # its client retries, and one layer is enough
            model.retries = 0
        if self.is_local:
            model.timeout = None
        return model


def _is_openai(chat: object) -> bool:
    module = sys.modules.get("langchain_openai.chat_models.base")
    return bool(module) and isinstance(chat, module.BaseChatOpenAI)  # type: ignore[union-attr]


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
            f"{name!r} names no model. Write provider:model, such as 'openai:gpt-5-mini'."
        )


def _from_name(name: str) -> BaseChatModel:
    prefix, _, rest = name.partition(":")
    if prefix == "local":
        return open_local(rest)
    if prefix not in PROVIDERS:
        return _from_langchain(name)
    from langchain_openai import ChatOpenAI

    provider = PROVIDERS[prefix]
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
        use_responses_api=None if prefix == "openai" and not custom_url else False,
    )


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

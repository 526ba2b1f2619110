"""Reach the chat models inside LangChain's bindings, retries, fallbacks and configurable models."""

from __future__ import annotations

from typing import Any

from langchain_core.runnables import RunnableConfig, RunnableWithFallbacks
from langchain_core.runnables.base import RunnableBindingBase
from langchain_core.runnables.config import merge_configs
from langchain_core.runnables.configurable import DynamicRunnable
from langchain_core.runnables.retry import RunnableRetry

from forethought.errors import ModelAccessError
from forethought.models.client import Client
from forethought.models.dialects import dialect_of


class Unwrapped:
    """A copy of a wrapped model as `config` chooses it, with a `Client` for each chat model."""

    def __init__(self, given: Any, config: RunnableConfig, dialect: str | None = None) -> None:
        self.clients: list[Client] = []
        """The first is asked first."""
        self.is_configurable = self.retries_itself = False
        self._dialect = dialect
        self.runnable = self._copy(given, config, {})

    def _copy(self, model: Any, config: RunnableConfig, options: dict[str, Any]) -> Any:
        if isinstance(model, RunnableBindingBase):
            if isinstance(model, RunnableRetry) and model.retry_exception_types == (Exception,):
                self.retries_itself = True
            config, options = merge_configs(model.config, config), {**model.kwargs, **options}
            inner = self._copy(model.bound, config, options)
            return model.model_copy(update={"bound": inner, "kwargs": {}})
        if isinstance(model, RunnableWithFallbacks):
            first, *others = [self._copy(each, config, options) for each in model.runnables]
            return model.model_copy(update={"runnable": first, "fallbacks": others})
        if isinstance(model, DynamicRunnable) or type(model).__name__ == "_ConfigurableModel":
            self.is_configurable = True
            return self._copy(*_chosen(model, config), options)
        self.clients.append(Client(model, options, dialect_of(model, self._dialect)))
        return self.clients[-1]


def outermost(model: Any) -> Any:
    """The model that is asked first, as far as that is known without a run's configuration."""
    while isinstance(model, RunnableBindingBase | RunnableWithFallbacks):
        model = model.bound if isinstance(model, RunnableBindingBase) else model.runnable
    return model


def _chosen(model: Any, config: RunnableConfig) -> tuple[Any, RunnableConfig]:
    try:
        if not isinstance(model, DynamicRunnable):
            return model._model(config), config  # `init_chat_model` has no public way
        chosen, config = model.prepare(config)
    except (ValueError, TypeError, LookupError, ImportError) as error:
        raise ModelAccessError(f"The run's configuration gives no usable model: {error}") from error
    return chosen.with_config(model.config) if model.config else chosen, config

"""Count and limit the calls of a graph that is not ours, and so uses neither of our doors."""

from __future__ import annotations

import time
from collections.abc import Callable
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.outputs import LLMResult

from forethought.models.prices import Pricing
from forethought.runtime.budget import Budget


class Meter(BaseCallbackHandler):
    """The `Stop` that a spent budget raises goes up through that graph."""

    raise_error = run_inline = True

    def __init__(
        self, budget: Budget, role: str, pricing_of: Callable[[str], Pricing | None]
    ) -> None:
        self._budget, self._role, self._pricing_of = budget, role, pricing_of
        self._running: dict[UUID, tuple[float, Pricing | None]] = {}

    def on_chat_model_start(
        self, *_: Any, run_id: UUID, metadata: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        pricing = self._pricing_of(str((metadata or {}).get("ls_model_name")))
        self._budget.take_model_call(self._role, closing=False)
        self._running[run_id] = time.monotonic(), pricing

    on_llm_start = on_chat_model_start

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        started, pricing = self._running.pop(run_id)
        messages = (
            getattr(each, "message", None) for some in response.generations for each in some
        )
        usage = getattr(next(messages, None), "usage_metadata", None) or {}
        tokens = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
        cached = usage.get("input_token_details", {}).get("cache_read")
        cost = pricing(*tokens, cached or 0) if pricing and any(tokens) else None
        seconds = time.monotonic() - started
        self._budget.add_reply(self._role, tokens, cached, cost, seconds, exact=any(tokens))

    def on_tool_start(self, *_: Any, **kwargs: Any) -> None:
        self._budget.take_tool_call()

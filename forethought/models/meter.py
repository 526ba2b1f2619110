"""Count and limit the calls of a graph that is not ours, and so calls models and tools itself."""

from __future__ import annotations

import time
from collections.abc import Callable, Sequence
from typing import Any
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolMessage
from langchain_core.outputs import LLMResult

from forethought.models.prices import Pricing, reported_tokens
from forethought.runtime.budget import Budget


class Meter(BaseCallbackHandler):
    """The `Stop` that a spent budget raises goes up through that graph."""

    raise_error = run_inline = True

    def __init__(
        self, budget: Budget, role: str, pricing_of: Callable[[str], Pricing | None]
    ) -> None:
        self._budget, self._role, self._pricing_of = budget, role, pricing_of
        self._running: dict[UUID, tuple[float, Pricing | None]] = {}
        self._replies: set[str | None] = set()
        self._pricing: Pricing | None = None

    def on_chat_model_start(
        self, *_: Any, run_id: UUID, metadata: dict[str, Any] | None = None, **kwargs: Any
    ) -> None:
        pricing = self._pricing = self._pricing_of(str((metadata or {}).get("ls_model_name")))
        self._budget.take_model_call(self._role, closing=False)
        self._running[run_id] = time.monotonic(), pricing

    on_llm_start = on_chat_model_start

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **kwargs: Any) -> None:
        started, pricing = self._running.pop(run_id)
        messages = (
            getattr(each, "message", None) for some in response.generations for each in some
        )
        self._count(next(messages, None), pricing, time.monotonic() - started)

    def on_tool_start(self, *_: Any, **kwargs: Any) -> None:
        self._budget.take_tool_call()

    def catch_up(self, messages: Sequence[BaseMessage]) -> None:
        """Count the calls from before a pause or a crash, as far as the messages show them."""
        first_seen = next(
            (n for n, reply in enumerate(messages) if reply.id in self._replies), None
        )
        before = messages[:first_seen] if first_seen is not None or not self._replies else []
        for reply in before:
            if isinstance(reply, AIMessage) and (reply.tool_calls or reply.usage_metadata):
                self._budget.add({"model_calls": 1, f"{self._role}/model_calls": 1})
                self._count(reply, self._pricing, 0)
        results = sum(isinstance(m, ToolMessage) and m.status == "success" for m in messages)
        self._budget.catch_up({"tool_calls": results})

    def _count(self, message: Any, pricing: Pricing | None, seconds: float) -> None:
        self._replies.add(getattr(message, "id", None))
        tokens = reported_tokens(message)
        read, written, cached = tokens[:3] if tokens else (0, 0, None)
        cost, exact = tokens.cost(pricing) if tokens else None, tokens is not None
        self._budget.add_reply(self._role, (read, written), cached, cost, seconds, exact=exact)

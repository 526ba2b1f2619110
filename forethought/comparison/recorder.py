"""Note any graph's model and tool calls through callbacks: its timeline, and what it spent."""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any, Literal, TypedDict
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langgraph.errors import GraphBubbleUp

from forethought.comparison.identity import local_file
from forethought.limits import Price
from forethought.models.prices import Pricing, also_without_prefixes, find_pricing, reported_tokens
from forethought.runtime.faults import describe
from forethought.text.shorten import shorten
from forethought.text.values import plain

KEPT_CHARS = 4000


class RecordedCall(TypedDict):
    kind: Literal["model", "tool"]
    name: str
    started: float
    seconds: float | None
    args: str | None
    result: str | None
    error: str | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class Spending(TypedDict):
    model_calls: int
    tool_calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None


class Recorder(BaseCallbackHandler):
    run_inline = True

    def __init__(self, prices: Mapping[str, Price] | None = None) -> None:
        self._prices = also_without_prefixes(prices or {})
        self._calls: dict[UUID, RecordedCall] = {}
        self._pricing: dict[UUID, Pricing | None] = {}
        self.model_errors: list[BaseException] = []
        self.tool_errors: list[BaseException] = []

    @property
    def calls(self) -> list[RecordedCall]:
        return list(self._calls.values())

    @property
    def known_cost(self) -> float:
        return sum(call["cost_usd"] or 0 for call in self.calls)

    def spending(self) -> Spending:
        models = [call for call in self.calls if call["kind"] == "model" and not call["error"]]
        return {
            "model_calls": len(models),
            "tool_calls": sum(call["kind"] == "tool" for call in self.calls),
            "input_tokens": total([call["input_tokens"] for call in models]),
            "output_tokens": total([call["output_tokens"] for call in models]),
            "cost_usd": total([call["cost_usd"] for call in models]),
        }

    def forget(self, run_id: UUID) -> None:
        self._calls.pop(run_id, None)

    def on_chat_model_start(self, serialized: Any, messages: Any, **about: Any) -> None:
        metadata = about.get("metadata") or {}
        name = f"{metadata.get('ls_provider') or ''}:{metadata.get('ls_model_name') or ''}"
        url = ((serialized or {}).get("kwargs") or {}).get("openai_api_base")
        priced_as = "local" if local_file(url) else name
        self._pricing[about["run_id"]] = find_pricing(priced_as, self._prices, url)
        label = about.get("name") or metadata.get("langgraph_node") or "model"
        self._start(about["run_id"], "model", label, None)

    def on_llm_start(self, serialized: Any, prompts: Any, **about: Any) -> None:
        self.on_chat_model_start(serialized, prompts, **about)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        first = next((each for choices in response.generations for each in choices), None)
        message = getattr(first, "message", None)
        lines = [first.text] if first and first.text else []
        if isinstance(message, AIMessage):
            lines += [f"{call['name']}({_short(call['args'])})" for call in message.tool_calls]
        call = self._end(run_id, result="\n".join(lines))
        if call and (tokens := reported_tokens(message)):
            call["input_tokens"], call["output_tokens"] = tokens.read, tokens.written
            call["cost_usd"] = tokens.cost(self._pricing.get(run_id))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        if self._end(run_id, error=describe(error)):
            self.model_errors.append(error)

    def on_tool_start(self, serialized: Any, input_str: str, **about: Any) -> None:
        name = about.get("name") or (serialized or {}).get("name") or "tool"
        args = about.get("inputs")
        self._start(about["run_id"], "tool", name, _short(input_str if args is None else args))

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if isinstance(output, ToolMessage) and output.status == "error":
            self._end(run_id, error=str(output.text) or "The call failed.")
        elif isinstance(output, ToolMessage):
            self._end(run_id, result=output.content)
        else:  # not `plain`, which would use up a generator
            self._end(run_id, result=output if isinstance(output, str) else repr(output))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.tool_errors.append(error)
        self._end(run_id, error="Paused." if isinstance(error, GraphBubbleUp) else describe(error))

    def _start(
        self, run_id: UUID, kind: Literal["model", "tool"], name: str, args: str | None
    ) -> None:
        self._calls[run_id] = RecordedCall(
            kind=kind,
            name=name,
            started=time.time(),
            seconds=None,
            args=args,
            result=None,
            error=None,
            input_tokens=None,
            output_tokens=None,
            cost_usd=None,
        )

    def _end(
        self, run_id: UUID, *, result: Any = None, error: str | None = None
    ) -> RecordedCall | None:
        if call := self._calls.get(run_id):
            call["seconds"] = max(time.time() - call["started"], 0)
            call["result"] = None if result is None else _short(result)
            call["error"] = error and _short(error)
        return call


def total(values: list[Any]) -> Any:
    """The sum, or None if any value is unknown: a partial sum would look like the whole."""
    return None if None in values else round(sum(values), 12)


def _short(value: Any) -> str:
    return shorten(plain(value), KEPT_CHARS)

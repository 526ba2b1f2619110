"""Note any graph's model and tool calls through callbacks: its timeline, and what it spent."""

from __future__ import annotations

import asyncio
import threading
import time
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Literal, NotRequired, TypedDict
from uuid import UUID

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from langchain_core.outputs import LLMResult
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp

from forethought.comparison.identity import local_file
from forethought.comparison.journal import Journal, current_step
from forethought.comparison.screen import Screen
from forethought.engine.node_run import NodeRun
from forethought.engine.observer import current_observer
from forethought.limits import Price
from forethought.models.prices import Pricing, also_without_prefixes, find_pricing, reported_tokens
from forethought.runtime.faults import describe
from forethought.text.shorten import shorten
from forethought.text.values import as_text, plain

KEPT_CHARS = 4000
_MESSAGE_CHARS = 8000
_ROLES = {"human": "user", "ai": "assistant"}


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
    step: NotRequired[str]
    """The id of the step that made it."""
    id: NotRequired[str]
    within: NotRequired[str]
    """The `id` of the tool call that made it. Only such a call has one."""
    sent: NotRequired[list[int]]
    """A model's messages, by their places in the trial's `messages`."""
    tools: NotRequired[list[str]]
    """Those that a model was offered."""
    problem: NotRequired[str]
    """Why a model's reply could not be used."""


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
        self.journal = Journal()
        self.messages: list[list[str]] = []
        self._places: dict[tuple[str, str], int] = {}
        self._enclosing: dict[UUID | None, UUID] = {}
        """For a tool's run and each run inside it, the tool's."""
        self._lock = threading.Lock()
        self._screen = Screen()
        self._unsent: dict[str, RecordedCall] = {}
        """By their ids, the tool calls whose results no model has been sent yet."""

    @contextmanager
    def observing(self) -> Iterator[None]:
        """Also follow Forethought's own nodes, in the graphs that run in this block."""
        token = current_observer.set(self)
        try:
            yield
        finally:
            current_observer.reset(token)

    def node_began(self, run: NodeRun) -> None:
        self._screen.follow(run)
        # A graph that a tool runs has steps of its own, with the same ids as the run's.
        if getattr(get_config().get("callbacks"), "parent_run_id", None) not in self._enclosing:
            self.journal.follow(run)

    def reply_refused(self, role: str, reason: str) -> None:
        ours = ("model", role, current_step.get())
        for call in reversed(self.calls):
            if (call["kind"], call["name"], call["step"]) == ours:
                call["problem"] = _short(reason)
                return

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

    def on_chain_start(self, serialized: Any, inputs: Any, **about: Any) -> None:
        if tool := self._enclosing.get(about.get("parent_run_id")):
            self._enclosing[about["run_id"]] = tool

    def on_chat_model_start(self, serialized: Any, messages: Any, **about: Any) -> None:
        metadata = about.get("metadata") or {}
        name = f"{metadata.get('ls_provider') or ''}:{metadata.get('ls_model_name') or ''}"
        url = ((serialized or {}).get("kwargs") or {}).get("openai_api_base")
        priced_as = "local" if local_file(url) else name
        self._pricing[about["run_id"]] = find_pricing(priced_as, self._prices, url)
        label = about.get("name") or metadata.get("langgraph_node") or "model"
        call = self._start(about, "model", label, None)
        call["sent"] = [self._place_of(message, "within" in call) for message in messages[0]]
        for message in messages[0]:  # a foreign graph's middleware may have redacted a result
            if isinstance(message, ToolMessage) and (
                made := self._unsent.pop(message.tool_call_id, None)
            ):
                made["result"] = self._kept(made, message.content)
        call["tools"] = _tool_names((about.get("invocation_params") or {}).get("tools"))

    def on_llm_start(self, serialized: Any, prompts: Any, **about: Any) -> None:
        self.on_chat_model_start(serialized, [list(map(HumanMessage, prompts))], **about)

    def on_llm_end(self, response: LLMResult, *, run_id: UUID, **_: Any) -> None:
        first = next((each for choices in response.generations for each in choices), None)
        message = getattr(first, "message", None)
        call = self._end(run_id, result=_in_words(message) if message else first and first.text)
        if call and (tokens := reported_tokens(message)):
            call["input_tokens"], call["output_tokens"] = tokens.read, tokens.written
            call["cost_usd"] = tokens.cost(self._pricing.get(run_id))

    def on_llm_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        cancelled = isinstance(error, asyncio.CancelledError)
        if self._end(run_id, error="It was cancelled." if cancelled else describe(error)):
            self.model_errors.append(error)

    def on_tool_start(self, serialized: Any, input_str: str, **about: Any) -> None:
        name = about.get("name") or (serialized or {}).get("name") or "tool"
        args = about.get("inputs")
        self._start(about, "tool", name, input_str if args is None else args)
        self._enclosing[about["run_id"]] = about["run_id"]

    def on_tool_end(self, output: Any, *, run_id: UUID, **_: Any) -> None:
        if isinstance(output, ToolMessage) and output.status == "error":
            self._end(run_id, error=str(output.text) or "The call failed.")
        elif isinstance(output, ToolMessage):
            if call := self._end(run_id, result=output.content):
                self._unsent[output.tool_call_id] = call
        else:  # not `plain`, which would use up a generator
            self._end(run_id, result=output if isinstance(output, str) else repr(output))

    def on_tool_error(self, error: BaseException, *, run_id: UUID, **_: Any) -> None:
        self.tool_errors.append(error)
        self._end(run_id, error="Paused." if isinstance(error, GraphBubbleUp) else describe(error))

    def _place_of(self, message: BaseMessage, in_tool: bool) -> int:
        """An agent is sent its history again in each round, which must not be stored again."""
        role, text = _ROLES.get(message.type, message.type), _in_words(message)
        text = self._screen.redacted(text, in_tool=True) if in_tool else text
        key = role, text
        with self._lock:
            if key not in self._places:
                self._places[key] = len(self.messages)
                self.messages.append([role, shorten(plain(text), _MESSAGE_CHARS)])
            return self._places[key]

    def _start(
        self, about: Any, kind: Literal["model", "tool"], name: str, args: Any
    ) -> RecordedCall:
        self._calls[about["run_id"]] = call = RecordedCall(
            kind=kind,
            name=name,
            started=time.time(),
            seconds=None,
            args=None,
            result=None,
            error=None,
            input_tokens=None,
            output_tokens=None,
            cost_usd=None,
            step=current_step.get(),
        )
        if tool := self._enclosing.get(about.get("parent_run_id")):
            call["within"] = self._calls[tool]["id"] = tool.hex
        call["args"] = self._kept(call, args)
        return call

    def _kept(self, call: RecordedCall, value: Any) -> str | None:
        """What is recorded of a call's arguments, result or error."""
        is_tool, is_inside = call["kind"] == "tool", "within" in call
        if value is None or (is_tool and not is_inside and self._screen.wraps_tools):
            return None
        return _short(self._screen.redacted(as_text(plain(value)), in_tool=is_tool or is_inside))

    def _end(
        self, run_id: UUID, *, result: Any = None, error: str | None = None
    ) -> RecordedCall | None:
        if call := self._calls.get(run_id):
            call["seconds"] = max(time.time() - call["started"], 0)
            call["result"] = self._kept(call, result)
            call["error"] = error and (self._kept(call, error) or "The call failed.")
        return call


def total(values: list[Any]) -> Any:
    """The sum, or None if any value is unknown: a partial sum would look like the whole."""
    return None if None in values else round(sum(values), 12)


def _in_words(message: BaseMessage) -> str:
    """A message's text, its calls, and a mark for each picture or file."""
    lines = [str(message.text)]
    blocks = message.content if isinstance(message.content, list) else ()
    kinds = (block.get("type") for block in blocks if isinstance(block, dict))
    lines += [f"[{kind}]" for kind in kinds if kind not in ("text", "tool_use", "tool_call")]
    if isinstance(message, AIMessage):
        calls: list[Any] = [*message.tool_calls, *message.invalid_tool_calls]
        lines += [f"{call['name']}({_short(call['args'])})" for call in calls]
    return "\n".join(filter(None, lines))


def _tool_names(tools: Any) -> list[str]:
    specs = (tool.get("function", tool) for tool in tools or () if isinstance(tool, dict))
    return [str(spec["name"]) for spec in specs if "name" in spec]


def _short(value: Any) -> str:
    return shorten(plain(value), KEPT_CHARS)

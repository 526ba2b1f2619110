"""Put one question to one graph, and say what came of it."""

from __future__ import annotations

import asyncio
import logging
import re
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NotRequired, TypedDict
from uuid import UUID, uuid4

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import BaseMessage, convert_to_messages
from langchain_core.runnables import Runnable
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.errors import GraphRecursionError
from langgraph.pregel import Pregel

from forethought.comparison.journal import Entries
from forethought.comparison.recorder import RecordedCall, Recorder, Spending
from forethought.errors import ConfigurationError, ForethoughtError, ModelAccessError, ProviderError
from forethought.limits import Price
from forethought.models.failures import Failure, classify
from forethought.runtime import faults
from forethought.text.shorten import shorten
from forethought.text.values import as_text, plain

OUTAGE = "outage"
"""The stop reason of a run that the provider failed. It is not scored, and is made again."""

_PROVIDER_CLIENTS = ("openai", "anthropic")
_HOW_TO_RESUME = re.compile(r"; with a checkpointer, [^.]*")
_NO_ACCESS = (Failure.KEY, Failure.CREDIT, Failure.UNKNOWN_MODEL)
_STOP_REASONS = {
    Failure.OVERFLOW: "context_overflow",
    Failure.REFUSAL: "refused",
    Failure.BAD_CALL: "bad_model_output",
}


class Trial(TypedDict):
    """The outcome of one question on one graph. It is stored under the key `run`."""

    answer: str | None
    stop_reason: str
    error: str | None
    started: float
    seconds: float
    usage: Spending
    report: dict[str, Any] | None
    calls: list[RecordedCall]
    messages: NotRequired[list[list[str]]]
    """The role and the text of each message that a model was sent, once."""
    journal: NotRequired[Entries | None]


class OverBudget(ForethoughtError):
    """The cost limit was reached during a trial, which is therefore not kept."""


class _TooManyCalls(ForethoughtError):
    pass


class _ForethoughtGate(BaseCallbackHandler):
    """Asks `admit` before each model call of any graph. It stops the graph by raising."""

    raise_error = ignore_chain = ignore_agent = True

    def __init__(self, admit: Callable[[UUID], None]) -> None:
        self._admit = admit

    def on_chat_model_start(self, *_: Any, run_id: UUID, **__: Any) -> None:
        self._admit(run_id)


# LangChain would log each such stop as a fault in the callback.
logging.getLogger("langchain_core.callbacks.manager").addFilter(
    lambda record: _ForethoughtGate.__name__ not in record.getMessage()
)


@dataclass
class Attempt:
    graph: Runnable[Any, Any]
    question: str
    prices: Mapping[str, Price] = field(default_factory=dict)
    max_model_calls: int | None = None
    """For a graph that has no limit of its own."""
    has_room: Callable[[], bool] | None = None

    def __post_init__(self) -> None:
        self.recorder = Recorder(self.prices)
        self._refusal: ForethoughtError | None = None

    async def run(self) -> Trial:
        """Run the graph. Raises only what would fail every task, such as a refused key."""
        graph = self.graph
        if isinstance(graph, Pregel) and graph.checkpointer:
            graph = graph.copy({"checkpointer": InMemorySaver()})  # leaves the user's threads alone
        callbacks: list[BaseCallbackHandler] = [self.recorder]
        if self.has_room or self.max_model_calls:
            callbacks.append(_ForethoughtGate(self._admit))
        started, clock = time.time(), time.monotonic()
        answer, report, error = None, None, None
        try:
            with self.recorder.observing():
                output = await graph.ainvoke(
                    {"messages": [{"role": "user", "content": self.question}]},
                    {"callbacks": callbacks, "configurable": {"thread_id": uuid4().hex}},
                )
            report = _report_in(output)
            if isinstance(output, Mapping) and output.get("__interrupt__"):
                reason, error = "paused", "The graph paused for a person."
            else:
                self._raise_what_was_swallowed(report)
                answer, reason = _answer_in(output), report["stop_reason"] if report else "done"
        except (Exception, SystemExit, asyncio.CancelledError) as raised:
            if (task := asyncio.current_task()) and task.cancelling():
                raise
            reason, error = self._reason_for(raised), shorten(faults.describe(raised), 2000)
            error = _HOW_TO_RESUME.sub("", error)  # a comparison keeps no thread to resume
        seconds = time.monotonic() - clock
        return finished_trial(self.recorder, answer, reason, report, started, seconds, error)

    def _admit(self, run_id: UUID) -> None:
        made = sum(call["kind"] == "model" for call in self.recorder.calls)
        if self.has_room and not self.has_room():
            self._refusal = OverBudget("max_cost_usd is reached")
        elif self.max_model_calls is not None and made > self.max_model_calls:
            self._refusal = _TooManyCalls(f"it reached {self.max_model_calls} model calls")
        if self._refusal:
            self.recorder.forget(run_id)
            raise self._refusal

    def _raise_what_was_swallowed(self, report: dict[str, Any] | None) -> None:
        """Raise a limit's or a model's error that retry middleware turned into a message."""
        if self._refusal:
            raise self._refusal
        models = [call for call in self.recorder.calls if call["kind"] == "model"]
        if not report and self.recorder.model_errors and models[-1]["error"]:
            raise self.recorder.model_errors[-1]

    def _reason_for(self, error: BaseException) -> str:
        chain = list(_causes(self._refusal or error))
        for cause in chain:
            if isinstance(cause, OverBudget | ModelAccessError | ConfigurationError):
                raise cause
            if isinstance(cause, ProviderError):
                return OUTAGE
            if isinstance(cause, _TooManyCalls):
                return "max_model_calls"
            if isinstance(cause, GraphRecursionError):
                return "recursion_limit"
        for cause in (cause for cause in chain if isinstance(cause, Exception)):
            client = type(cause).__module__.partition(".")[0] in _PROVIDER_CLIENTS
            if client or cause in self.recorder.model_errors:
                failure = classify(cause)
                if failure in _NO_ACCESS:
                    raise ModelAccessError(
                        "The provider refused the key, the account or the model's name "
                        f"({shorten(faults.describe(cause), 400)})."
                    ) from cause
                return _STOP_REASONS.get(failure, OUTAGE)
        from_tool = any(cause in self.recorder.tool_errors for cause in chain)
        return OUTAGE if not from_tool and any(map(faults.is_transient, chain)) else "error"


def finished_trial(
    recorder: Recorder,
    answer: str | None,
    stop_reason: str,
    report: dict[str, Any] | None,
    started: float,
    seconds: float,
    error: str | None = None,
) -> Trial:
    usage = recorder.spending()
    # A report may come from a subgraph, and then misses the calls that were made round it.
    if report and report["usage"].get("model_calls", -1) >= usage["model_calls"]:
        usage.update({name: report["usage"].get(name) for name in usage})  # type: ignore[typeddict-item]
    elif not usage["model_calls"] and not error:  # it may call a model that callbacks cannot see
        usage.update({"input_tokens": None, "output_tokens": None, "cost_usd": None})
    return {
        "answer": plain(answer),
        "stop_reason": stop_reason,
        "error": plain(error),
        "started": started,
        "seconds": round(seconds, 6),
        "usage": usage,
        "report": plain(report),
        "calls": recorder.calls,
        "messages": recorder.messages,
        "journal": recorder.journal.entries(has_report=report is not None),
    }


def _causes(error: BaseException, depth: int = 0) -> Iterator[BaseException]:
    yield error
    inner = error.exceptions if isinstance(error, BaseExceptionGroup) else [error.__cause__]
    for cause in inner:
        if cause is not None and depth < 10:
            yield from _causes(cause, depth + 1)


def _report_in(output: Any) -> dict[str, Any] | None:
    """Find the report in a graph's output by its shape, since `report_key` may be any name."""
    keys = {"stop_reason", "usage", "steps", "plan"}
    values = output.values() if isinstance(output, Mapping) else ()
    return next((each for each in values if isinstance(each, dict) and keys <= each.keys()), None)


def _answer_in(output: Any) -> str:
    if isinstance(output, str | BaseMessage):
        return output if isinstance(output, str) else str(output.text)
    if not isinstance(output, Mapping) or not output.get("messages"):
        raise ConfigurationError("A graph must return `messages` that end in its answer.")
    if output.get("structured_response") is not None:
        return as_text(plain(output["structured_response"]))
    last = convert_to_messages(output["messages"][-1:])[0]
    return "" if last.type == "human" else str(last.text)

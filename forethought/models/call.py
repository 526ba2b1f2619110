"""The one way to call a model: budget, timeout, retries, overflow, refusal and usage."""

from __future__ import annotations

import math
import time
import weakref
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import Any, Protocol

from langchain_core.callbacks import BaseCallbackManager
from langchain_core.exceptions import ModelAPIError
from langchain_core.messages import AIMessage, AIMessageChunk
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM
from langgraph.errors import GraphBubbleUp

from forethought.errors import ForethoughtError
from forethought.models.answer_stream import AnswerStream
from forethought.models.catalog import Model
from forethought.models.client import CallOptions
from forethought.models.constraints import Constraint, constraint_options
from forethought.models.failures import (
    Failure,
    cannot_stream,
    classify,
    explain,
    rejects_constraint,
)
from forethought.models.fitting import fit, sizes_of_turns
from forethought.models.prices import Tokens, reported_tokens
from forethought.models.prompt import (
    Part,
    count_tokens,
    estimate_tokens,
    framed_tokens,
    halve,
    is_measured,
    lengths_of,
    to_messages,
    tokens_of,
)
from forethought.models.reply import Reply, StreamingTap, Tap, continued, read_reply
from forethought.models.strategies import Strategy
from forethought.models.tool_names import with_real_names
from forethought.runtime import faults
from forethought.runtime.budget import Stop
from forethought.runtime.modes import TimedOut
from forethought.runtime.run import Run
from forethought.runtime.streams import EventsHandler, handlers_in, without_handlers
from forethought.state import StopReason
from forethought.text.values import as_text

_FIRST_PAUSE = 0.5
_HALVINGS = 3
"""After so many refusals as too long, a call goes on only while it has earlier turns to drop."""
_LARGE_TOOL = 2000
_SAMPLING_TEMPERATURE = 0.7
_tool_sizes: dict[int, int] = {}
"""By the tool's `id`, as a tool has no hash. Its schema is slow to write out."""


class NoNativeTools(Exception):
    """The endpoint turned out to take no tools. The text protocol will do."""


class Watcher(Protocol):
    def restart(self, *, thinking: bool) -> None:
        """An attempt begins, and whatever was fed before is void."""

    def feed(self, token: str) -> None: ...


@dataclass(frozen=True)
class Request:
    role: str
    parts: Sequence[Part]
    tools: Sequence[BaseTool] = ()
    constraint: Constraint | None = None
    """The reply's required form, for a server that can enforce it."""
    closing: bool = False
    """The turn's last call, for which every other has left room."""
    followed: bool = True
    """Whether a closing call is still to come, for which one of `max_model_calls` is kept."""
    sample: int | None = None
    """Its number among requests that are alike and must be answered differently."""
    stream: AnswerStream | None = None
    watcher: Watcher | None = None
    """Unlike `stream`, it makes the call stream, if the endpoint can."""
    begun: AIMessage | None = None
    """The reply so far, where the provider has paused it."""
    providers_tools: Sequence[dict[str, Any]] = ()
    strategy: Strategy | None = None
    settings: Mapping[str, Any] = field(default_factory=dict)
    """Keyword arguments of the model's, such as `tool_choice`."""
    keeps_turns: bool = False
    """If it is refused as too long, its caller makes room, and it is not sent again."""

    @cached_property
    def lengths(self) -> list[int]:
        """Measured once, for the budget and for the window."""
        return lengths_of(self.parts)

    @cached_property
    def size(self) -> int:
        """In tokens, estimated."""
        return count_tokens("", sum(self.lengths)) + self.overhead

    @cached_property
    def overhead(self) -> int:
        """The tokens of its tools, which take a while to work out."""
        return count_tokens("", _size_of_tools(self.tools)) if self.tools else 0


Attempt = Callable[[Model, Request], Awaitable[Reply]]
Around = Callable[[Attempt], Awaitable[Reply]]


async def call_model(
    run: Run, model: Model, request: Request, around: Around | None = None
) -> Reply:
    """Raises `Stop` where the run must end, and `ForethoughtError` where a person must act.

    `around` makes each attempt in our place. It meets the provider's errors before we retry them.
    """
    call = _Call(run)
    while True:
        try:
            reply = await (around(call.attempt) if around else call.attempt(model, request))
        except Exception as error:
            if error is not call.error:
                raise
            await call.recover(request, error, as_it_is=bool(around))
            continue
        if reply.refused:
            raise Stop("refused")
        return reply


class _Call:
    """One call of a model, over all its attempts."""

    error: Exception | None = None
    """The provider's last error."""

    def __init__(self, run: Run) -> None:
        self._run, self._is_counted = run, False
        self._attempts, self._failures, self._first_refusal = 0, 0, 0.0

    async def attempt(self, model: Model, request: Request) -> Reply:
        while (reply := await self._adapting(model, request)).paused and not reply.refused:
            request = replace(request, begun=reply.message)
        return request.strategy.read(reply) if request.strategy else reply

    async def _adapting(self, model: Model, request: Request) -> Reply:
        """Ask, and ask again at once where the error says how the request must change."""
        run, refusals, whole = self._run, 0, request.parts
        request, limit = _fit_budget(run, _fit_window(model, request))
        if not self._is_counted:
            await run.admit(partial(_draw, run, request))
        self._is_counted = False
        while True:
            while delay := model.backoff.delay():  # another call may lengthen it meanwhile
                _check_time(run, request, delay)
                await run.mode.sleep(delay)
            self._attempts += 1
            left = run.budget.seconds_left(closing=request.closing)
            made_to_stream = bool(request.watcher) and model.can_stream
            try:
                reply = await _attempt(run, model, request, left)
                return replace(reply, limit=limit) if limit else reply
            except (GraphBubbleUp, ForethoughtError, Stop):
                raise
            except Exception as error:
                failure = classify(error, model.name)
                if failure is Failure.BAD_CALL:
                    return Reply(AIMessage("The call failed."), lost_calls=True)
                if failure is Failure.OVERFLOW:
                    refusals += 1
                    smaller = _after_overflow(model, request, whole, error, refusals)
                    if request.keeps_turns:
                        run.budget.add({"model_calls": -1, f"{request.role}/model_calls": -1})
                    if request.keeps_turns or smaller is None:
                        raise Stop("context_overflow") from error
                    request = replace(request, parts=smaller)
                elif failure is Failure.NO_TOOLS and request.tools:
                    run.budget.add({"model_calls": -1, f"{request.role}/model_calls": -1})
                    raise NoNativeTools from explain(failure, error, model.name, 1)
                elif request.constraint and rejects_constraint(error):
                    request = replace(request, constraint=None)
                elif made_to_stream and cannot_stream(error):
                    model.can_stream = False
                else:
                    self.error, self._model = error, model
                    raise
                run.emit_retry("model", request.role, self._attempts + 1, faults.describe(error))

    async def recover(self, request: Request, error: Exception, *, as_it_is: bool) -> None:
        """Wait until the next attempt is due, or raise. An unknown error can go on `as_it_is`."""
        run, model = self._run, self._model
        failure, pause = classify(error, model.name), 0.0
        if failure is Failure.REFUSAL:
            raise Stop("refused") from error
        if failure is Failure.OTHER and as_it_is:
            raise error
        if failure is Failure.RATE_LIMIT:
            self._first_refusal = self._first_refusal or time.monotonic()
            if not model.backoff.refused(faults.retry_after(error), self._first_refusal):
                _check_time(run, request, faults.retry_after(error) or 0)
                raise explain(failure, error, model.name, self._attempts) from error
        else:
            self._failures += 1
            pause = faults.pause_before_retry(error, self._failures, _FIRST_PAUSE)
            if failure is not Failure.TRANSIENT or self._failures > model.retries:
                raise explain(failure, error, model.name, self._failures) from error
            _check_time(run, request, pause)
            if pause > faults.MAX_RETRY_AFTER:
                raise explain(failure, error, model.name, self._failures) from error
        run.emit_retry("model", request.role, self._attempts + 1, faults.describe(error))
        await run.mode.sleep(pause)
        self._is_counted = True  # a retry of ours is no new call


def _draw(run: Run, request: Request) -> None:
    run.budget.take_model_call(request.role, closing=request.closing, followed=request.followed)


def _check_time(run: Run, request: Request, pause: float) -> None:
    """End the run if it would be over before the pause is."""
    left = run.budget.seconds_left(closing=request.closing)
    if left is not None and pause >= left:
        raise Stop("max_seconds")


def _fit_window(model: Model, request: Request) -> Request:
    room, tools = model.window.room, _LARGE_TOOL * len(request.tools)
    if room == math.inf or framed_tokens(request.lengths) + tools <= room:
        return request
    return replace(request, parts=fit(request.parts, room - request.overhead))


def _after_overflow(
    model: Model, request: Request, whole: Sequence[Part], error: Exception, refusals: int
) -> Sequence[Part] | None:
    """The next attempt's parts, cut from the `whole` as later calls will be. None to give up."""
    size, sent = tokens_of(request.parts), request.parts
    facts = {"again": refusals > 1, "is_measured": is_measured(sent)}
    room = model.window.refused(size + request.overhead, error, **facts)
    if refusals > _HALVINGS and len(sizes_of_turns(sent)) < 2:
        return None
    smaller = fit(whole, room - request.overhead)
    return smaller if tokens_of(smaller) < size else halve(sent, _size_of_tools(request.tools))


def _fit_budget(run: Run, request: Request) -> tuple[Request, StopReason | None]:
    """If tokens or money would not suffice, the closing call shrinks. Any other is refused."""
    passed = None
    while run.budget.counts_size and (
        limit := run.budget.limit_passed_by(request.size, closing=request.closing)
    ):
        if not request.closing:
            raise Stop(limit)
        if (smaller := halve(request.parts, 0)) is None:
            break
        request, passed = replace(request, parts=smaller), limit
    return request, passed


def _listening(
    model: Model, request: Request
) -> tuple[Callable[[AIMessageChunk], None] | None, Callable[[], None]]:
    """What takes an attempt's chunks, if anything does, and what begins the attempt anew."""
    watcher, begun = request.stream or request.watcher, request.begun
    if not watcher:
        return None, _nothing

    def restart() -> None:
        watcher.restart(thinking=model.opens_thinking)
        if begun:
            watcher.feed(str(begun.text))

    def listen(chunk: AIMessageChunk) -> None:
        if request.stream:
            request.stream.see(chunk)
        if chunk.text:
            watcher.feed(str(chunk.text))

    restart()
    return listen, restart


def _nothing() -> None:
    pass


async def _attempt(run: Run, model: Model, request: Request, left: float | None) -> Reply:
    begun = request.begun
    config, must_stream = get_config(), bool(request.watcher) and model.can_stream
    if handlers_in(config, EventsHandler):  # or the reply would come as events, which hold less
        config, must_stream = without_handlers(config, EventsHandler, inside_too=True), True
    tap = (StreamingTap if must_stream else Tap)(*_listening(model, request))
    config = _config_with(config, tap, request.role)
    messages = [*to_messages(request.parts), *([begun] if begun else [])]
    is_agent = request.role == "agent" and not request.closing
    strategy = request.strategy
    named = [*request.tools, *(strategy.tools if strategy else ())]
    tools = [*named, *request.providers_tools]
    wanted = CallOptions(
        tools,
        is_agent,
        _options(model, request),
        lambda error: run.emit_retry("model", request.role, 2, faults.describe(error)),
        {**(strategy.settings if strategy else {}), **request.settings},
    )
    timeout = min((t for t in (left, model.timeout) if t is not None), default=None)
    started = time.monotonic()
    try:
        message = await run.mode.call(
            lambda: model.runnable.invoke(messages, config, wanted=wanted),
            lambda: model.runnable.ainvoke(messages, config, wanted=wanted),
            timeout,
        )
    except TimedOut:
        if timeout != left:
            raise
        run.budget.add({f"{request.role}/unmetered": 1, f"{request.role}/unpriced": 1})
        raise Stop("max_seconds") from None
    finally:
        tap.listener = None
    model.backoff.answered()
    reply = read_reply(message, tap, says_why_it_ends=model.says_why_it_ends)
    _count(run, model, request, reply, time.monotonic() - started)
    message_text = reply.message.text
    model.opens_thinking |= "</think>" in message_text and "<think>" not in message_text
    if reply.broken and not reply.refused:
        raise ModelAPIError("the provider broke off its reply")
    message = continued(begun, reply.message) if begun else reply.message
    message = with_real_names(message, (t.name for t in named))
    return reply if message is reply.message else replace(reply, message=message)


def _config_with(config: RunnableConfig, tap: Tap, name: str) -> RunnableConfig:
    """The node's config for a model's run. `merge_configs` would copy all of it four times."""
    callbacks = config.get("callbacks") or []
    if isinstance(callbacks, BaseCallbackManager):
        callbacks = callbacks.copy()
        callbacks.add_handler(tap)
    else:
        callbacks = [*callbacks, tap]
    tags = sorted({*config.get("tags", ()), TAG_NOSTREAM})
    return {**config, "callbacks": callbacks, "tags": tags, "run_name": name}


def _options(model: Model, request: Request) -> dict[str, Any]:
    options: dict[str, Any] = {}
    if model.prefix == "local" and request.sample is not None:
        options |= {"temperature": _SAMPLING_TEMPERATURE, "seed": request.sample}
    if request.constraint:
        options |= constraint_options(model.prefix, model.chat, request.constraint)
    return options


def _size_of_tools(tools: Sequence[BaseTool]) -> int:
    for tool in tools:
        if id(tool) not in _tool_sizes:
            _tool_sizes[id(tool)] = len(tool.description) + len(as_text(tool.args)) + 100
            weakref.finalize(tool, _tool_sizes.pop, id(tool), None)
    return sum(_tool_sizes[id(tool)] for tool in tools)


def _is_all_known(request: Request) -> bool:
    """Whether the provider reads only what the request's size takes in."""
    return is_measured(request.parts) and not (request.providers_tools or request.begun)


def _count(run: Run, model: Model, request: Request, reply: Reply, seconds: float) -> None:
    reported = reported_tokens(reply.message)
    model.window.taken(size := framed_tokens(request.lengths))
    if reported and reported.read > model.window.room / 4 and _is_all_known(request):
        model.window.counted(size + request.overhead, reported.read)
    tokens = reported or Tokens(request.size, estimate_tokens([Part((reply.message,))]))
    cost, exact = tokens.cost(model.pricing), reported is not None
    sizes = tokens.read, tokens.written
    run.budget.add_reply(request.role, sizes, tokens.cached, cost, seconds, exact=exact)
    if run.budget.counts_size:
        run.budget.add({"estimated": request.size, "read": tokens.read})

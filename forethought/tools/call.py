"""The one way to call a tool: validation, budget, timeout, retries and the result as plain data."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

from langchain_core.messages.tool import ToolCall, tool_call
from langchain_core.runnables import RunnableConfig
from langchain_core.tools import BaseTool, ToolException
from langgraph.config import get_config
from langgraph.errors import GraphBubbleUp, ParentCommand
from langgraph.prebuilt import ToolRuntime
from langgraph.runtime import Runtime

from forethought.errors import CheckpointError, ForethoughtError, TransientToolError
from forethought.runtime import faults
from forethought.runtime.modes import TimedOut
from forethought.runtime.pauses import forget_answer
from forethought.runtime.run import Run
from forethought.runtime.streams import ORIGIN, ToolsHandler, handlers_in, without_handlers
from forethought.text.shorten import shorten
from forethought.text.values import NotPlain, plain
from forethought.tools.arguments import fit_for_call, with_aliases, with_bytes
from forethought.tools.current_call import CurrentCall, current_call
from forethought.tools.functions import function_of
from forethought.tools.injection import injected_values
from forethought.tools.outcome import (
    ERROR_CHARS,
    Outcome,
    RejectedInside,
    finish_output,
    outcome_of_returned,
    read_output,
    refused_result,
)
from forethought.tools.shown_call import ShownCall, shown_id
from forethought.tools.toolbox import Tool

_FIRST_PAUSE = 0.25


def argument_error(tool: Tool, args: dict[str, Any]) -> str | None:
    found = "; ".join(fault.message for fault in tool.spec.faults(args))
    return shorten(f"Invalid arguments for {tool.spec.name}: {found}.", 1000) if found else None


async def call_tool(
    run: Run,
    tool: Tool,
    args: dict[str, Any],
    *,
    step_id: str,
    call_id: str | None = None,
    siblings: Sequence[BaseTool] = (),
    is_shown: bool = True,
) -> Outcome:
    """Call `tool`. A failure is an outcome; only `Stop` and interrupts are raised.

    Unless it `is_shown`, the caller streams the call itself.
    """
    if problem := argument_error(tool, args):
        shown = ShownCall(run, is_shown=is_shown)
        shown.start(tool.source, args, call_id or _call_id(_key(run, tool, args, step_id)))
        return shown.end(Outcome(error=problem))
    await run.admit(lambda: run.budget.take_tool_call(set_aside=len(run.early_calls)))
    return await attempt_tool(
        run, tool, args, step_id=step_id, call_id=call_id, siblings=siblings, is_shown=is_shown
    )


async def attempt_tool(
    run: Run,
    tool: Tool,
    args: dict[str, Any],
    *,
    step_id: str,
    call_id: str | None = None,
    siblings: Sequence[BaseTool] = (),
    is_shown: bool = True,
) -> Outcome:
    """The rest of `call_tool`, for a call that has been checked and counted."""
    key = _key(run, tool, args, step_id)
    call = _Call(tool, args, CurrentCall(key, run), call_id or _call_id(key), siblings)
    with ShownCall(run, is_shown=is_shown) as shown:
        shown.start(tool.source, args, call.call_id)
        return shown.end(await _with_retries(run, call, run.scope + step_id))


def _key(run: Run, tool: Tool, args: dict[str, Any], step_id: str) -> str:
    identity = [run.state["turn"]["key"], run.scope + step_id, tool.spec.name, args]
    return hashlib.sha256(json.dumps(identity, sort_keys=True).encode()).hexdigest()[:32]


def _call_id(key: str) -> str:
    return f"call_{key[:20]}"


async def _with_retries(run: Run, first: _Call, name: str) -> Outcome:
    tool, attempts = first.tool, 0
    while True:
        attempts += 1
        own_timeout = tool.timeout or (None if tool.is_graph else run.limits.tool_timeout)
        left = None if tool.is_graph else run.budget.seconds_left()
        timeout = min((t for t in (own_timeout, left) if t is not None), default=None)
        budget = run.budget.child() if tool.is_graph else None
        call = replace(first, current=CurrentCall(first.current.key, run, budget))
        request, config = call.prepare()  # what fails here is the programmer's to fix
        try:
            outcome = await call.attempt(request, config, timeout)
        except ParentCommand as raised:
            outcome = outcome_of_returned(raised.args[0])
        except (GraphBubbleUp, CheckpointError):
            raise
        except Exception as error:
            if tool.is_graph and isinstance(error, ForethoughtError):
                raise
            outcome = Outcome(error=_explain(tool, error, timeout), exception=error)
            outcome.rejected = isinstance(error, RejectedInside)
            pause = faults.pause_before_retry(error, attempts, _FIRST_PAUSE)
            if isinstance(error, TimedOut) and timeout != own_timeout:
                outcome.stop_reason = "max_seconds"
            elif attempts <= run.limits.tool_retries and _may_retry(run, tool, error, pause):
                run.emit_retry("tool", name, attempts + 1, outcome.error or "")
                await run.mode.sleep(pause)
                continue
        finally:
            await forget_answer(run.mode)  # the tool may have called interrupt()
        outcome.attempts = attempts
        return outcome


def tool_runtime(
    run: Run, state: Any, config: RunnableConfig, call_id: str, siblings: Sequence[BaseTool]
) -> ToolRuntime[Any, Any]:
    return ToolRuntime(
        state=state,
        context=run.runtime.context,
        config=config,
        stream_writer=run.emit,
        tool_call_id=call_id,
        store=run.runtime.store,
        tools=list(siblings),
        execution_info=run.runtime.execution_info,
        server_info=run.runtime.server_info,
    )


def _may_retry(run: Run, tool: Tool, error: Exception, pause: float) -> bool:
    left = run.budget.seconds_left()
    if pause > faults.MAX_RETRY_AFTER or (left is not None and pause >= left):
        return False
    if isinstance(error, TransientToolError):
        return True
    causes = [error] if isinstance(error, ToolException) else [error, error.__cause__]
    transient = any(faults.is_transient(cause) for cause in causes if cause)
    return tool.spec.read_only and (transient or isinstance(error, TimedOut))


def _explain(tool: Tool, error: Exception, timeout: float | None) -> str:
    if isinstance(error, TimedOut):
        text = f"{tool.spec.name} timed out after {timeout:.3g} s"
    elif isinstance(error, ToolException | TransientToolError) and str(error):
        text = str(error)
    else:
        text = faults.describe(error)
    text = shorten(plain(text), ERROR_CHARS)
    if not tool.spec.read_only and (isinstance(error, TimedOut) or faults.is_timeout(error)):
        return f"{text}; outcome unknown: it may have taken effect, so check before repeating it."
    return text


@dataclass
class _Call:
    tool: Tool
    args: dict[str, Any]
    current: CurrentCall
    call_id: str
    siblings: Sequence[BaseTool]

    def prepare(self) -> tuple[ToolCall, RunnableConfig]:
        config = self._config()
        return tool_call(
            name=self.tool.spec.name, args=self._arguments(config), id=self.call_id
        ), config

    async def attempt(
        self, request: ToolCall, config: RunnableConfig, timeout: float | None
    ) -> Outcome:
        try:
            return await self._outcome(request, config, timeout)
        except (NotPlain, RecursionError) as error:  # the second, as LangChain makes text of it
            if not self.current.returned:
                raise
            too_deep = isinstance(error, RecursionError)
            return refused_result(self.tool, "It is nested too deeply." if too_deep else str(error))

    async def _outcome(
        self, request: ToolCall, config: RunnableConfig, timeout: float | None
    ) -> Outcome:
        tool = self.tool

        def blocking() -> Outcome | None:
            current_call.set(self.current)
            return read_output(tool.runnable.invoke(request, config), tool, self.current)

        async def awaiting() -> Outcome | None:
            current_call.set(self.current)
            return read_output(await tool.runnable.ainvoke(request, config), tool, self.current)

        mode = self.current.run.mode
        try:
            outcome = await mode.call(
                blocking if tool.blocks else None, awaiting if tool.awaits else None, timeout
            )
        except NotImplementedError:
            # A BaseTool subclass must define `_run`, even when only `_arun` works.
            if mode.is_async or not tool.awaits or function_of(tool.source):
                raise
            outcome = await mode.call(None, awaiting, timeout)
        return outcome or await mode.call(None, lambda: finish_output(self.current), timeout)

    def _config(self) -> RunnableConfig:
        """The task's config, with the writer that reaches the caller's stream."""
        config = get_config()
        if handlers_in(config, ToolsHandler):
            origin = {"tool_call_id": shown_id(self.current.run, self.call_id)}
            config = without_handlers(config, ToolsHandler, inside_too=False)
            config["metadata"] = {**config.get("metadata", {}), ORIGIN: origin}
        writer = self.current.run.emit
        configurable = {
            name: value.override(stream_writer=writer) if isinstance(value, Runtime) else value
            for name, value in config.get("configurable", {}).items()
        }
        return {**config, "configurable": configurable}

    def _arguments(self, config: RunnableConfig) -> dict[str, Any]:
        run, injected = self.current.run, self.tool.injected
        own = {name: value for name, value in self.args.items() if name not in injected}
        # A copy, so that a tool that changes its input changes no step's stored result.
        own, schema = json.loads(json.dumps(own)), self.tool.spec.parameters
        own = with_bytes(fit_for_call(own, schema), schema)
        own = with_aliases(own, self.tool.source.args_schema)
        if not injected:
            return own
        runtime = tool_runtime(run, run.state_for_tools(), config, self.call_id, self.siblings)
        return {**own, **injected_values(injected, runtime)}

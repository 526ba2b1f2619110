"""A tool call inside `wrap_tool_call`."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, cast

from langchain_core.messages import ToolMessage
from langchain_core.messages.tool import tool_call
from langchain_core.tools import ToolException
from langgraph.config import get_config
from langgraph.prebuilt.tool_node import ToolCallRequest

from forethought.engine.middleware.layers import through
from forethought.engine.node_run import NodeRun
from forethought.engine.stock_middleware import is_a, wraps_in_a_plan
from forethought.events import Event
from forethought.plan.tool_spec import unknown_tool
from forethought.runtime.budget import Stop
from forethought.runtime.modes import TimedOut
from forethought.state import Record
from forethought.text.values import as_text, parse_container, plain
from forethought.tools.call import call_tool, tool_runtime
from forethought.tools.outcome import Outcome, outcome_of_returned
from forethought.tools.shown_call import ShownCall
from forethought.tools.toolbox import Tool

_EDITED_BEFORE_APPROVAL = (
    "The call did not run: it was edited under HumanInTheLoopMiddleware, and then approved in "
    "another form under approve_tools. Gate this tool in only one of them."
)


@dataclass
class _Execution:
    """One time that the wrappers had a tool run."""

    job: Record
    outcome: Outcome
    content: Any
    """That of the message which they were handed."""


class _PersonsEdit:
    """Notes on the job how a person has changed its call, as that passes the wrappers."""

    def __init__(self, job: Record, layers: Sequence[Any], *, is_gated: bool) -> None:
        self._job, self._layers, self._is_gated = job, layers, is_gated
        self._calls: dict[int, Any] = {}
        self.is_disputed = False
        """It is older than a decision under `approve_tools` about another form of the call."""

    def note(self, depth: int, asked: Any) -> None:
        name, args = self._calls[depth] = asked.tool_call["name"], asked.tool_call["args"]
        if depth == 0 or not is_a(outer := self._layers[depth - 1], "HumanInTheLoopMiddleware"):
            return
        if self._calls[depth] != self._calls[depth - 1]:
            self.is_disputed = self._is_gated and outer.interrupt_mode != "per_call"
            self._job.update({"tool": name, "args": plain(args), "approved": "edited"})


async def call_wrapped(run: NodeRun, job: Record, call_id: str) -> tuple[Record, Outcome]:
    """The job with any edit of a person's, and the outcome that the wrappers have left.

    Arguments that another wrapper gives the tool, such as a key, are neither recorded nor streamed.
    """
    with ShownCall(run) as shown:
        job, outcome = await _through_wrappers(run, job, call_id, shown)
        return job, shown.end(outcome)


async def _through_wrappers(
    run: NodeRun, job: Record, call_id: str, shown: ShownCall
) -> tuple[Record, Outcome]:
    toolbox, made = run.toolbox, list[_Execution]()
    tool = toolbox.by_name.get(job["tool"] or "")
    seen = job["review"]["seen"] if "review" in job else run.state["turn"].get("seen", {})
    state = {**run.state_for_tools(), **seen}
    call = tool_call(name=job["tool"] or "", args=copy.deepcopy(job["args"] or {}), id=call_id)
    runtime = tool_runtime(run, state, get_config(), call_id, toolbox.sources)
    request = ToolCallRequest(call, tool.source if tool else None, state, runtime)

    layers, job = run.setup.app.hooks["wrap_tool_call"], job.copy()
    if run.setup.planning:
        layers = [each for each in layers if wraps_in_a_plan(each, job["tool"])]
    edit = _PersonsEdit(job, layers, is_gated=job["tool"] in run.setup.approve_tools)

    async def execute(asked: Any) -> Any:
        if edit.is_disputed:
            return ToolMessage(_EDITED_BEFORE_APPROVAL, tool_call_id=call_id, status="error")
        if asked.tool is not None:
            shown.start(asked.tool, job["args"] or {}, call_id)
        made.append(execution := await _execute(run, job, asked))
        if execution.outcome.stop_reason:
            raise Stop(execution.outcome.stop_reason)
        if execution.outcome.exception and _may_be_retried(run, execution):
            raise execution.outcome.exception
        return _as_returned(execution, asked.tool_call["id"])

    try:
        returned = await through(
            run, "wrap_tool_call", layers, request, execute, entering=edit.note
        )
    except Stop as stop:
        if not made:
            raise
        return made[-1].job, replace(_redacted(run, request, made[-1]), stop_reason=stop.reason)
    except Exception as error:
        if not made or error is not made[-1].outcome.exception or _is_to_raise(run, error):
            raise
        return made[-1].job, _redacted(run, request, made[-1])
    outcome = outcome_of_returned(returned)
    if not made:
        if isinstance(outcome.result, str) and _gives_data(tool):  # as from a cache or an emulator
            outcome.result = parse_container(outcome.result)
        return job, replace(outcome, rejected=outcome.error is not None)
    return made[-1].job, _with_data(outcome, made[-1], attempts=len(made))


async def _execute(run: NodeRun, job: Record, asked: Any) -> _Execution:
    known, args = run.toolbox, plain(asked.tool_call["args"])
    if asked.tool is None:
        error = unknown_tool(asked.tool_call["name"], known.by_name)
        return _Execution(job, Outcome(error=error), error)
    tool = known.tool_for(asked.tool)
    name = tool.spec.name
    if name != job["tool"] and name in run.setup.approve_tools:
        error = f"A middleware has turned the call into one of {name}, which needs approval."
        return _Execution(job, Outcome(error=error), error)

    def emit(event: Any) -> None:
        """No wrapper has seen the error that a retry's reason would give."""
        is_retry = isinstance(event, dict) and event.get("type") == "retry"
        run.emit(cast(Event, {**event, "reason": "A transient error."}) if is_retry else event)

    inner = replace(run, tool_state=asked.state, emit=emit)
    call_id, siblings = asked.tool_call["id"], known.sources
    outcome = await call_tool(
        inner, tool, args, step_id=job["id"], call_id=call_id, siblings=siblings, is_shown=False
    )
    content = outcome.result if outcome.blocks else outcome.error or as_text(outcome.result)
    return _Execution({**job, "tool": name}, outcome, content)


def _may_be_retried(run: NodeRun, execution: _Execution) -> bool:
    """Whether wrappers meet the failure as an exception, which they take for a reason to retry.

    Not after a person's refusal, nor after our timeout of a change, which may still be under way.
    """
    outcome, only_reads = execution.outcome, execution.job["tool"] in run.toolbox.read_only
    return not outcome.rejected and (only_reads or not isinstance(outcome.exception, TimedOut))


def _as_returned(execution: _Execution, call_id: str) -> Any:
    """An outcome as `ToolNode` would hand it to a wrapper."""
    outcome = execution.outcome
    if outcome.returned is not None:
        return outcome.returned
    return ToolMessage(
        copy.deepcopy(execution.content),
        tool_call_id=call_id,
        name=execution.job["tool"],
        artifact=outcome.artifact,
        status="success" if outcome.error is None else "error",
    )


def _with_data(left: Outcome, execution: _Execution, attempts: int) -> Outcome:
    """`left`, with the result as data again. Nothing that a wrapper took out comes back."""
    raw, said = execution.outcome, left.result
    left = replace(left, attempts=attempts + max(raw.attempts - 1, 0), rejected=raw.rejected)
    if raw.error is not None and left.error is None and not _says_success(left.message):
        # Words about an error, which a later step must not take for the result.
        return replace(left, result=None, blocks=False, error=as_text(said or "The tool failed."))
    if raw.error is not None or left.error is not None or not isinstance(said, str):
        return replace(left, rewritten=said != raw.result and left.artifact is raw.artifact)
    if isinstance(raw.result, str):
        is_same = said == raw.result
    else:  # a notice before the data is for a model, and a later step needs the data
        is_same = said == execution.content or said.endswith(f"\n{execution.content}")
    if is_same:
        return replace(left, result=raw.result)
    left = replace(left, rewritten=left.artifact is raw.artifact)
    return left if isinstance(raw.result, str) else replace(left, result=parse_container(said))


def _gives_data(tool: Tool | None) -> bool:
    return bool(tool and (tool.spec.returns or {}).get("type") in ("object", "array"))


def _says_success(message: ToolMessage | None) -> bool:
    """Whether a wrapper has set this status itself, and not left it at its default."""
    return message is not None and "status" in message.model_fields_set


def _is_to_raise(run: NodeRun, error: Exception) -> bool:
    """Whether a tool's exception is to end the run, as where its text is not for a model."""
    return any(
        is_a(each, "ToolErrorMiddleware")
        or getattr(each, "on_failure", None) == "error"
        or (is_a(each, "ToolRetryMiddleware") and not _is_among(error, each.retry_on))
        for each in run.setup.app.hooks["wrap_tool_call"]
    )


def _is_among(error: Exception, retry_on: Any) -> bool:
    """Whether a retry covers `error`. A timeout, or an error for the model, is never raised."""
    if isinstance(error, TimedOut | ToolException):
        return True
    return isinstance(error, retry_on) if isinstance(retry_on, tuple) else bool(retry_on(error))


def _redacted(run: NodeRun, request: Any, execution: _Execution) -> Outcome:
    """A failure with its text redacted. It was an exception while it passed the wrappers."""
    message = _as_returned(execution, request.tool_call["id"])
    for each in run.setup.app.middleware:
        if is_a(each, "PIIMiddleware"):
            message = each.wrap_tool_call(request, partial(_give, message))
    return _with_data(outcome_of_returned(message), execution, attempts=1)


def _give(message: Any, request: Any) -> Any:
    return message

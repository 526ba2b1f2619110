"""Do one job: a plan's step, one item of a `for_each`, or one call of an agent or a program."""

from __future__ import annotations

import hashlib
import time
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any

from langchain_core.messages import ToolMessage

from forethought.engine.commands import carry_out, messages_of, reply_with
from forethought.engine.middleware.results import screened, screeners
from forethought.engine.middleware.tool_calls import call_wrapped
from forethought.engine.node_run import NodeRun
from forethought.engine.provenance import made_up_value
from forethought.models.call import Request
from forethought.models.prompt import fixed, flexible
from forethought.models.protocols import read_answer
from forethought.plan.records import is_final, title
from forethought.plan.tool_spec import unknown_tool
from forethought.runtime.budget import Stop
from forethought.runtime.head_start import EarlyCall
from forethought.runtime.modes import Abandoned
from forethought.runtime.pauses import has_checkpointer
from forethought.runtime.tasks import gather, input_of, launch
from forethought.state import Record, Records
from forethought.text import MAX_NESTING, Unreadable
from forethought.text.shorten import shorten
from forethought.text.values import NotPlain, as_text, plain
from forethought.tools.call import argument_error, call_tool
from forethought.tools.outcome import Outcome, outcome_of_returned

JobWork = Callable[[NodeRun, Record], Awaitable[Record]]

_SUMMARIZED_CHARS = 400_000


async def perform(
    run: NodeRun, job: Record, call_id: str | None = None, work: JobWork | None = None
) -> Records:
    """Call the job's tool, or do `work`. With neither, the job is left to an agent.

    Gives its record, or none if the run was halted before it could start.
    """
    earlier = run.state["records"].get(job["id"])
    if earlier and (is_final(earlier) or earlier["status"] == "delegated"):
        return {job["id"]: earlier}
    if earlier and _is_decided(job, earlier):
        job = earlier  # the very call that the person, or the middleware, saw
    name = job.get("tool")
    tool = run.toolbox.by_name.get(name or "")
    if name is not None and tool is None and not run.setup.app.hooks["wrap_tool_call"]:
        error = unknown_tool(name, run.toolbox.by_name)
        return conclude(run, {**job, "status": "failed", "error": error})
    if refusal := await made_up_value(run, job):
        return conclude(run, {**job, "status": "failed", "error": refusal})
    if (name in run.setup.approve_tools and "approved" not in job) or needs_review(run, job):
        if problem := tool and argument_error(tool, job["args"] or {}):
            return conclude(run, {**job, "status": "failed", "error": problem})
        return {job["id"]: {**job, "status": "waiting"}}
    if not (name is not None or work):
        return {job["id"]: {**job, "status": "delegated"}}
    in_slot = partial(_in_slot, job=job, work=work or partial(_call, call_id=call_id))
    is_screened = name is not None and not run.setup.is_builtin(name) and screeners(run)
    if is_screened or (tool and run.setup.summarizes and "/" not in job["id"]):
        # A task of its own, so that a pause or a crash in what follows does not repeat the call.
        task = await launch(run, job["id"], in_slot, job, partial(halts, run))
        records = await gather(run, [task])
    else:
        records = await in_slot(run)
    if not records:
        return {}
    record = records[job["id"]].copy()
    if is_screened:
        record = await screened(run, record, call_id_of(run, job))
    await _summarize(run, record)
    return conclude(run, record)


def needs_review(run: NodeRun, job: Record) -> bool:
    """Whether a plan's call is still to be shown to the middleware's `after_model` hooks."""
    is_users = job.get("tool") is not None and not run.setup.is_builtin(job["tool"])
    return run.setup.reviews_calls and is_users and "review" not in job


def _is_decided(job: Record, earlier: Record) -> bool:
    """Whether an earlier decision was about this call: its step may have been edited since."""
    call = [job.get("tool"), job.get("args")]
    if "review" in earlier and earlier["review"]["asked"] == call:
        return True
    same = [earlier.get("tool"), earlier.get("args")] == call
    return earlier.get("approved") == "edited" or ("approved" in earlier and same)


async def _in_slot(run: NodeRun, *, job: Record, work: JobWork) -> Records:
    tool = run.toolbox.by_name.get(job.get("tool") or "")
    early = run.early_calls.get(job["id"])
    early = early if early and early.args == job["args"] else None
    # A graph used as a tool takes slots for its own calls, and would wait for ever on its own.
    slots = () if early or (tool and tool.is_graph) else run.slots
    async with run.acquire(*slots, until=run.ended):
        if not await _may_start(run, job, begun=bool(early)):
            return {}
        record = await timed(run, job, partial(_do, run, job, work, early))
        if halts(run, record):
            run.halted.set()  # before the slot goes to the next step
    return {job["id"]: record}


async def _may_start(run: NodeRun, job: Record, *, begun: bool) -> bool:
    """Whether the job starts. One that did before a pause or a crash goes on, come what may."""
    if not (run.setup.replan and has_checkpointer()):
        return begun or not run.halted.is_set()

    async def start() -> dict[str, Any]:
        if run.halted.is_set() and not begun:
            raise Abandoned
        return {}  # it is streamed as an update

    started = run.mode.start_task("start", start, input_of(job))
    await run.mode.wait(started)
    return not started.exception()


def halts(run: NodeRun, record: Record) -> bool:
    """Whether no new step may start after this. A program may yet catch a call that failed."""
    has_failed = record["status"] == "failed" and "/" not in record["id"]
    return "stop_reason" in record or (bool(run.setup.replan) and has_failed)


def announce(run: NodeRun, job: Record) -> None:
    """Emit the event that says that `job` has started. A program's goal is its code."""
    goal = title(job) if "code" in job else job.get("goal")
    name, tool, args = run.scope + job["id"], job.get("tool"), job.get("args")
    run.emit({"type": "step_started", "id": name, "goal": goal, "tool": tool, "args": args})


def conclude(run: NodeRun, record: Record) -> Records:
    """Emit the event for how `record` ended, and give it by its id."""
    name, status = run.scope + record["id"], record["status"]
    if status == "done":
        result, seconds = record.get("result"), record.get("seconds", 0)
        run.emit({"type": "step_finished", "id": name, "result": result, "seconds": seconds})
    elif status != "waiting" and status != "delegated":
        error = record.get("error") or ""
        run.emit({"type": "step_failed", "id": name, "status": status, "error": error})
    record.pop("evidence", None)
    if is_final(record):
        record.pop("review", None)
    return {record["id"]: record}


async def timed(run: NodeRun, job: Record, work: Callable[[], Awaitable[Record]]) -> Record:
    """Announce `job` and do `work`, noting when it ran. A `Stop` leaves it skipped."""
    started, clock = time.time(), time.monotonic()
    announce(run, job)
    try:
        record = await work()
    except Stop as stop:
        error = f"Not done: the run ended ({stop.reason})."
        return {**job, "status": "skipped", "error": error, "stop_reason": stop.reason}
    record.setdefault("started", started)
    record.setdefault("seconds", round(time.monotonic() - clock, 6))
    return record


async def _do(run: NodeRun, job: Record, work: JobWork, early: EarlyCall | None) -> Record:
    if early and (outcome := await _claim(run, job, early)):
        seconds = round((early.ended or time.time()) - early.started, 6)
        return {**_as_record(run, job, outcome, None), "started": early.started, "seconds": seconds}
    return await work(run, job)


async def _claim(run: NodeRun, job: Record, early: EarlyCall) -> Outcome | None:
    """The outcome of a call that began early. None if it must be made again, as after a pause."""

    def count() -> None:
        del run.early_calls[job["id"]]
        run.budget.add({"tool_calls": 1})

    await run.admit(count)
    try:
        await run.mode.wait(early.outcome)
    except BaseException:
        early.cancel()
        raise
    if early.outcome.exception():
        run.budget.add({"tool_calls": -1})
        return None
    outcome: Outcome = early.outcome.result()
    return outcome


async def _call(run: NodeRun, job: Record, call_id: str | None) -> Record:
    toolbox, name, args = run.toolbox, job["tool"] or "", job["args"] or {}
    tool, known_as = toolbox.by_name.get(name), call_id or call_id_of(run, job)
    if not call_id and (run.app.channels or (tool and tool.gives_commands)):
        # As in an agent, the last message asks for this call. A handoff passes that message on.
        messages = [*run.app.messages, reply_with({known_as: job})]
        run = replace(run, tool_state={**run.state_for_tools(), "messages": messages})
    if run.setup.app.hooks["wrap_tool_call"] and not run.setup.is_builtin(name):
        job, outcome = await call_wrapped(run, job, known_as)
    else:
        with run.app_channels():
            tool, siblings = toolbox.by_name[name], toolbox.sources
            outcome = await call_tool(
                run, tool, args, step_id=job["id"], call_id=known_as, siblings=siblings
            )
    return _as_record(run, job, outcome, call_id)


def call_id_of(run: NodeRun, job: Record) -> str:
    """An id for a plan's call, the same after a resume."""
    place = f"{run.state['turn']['key']}/{run.scope}{job['id']}"
    return f"call_{hashlib.sha256(place.encode()).hexdigest()[:20]}"


def _as_record(run: NodeRun, job: Record, outcome: Outcome, call_id: str | None) -> Record:
    outcome = carry_out(run, job, outcome, by_agent=bool(call_id))
    record: Record = {
        **job,
        "status": "done",
        "result": outcome.result,
        "attempts": outcome.attempts,
    }
    if outcome.error is not None:
        record |= {"status": "rejected" if outcome.rejected else "failed", "error": outcome.error}
    if outcome.stop_reason:
        record["stop_reason"] = outcome.stop_reason
    if outcome.artifact is not None and call_id and not run.setup.acting.is_nested:
        record["artifact"] = outcome.artifact
    elif outcome.artifact is not None and not outcome.rewritten:
        with suppress(NotPlain):
            record["artifact"] = plain(outcome.artifact, MAX_NESTING)
    if call_id and (messages := messages_of(outcome, call_id)):
        record["messages"] = messages
    if outcome.blocks:
        record["blocks"] = True
    return record


async def _summarize(run: NodeRun, record: Record) -> None:
    """Add a summary to the record of a long result, if there is a summarizer and it succeeds."""
    if not (run.setup.summarizes and record.get("tool")) or record.get("blocks"):
        return
    if "/" in record["id"]:  # only its program reads it
        return
    limit = run.limits.max_observation_chars
    if len(as_text(record.get("result"))) <= limit:
        return
    question = run.state.get("question") or run.request
    parts = [
        await run.system("summarizer"),
        flexible(f"Result:\n{shorten(record['result'], _SUMMARIZED_CHARS)}"),
        fixed(f"Request: {question}\nGoal: {title(record)}\nWrite at most {limit} characters."),
    ]
    with suppress(Stop, Unreadable):
        summary = read_answer(await run.ask(Request("summarizer", parts)), {})
        record["summary"] = f"[summary of a longer result] {shorten(summary, limit)}"


def answered_by(message: ToolMessage, job: Record) -> Record:
    """The record of a call that a middleware has answered. Its error is a refusal."""
    outcome = outcome_of_returned(message)
    if outcome.error is not None:
        return {**job, "status": "rejected", "error": outcome.error}
    return {**job, "status": "done", "result": outcome.result}

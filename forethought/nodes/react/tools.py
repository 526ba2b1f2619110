"""The `tools` node: run the calls of one reply side by side."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from itertools import takewhile
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage, messages_from_dict
from langgraph.config import get_config

from forethought.engine.conversation import summary_notes
from forethought.engine.jobs import answered_by, conclude, halts, perform
from forethought.engine.node_run import NodeRun
from forethought.engine.report import end_as_it_stands, end_turn
from forethought.nodes.react.edits import calls_in_message
from forethought.nodes.react.loops import is_stuck, with_round
from forethought.nodes.react.references import with_results
from forethought.plan.records import content_of, edit_notice, in_order, is_final
from forethought.plan.references import BadReference
from forethought.runtime.modes import Awaiting
from forethought.runtime.pauses import has_checkpointer
from forethought.runtime.streams import handlers_in
from forethought.runtime.tasks import run_each, run_unstored, side_by_side
from forethought.state import Call, Record, Records, StopReason, Update
from forethought.text import Unreadable
from forethought.text.values import as_text


async def run_calls(run: NodeRun) -> Update:
    if run.setup.app.middleware or run.setup.strategy:
        _record_others_answers(run)
    calls = calls_in_message(run)
    if calls != run.state["calls"]:
        run.keep(calls=calls)
    if not calls:
        return _without_calls(run)
    unanswered = [call for call in calls if not is_final(run.state["records"].get(call["id"]))]
    new = await _perform_all(run, unanswered)
    reason = next(
        (record["stop_reason"] for record in new.values() if "stop_reason" in record), None
    )
    if (
        reason and run.setup.acting.fail_tool
    ):  # it may go on with more budget, so its calls stay open
        answered = [c for c in unanswered if c["id"] in new and "stop_reason" not in new[c["id"]]]
        results = [tool_message(c, new[c["id"]]) for c in answered if is_final(new[c["id"]])]
        return {"records": new, "messages": run.outgoing(results), "stop_reason": reason}
    for call in unanswered if reason else ():
        if not is_final(new.get(call["id"])):
            error = f"Not done: the run ended ({reason})."
            new[call["id"]] = {**_job(call), "status": "skipped", "error": error}
    results = [tool_message(c, new[c["id"]]) for c in unanswered if is_final(new.get(c["id"]))]
    new = {**run.kept.get("records", {}), **new}
    records = {**run.state["records"], **new}
    is_over = all(is_final(records.get(call["id"])) for call in calls)
    # Providers want a call's results right after it, so what tools have added comes last.
    added = [m for call in calls if is_over for m in _beside(call, records[call["id"]])]
    update: Update = {
        "records": new,
        "messages": run.outgoing(results + added),
        "stop_reason": reason,
    }
    if not is_over:
        return update
    return _end_round(run, update, [records[call["id"]] for call in calls], records)


def _record_others_answers(run: NodeRun) -> None:
    """Give a record to each call that a hook or a strategy has answered in the tool's place."""
    after = takewhile(lambda message: message.type != "ai", reversed(run.state["messages"]))
    answers = {m.tool_call_id: m for m in after if isinstance(m, ToolMessage)}
    outputs = run.setup.strategy.outputs if run.setup.strategy else {}
    for call in run.state["calls"]:
        if call["call_id"] in answers and not is_final(run.state["records"].get(call["id"])):
            record = answered_by(answers[call["call_id"]], _job(call))
            if record["status"] == "rejected" and call["tool"] in outputs:
                record["status"] = "failed"
            run.add_records(conclude(run, record))


def _beside(call: Call, record: Record) -> list[Any]:
    given = [m for m in record.get("messages", ()) if m.get("tool_call_id") != call["call_id"]]
    return messages_from_dict([{"type": message["type"], "data": message} for message in given])


def _without_calls(run: NodeRun) -> Update:
    """End the turn if the agent's message was edited into plain text."""
    last = run.state["messages"][-1]
    if not (isinstance(last, AIMessage) and last.text and not last.tool_calls):
        return {}
    return end_turn(run, last, run.state["shortfall"] or "done")


def tool_message(call: Call, record: Record) -> ToolMessage:
    """The message that answers `call`, with the whole result. It is shortened when it is sent."""
    name, is_done = call["tool"] or None, record["status"] == "done"
    given: Any = next(iter(record.get("messages", ())), {})
    if given.get("tool_call_id") == call["call_id"]:
        message = ToolMessage(**given | {"name": given["name"] or name})
    else:
        content = as_text(record.get("result")) if is_done else f"Error: {record.get('error')}"
        message = ToolMessage(
            record["result"] if record.get("blocks") else edit_notice(record) + content,
            tool_call_id=call["call_id"],
            name=name,
            status="success" if is_done else "error",
        )
    message.artifact = record.get("artifact")
    if "summary" in record:
        notes = summary_notes(record["summary"], message.content)
        message.response_metadata = message.response_metadata | notes
    return message


async def _perform_all(run: NodeRun, calls: list[Call]) -> Records:
    works = {call["id"]: partial(_perform, call=call) for call in calls}
    if len(calls) > 1 and isinstance(run.mode, Awaiting) and not _needs_tasks(run):
        return await run_unstored(run, run.mode, works.values())
    if len(calls) > 1 or run.setup.summarizes:
        everything = partial(run_each, works=works, jobs=calls, halts=partial(halts, run))
        return await side_by_side(run, everything)
    return await works[calls[0]["id"]](run) if calls else {}


def _needs_tasks(run: NodeRun) -> bool:
    """Whether the calls' tasks would be stored or traced, or would launch tasks of their own."""
    is_noted = has_checkpointer() or handlers_in(get_config(), object)
    return bool(is_noted or run.setup.summarizes or run.setup.app.middleware)


async def _perform(run: NodeRun, *, call: Call) -> Records:
    job = _job(call)
    try:
        job["args"] = with_results(run, call["tool"], call["args"])
    except (Unreadable, BadReference) as error:
        return conclude(run, {**job, "status": "failed", "error": str(error)})
    return await perform(run, job, call["call_id"])


def _job(call: Call) -> Record:
    job = Record(id=call["id"], status="waiting", call_id=call["call_id"], goal=call["goal"])
    return {**job, "tool": call["tool"], "args": call["args"]}


def _end_round(run: NodeRun, update: Update, this_round: list[Record], records: Records) -> Update:
    rounds = run.state["rounds"] + 1
    fingerprints = with_round(run.state["fingerprints"], this_round)
    rejected = any(record["status"] == "rejected" for record in this_round) or (
        run.state["shortfall"] == "rejected" and _rejection_stands(records)
    )
    statuses = {record["status"] for record in this_round}
    failed = "failed" in statuses or (
        run.state["shortfall"] == "incomplete"
        and ("done" not in statuses or _change_is_missing(run, records))
    )
    shortfall: StopReason | None = "rejected" if rejected else "incomplete" if failed else None
    update |= {"calls": [], "rounds": rounds, "fingerprints": fingerprints, "shortfall": shortfall}
    if update["stop_reason"]:
        return update
    after = replace(run, state={**run.state, "records": records})
    if run.state["turn"].get("typed") and not run.setup.acting.is_nested:
        return {**update, **end_as_it_stands(after, shortfall or "done")}
    direct = [tool.name for tool in run.toolbox.sources if tool.return_direct]
    if all(record["status"] == "done" and record["tool"] in direct for record in this_round):
        ending = end_turn(after, AIMessage(content_of(this_round)), shortfall or "done")
        ending["turn"]["direct"] = True
        return {**update, **ending, "messages": update["messages"] + ending["messages"]}
    if rejected and run.setup.acting.is_nested:
        update["stop_reason"] = "rejected"
    elif is_stuck(fingerprints):
        update["stop_reason"] = "loop"
    elif rounds >= run.limits.max_iterations:
        update["stop_reason"] = "max_iterations"
    return update


def _change_is_missing(run: NodeRun, records: Records) -> bool:
    """Whether the last call that was to change something failed. No look-up makes up for that."""
    changing = run.toolbox.specs.keys() - run.toolbox.read_only
    calls = [record for record in in_order(records) if record.get("tool") in changing]
    return bool(calls) and calls[-1]["status"] == "failed"


def _rejection_stands(records: Records) -> bool:
    """Whether a tool was rejected, and no later call of it was approved."""
    decided = [r for r in in_order(records) if r["status"] in ("done", "rejected")]
    return "rejected" in {record["tool"]: record["status"] for record in decided}.values()

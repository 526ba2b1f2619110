"""The `tools` node: run the calls of one reply side by side."""

from __future__ import annotations

from collections.abc import Mapping
from concurrent.futures import Future
from dataclasses import replace
from functools import partial

from langchain_core.messages import AIMessage, ToolMessage

from forethought.nodes.conversation import NOTES
from forethought.nodes.evidence import edit_notice, in_order, is_final
from forethought.nodes.jobs import halts, perform
from forethought.nodes.loops import is_stuck, with_round
from forethought.nodes.node_run import NodeRun, Update
from forethought.nodes.report import end_turn
from forethought.runtime.tasks import Records, launch, side_by_side
from forethought.state import Call, Record
from forethought.text.values import as_text
from forethought.tools.arguments import fit


async def run_calls(run: NodeRun) -> Update:
    calls: list[Call] = run.state["calls"]
    unanswered = [call for call in calls if not is_final(run.state["records"].get(call["id"]))]
    new = await _perform_all(run, unanswered)
    reason = next(
        (record["stop_reason"] for record in new.values() if "stop_reason" in record), None
    )
    if reason and run.setup.fail_tool:  # it may go on with more budget, so its calls stay open
        answered = [c for c in unanswered if c["id"] in new and "stop_reason" not in new[c["id"]]]
        results = [tool_message(c, new[c["id"]]) for c in answered if is_final(new[c["id"]])]
        return {"records": new, "messages": run.outgoing(results), "stop_reason": reason}
    for call in unanswered if reason else ():
        if not is_final(new.get(call["id"])):
            error = f"Not done: the run ended ({reason})."
            new[call["id"]] = {**_job(run, call), "status": "skipped", "error": error}
    results = [tool_message(c, new[c["id"]]) for c in unanswered if is_final(new.get(c["id"]))]
    update: Update = {"records": new, "messages": run.outgoing(results), "stop_reason": reason}
    records = {**run.state["records"], **new}
    if not all(is_final(records.get(call["id"])) for call in calls):
        return update
    return _end_round(run, update, [records[call["id"]] for call in calls], records)


def tool_message(call: Call, record: Record) -> ToolMessage:
    """The whole result is stored. It is shortened each time that it is sent."""
    done = record["status"] == "done"
    content = as_text(record.get("result")) if done else f"Error: {record.get('error')}"
    return ToolMessage(
        record["result"] if record.get("blocks") else edit_notice(record) + content,
        tool_call_id=call["call_id"],
        name=call["tool"] or None,
        status="success" if done else "error",
        artifact=record.get("artifact"),
        response_metadata={NOTES: {"summary": record["summary"]}} if "summary" in record else {},
    )


async def _perform_all(run: NodeRun, calls: list[Call]) -> Records:
    def work(call: Call) -> partial:  # type: ignore[type-arg]
        return partial(perform, job=_job(run, call), call_id=call["call_id"])

    async def launch_all(run: NodeRun) -> Mapping[str, Future[Records]]:
        return {c["id"]: await launch(run, c["id"], work(c), partial(halts, run)) for c in calls}

    if len(calls) > 1 or run.setup.summarizes:
        return await side_by_side(run, launch_all)
    return await work(calls[0])(run) if calls else {}


def _job(run: NodeRun, call: Call) -> Record:
    spec = run.setup.toolbox.specs.get(call["tool"])
    args = fit(call["args"], spec and spec.parameters)
    return {
        "id": call["id"],
        "status": "waiting",
        "goal": call["goal"],
        "tool": call["tool"],
        "args": args,
    }


def _end_round(run: NodeRun, update: Update, this_round: list[Record], records: Records) -> Update:
    rounds = run.state["rounds"] + 1
    fingerprints = with_round(run.state["fingerprints"], this_round)
    rejected = any(record["status"] == "rejected" for record in this_round) or (
        run.state["shortfall"] == "rejected" and _rejection_stands(records)
    )
    # A call that never ran, for a wrong name or argument, is the agent's slip and no missing fact.
    failed = any(record["status"] == "failed" and record.get("attempts") for record in this_round)
    # Nor does such a call make up for one that failed before.
    made_up_for = any(record["status"] == "done" for record in this_round)
    failed |= run.state["shortfall"] == "incomplete" and not made_up_for
    shortfall = "rejected" if rejected else "incomplete" if failed else None
    update |= {"calls": [], "rounds": rounds, "fingerprints": fingerprints, "shortfall": shortfall}
    if update["stop_reason"]:
        return update
    tools = run.setup.toolbox.by_name
    if all(
        r["status"] == "done" and tools[r["tool"] or ""].source.return_direct for r in this_round
    ):
        answer = AIMessage("\n\n".join(as_text(record["result"]) for record in this_round))
        ending = end_turn(replace(run, state={**run.state, "records": records}), answer, "done")
        return {**update, **ending, "messages": update["messages"] + ending["messages"]}
    if rejected and run.setup.nested:
        update["stop_reason"] = "rejected"
    elif is_stuck(fingerprints):
        update["stop_reason"] = "loop"
    elif rounds >= run.limits.max_iterations:
        update["stop_reason"] = "max_iterations"
    return update


def _rejection_stands(records: Records) -> bool:
    """It does until a later call of that tool is approved."""
    decided = [r for r in in_order(records) if r["status"] in ("done", "rejected")]
    return "rejected" in {record["tool"]: record["status"] for record in decided}.values()

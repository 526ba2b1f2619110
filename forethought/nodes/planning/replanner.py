"""The `replanner` node: rewrite what remains of the plan."""

from __future__ import annotations

from typing import cast

from forethought.engine.node_run import NodeRun
from forethought.engine.shortlist import shortlist
from forethought.models.prompt import Part, fixed, flexible
from forethought.nodes.planning import prompts
from forethought.nodes.planning.planner import (
    drafts_in,
    plan_format,
    plan_request,
    propose,
    send_back,
)
from forethought.nodes.planning.revision import checked, earlier_work, replan_reason
from forethought.plan.progress import pending, steps_of, with_status
from forethought.plan.records import account, is_final, items_by_step, step_of
from forethought.plan.steps import next_number, same_steps
from forethought.state import Plan, Step, Update
from forethought.text import Unreadable
from forethought.text.shorten import shorten
from forethought.text.values import as_text


async def revise_plan(run: NodeRun) -> Update:
    state = run.state
    failed, earlier = with_status(state, "failed"), earlier_work(run)
    if not state["repair"]:
        run.emit({"type": "replan", "reason": replan_reason(state)})
    offered, situation = await shortlist(run), _situation(run, failed)
    reply = await run.ask(
        await plan_request(run, "replanner", offered, situation, may_keep=not failed)
    )
    try:
        drafts = drafts_in(run, "replanner", reply)
        if drafts.keep:
            return _unchanged(run, failed)
        if again := offered.second_try("replanner", (draft.tool for draft in drafts.steps)):
            return again
        plan = checked(run, drafts, earlier)
    except Unreadable as error:
        return send_back(run, "replanner", reply, error)
    new = [step for step in plan["steps"] if step["id"] not in earlier.finished]
    unfinished = [step for step in steps_of(state) if step["id"] not in earlier.finished]
    if failed and not new and "answer" not in plan:
        return {"repair": None, "stop_reason": "incomplete"}
    reordered = [step.get("needs") for step in unfinished] != [step.get("needs") for step in new]
    if same_steps(unfinished, new) and (failed or not (reordered or "answer" in plan)):
        return _unchanged(run, failed)
    return propose(run, plan)


def _unchanged(run: NodeRun, failed: list[Step]) -> Update:
    if run.state["objection"] and not failed:  # the person has asked for something else since
        return propose(run, cast(Plan, run.state["plan"]))
    return {"repair": None, "stop_reason": "loop" if failed else None}


def _situation(run: NodeRun, failed: list[Step]) -> list[Part]:
    state, limit = run.state, run.limits.max_observation_chars
    records = state["records"]
    items, parts = items_by_step(records), [fixed("The steps so far:")]
    for step in steps_of(state):
        if is_final(own := records.get(step["id"])) or items[step["id"]]:
            parts.append(flexible(account(step, own, items[step["id"]], limit)))
    planned = {step["id"] for step in steps_of(state)}
    for key, record in records.items():
        current = step_of(key) in planned
        if record["status"] == "failed" and not current:
            tried = record.get("tool") and f"{record['tool']} {as_text(record['args'])}"
            parts.append(flexible(f"Failed before: {tried or record['goal']}: {record['error']}"))
        elif record["status"] == "failed" and record.get("tool"):
            parts.append(flexible(f"{key} was called with {shorten(record['args'], limit)}"))
    parts.append(fixed(f"Not yet run: {as_text(pending(state))}"))
    next_id = f"E{next_number(state['plan_rounds'])}"
    task = prompts.AFTER_FAILURE if failed else prompts.REVIEW
    return [*parts, fixed(task.format(next_id=next_id, form=plan_format(run, "replanner")))]

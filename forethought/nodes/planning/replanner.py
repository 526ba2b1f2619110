"""The `replanner` node: rewrite what remains of the plan."""

from __future__ import annotations

from typing import cast

from forethought.engine.node_run import NodeRun
from forethought.engine.self_checks import check_relevance
from forethought.engine.shortlist import shortlist
from forethought.models.prompt import Part, fixed, flexible
from forethought.nodes.planning import prompts
from forethought.nodes.planning.planner import (
    drafts_in,
    for_other_tools,
    plan_format,
    plan_request,
    propose,
    send_back,
)
from forethought.nodes.planning.revision import checked, earlier_work, replan_reason
from forethought.plan.progress import pending, replaced_steps, steps_of, with_status
from forethought.plan.steps import next_number, same_steps
from forethought.state import Plan, Step, Update
from forethought.text import Unreadable
from forethought.text.shorten import is_shortened, shorten


async def revise_plan(run: NodeRun) -> Update:
    state = run.state
    failed, earlier = with_status(state, "failed"), earlier_work(run)
    if not state["repair"]:
        run.emit({"type": "replan", "reason": replan_reason(state)})
    situation = _situation(run, failed)
    offered = await shortlist(run)
    request = await plan_request(run, "replanner", offered, situation, may_keep=not failed)
    reply = await run.ask(request, for_other_tools("replanner", situation, may_keep=not failed))
    try:
        drafts = drafts_in(run, "replanner", reply)
        if drafts.keep:
            return _unchanged(run, failed)
        if again := offered.second_try("replanner", drafts.tools):
            return again
        plan = await checked(run, drafts, earlier)
        await check_relevance(run, "replanner", drafts.tools)
    except Unreadable as error:
        return send_back(run, "replanner", reply, error)
    new = [step for step in plan["steps"] if step["id"] not in earlier.finished]
    unfinished = [step for step in steps_of(state) if step["id"] not in earlier.finished]
    if "reply" in plan:
        return propose(run, plan)
    if failed and not new and "answer" not in plan:
        return {"repair": None, "stop_reason": "incomplete"}
    reordered = [step.get("needs") for step in unfinished] != [step.get("needs") for step in new]
    ends_otherwise = "answer" in plan or (new and plan.get("more") != run.plan().get("more"))
    if same_steps(unfinished, new) and (failed or not (reordered or ends_otherwise)):
        return _unchanged(run, failed)
    return propose(run, plan)


def _unchanged(run: NodeRun, failed: list[Step]) -> Update:
    if run.state["objection"] and not failed:  # the person has asked for something else since
        return propose(run, cast(Plan, run.state["plan"]))
    return {"repair": None, "stop_reason": "loop" if failed else None}


def _situation(run: NodeRun, failed: list[Step]) -> list[Part]:
    is_program = plan_format(run, "replanner").layout == "program"
    if is_program and (told := run.profile("replanner").progress()):
        return told
    state, accountant = run.state, run.accountant(for_planner=True)
    begun = [step for step in steps_of(state) if accountant.has_begun(step["id"])]
    accounts = accountant.of_plan(begun, replaced_steps(state))
    if run.profile("replanner").reads_results and any(map(is_shortened, accounts)):
        run.offer_reader()
    left = pending(state)
    task = prompts.AFTER_FAILURE if failed else prompts.REVIEW if left else prompts.PLAN_ON
    next_id = f"E{next_number(state['plan_rounds'])}"
    notes = [
        f"Not yet run: {shorten(left, run.limits.evidence_chars)}" if failed or left else "",
        prompts.FIRST_PART if run.plan().get("more") else "",
        prompts.REWRITE_PROGRAM if any("code" in step for step in failed) else "",
        task.format(next_id=next_id, form=plan_format(run, "replanner")),
    ]
    return [fixed("The steps so far:"), *map(flexible, accounts), fixed(*filter(None, notes))]

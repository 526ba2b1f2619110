"""Put a new plan in the place of what remains of the old one."""

from __future__ import annotations

from forethought.engine.edits import plan_mark
from forethought.engine.jobs import conclude
from forethought.engine.node_run import NodeRun
from forethought.parsing.drafts import Drafts
from forethought.parsing.numbering import Earlier, checked_plan
from forethought.plan.progress import pending, with_status
from forethought.plan.records import unstarted
from forethought.plan.references import as_literal, map_strings
from forethought.plan.steps import is_like
from forethought.state import Plan, Records, Replanning, RunState, Step, Update


def earlier_work(run: NodeRun) -> Earlier:
    state, read_only = run.state, run.toolbox.read_only
    finished = {step["id"]: step for step in with_status(state, "done")}
    effects: dict[str, Step] = {
        name: {**step, "args": map_strings(state["records"][name]["args"], as_literal)}
        for name, step in (finished if with_status(state, "failed") else {}).items()
        if "tool" in step and step["tool"] not in read_only
    }
    remaining = {step["id"]: step for step in pending(state)}
    return Earlier(finished, remaining, frozenset(state["plan_rounds"]), effects, read_only)


def checked(run: NodeRun, drafts: Drafts, earlier: Earlier) -> Plan:
    specs, most = run.toolbox.specs, run.limits.max_plan_steps
    return checked_plan(drafts, specs, most, earlier, run.planning.subagents)


def replan_reason(state: RunState) -> str:
    failed = [state["records"][step["id"]] for step in with_status(state, "failed")]
    return "; ".join(f"{r['id']} failed: {r['error']}" for r in failed) or "a step finished"


def give_up_on(run: NodeRun, step: Step, why: str) -> Records:
    record = unstarted(step, run.state["plan_rounds"])
    record["steps"] = run.state["records"].get(step["id"], record).get("steps", [])
    return conclude(run, {**record, "error": why})


def adopt(run: NodeRun, plan: Plan) -> Update:
    state = run.state
    rounds, replans = dict(state["plan_rounds"]), list(state["replans"])
    ids = [step["id"] for step in plan["steps"]]
    added = [name for name in ids if name not in rounds]
    if state["plan"] is not None:
        failed = [step["id"] for step in with_status(state, "failed")]
        new = [step for step in plan["steps"] if step["id"] in added]
        only_restates = all(any(is_like(step, old) for old in pending(state)) for step in new)
        made_up_for = not (failed and only_restates)
        reason = replan_reason(state)
        replans.append(
            Replanning(reason=reason, failed=failed, added=added, made_up_for=made_up_for)
        )
    dropped: Records = {}
    for step in pending(state):
        if step["id"] not in ids:
            dropped |= give_up_on(run, step, "The replanner replaced it.")
    rounds |= dict.fromkeys(added, len(replans))
    shown = dict(run.plan(plan))
    run.emit({"type": "plan_made", "plan": shown, "plan_round": len(replans)})
    return {
        "plan": plan,
        "turn": {**state["turn"], "plan": plan_mark(plan)},
        "plan_rounds": rounds,
        "replans": replans,
        "records": dropped,
        "proposal": None,
    }

"""Take in a plan that `update_state` has changed, or that is to run again from one of its steps."""

from __future__ import annotations

from functools import partial

from forethought.engine.node_run import NodeRun
from forethought.engine.options import check_names
from forethought.engine.prompts import NO_REPLANNER
from forethought.errors import ConfigurationError
from forethought.parsing.saved_plan import read_saved_plan
from forethought.plan.progress import outdated, steps_of
from forethought.plan.records import step_of
from forethought.plan.steps import PLAN_VERSION, mark_of
from forethought.state import Plan, Records, RunState, Update
from forethought.text.values import as_text


async def given_plan(run: NodeRun, given: object, inputs: object) -> Plan:
    """A plan that a person wrote, with its inputs filled in and checked against the tools.

    Results that it has outdated are dropped, so that their steps run again.
    """
    if run.setup.reader in as_text(given):
        run.offer_reader()
    specs, most, subagents = run.toolbox.specs, run.limits.max_plan_steps, run.planning.subagents
    plan = await run.mode.call(partial(read_saved_plan, given, inputs, specs, most, subagents))
    if plan.get("more") and not run.setup.replan:
        raise ConfigurationError(f"The saved plan cannot run. {NO_REPLANNER}")
    run.drop_records(outdated(run.plan(plan), run.state["records"]))
    run.vouch_for(given, run.state.get("plan_inputs"))
    return plan


async def edited_plan(run: NodeRun, plan: Plan) -> Plan:
    try:
        return await given_plan(run, {"version": PLAN_VERSION} | dict(plan), {})
    except ConfigurationError as error:
        raise ConfigurationError(str(error).replace("saved plan", "edited plan", 1)) from None


async def accept_edited_plan(run: NodeRun) -> None:
    """Check a plan that was changed in the state as a saved one is, and enter its new steps."""
    state, plan = run.state, run.state.get("plan")
    if plan is None or state["turn"].get("plan") == mark_of(plan):
        return
    rounds = state["plan_rounds"]
    # A turn that was stored without a mark has a checked plan, unless that has grown since.
    if "plan" in state["turn"] or any(step["id"] not in rounds for step in plan["steps"]):
        plan = await edited_plan(run, plan)
    ids = [step["id"] for step in plan["steps"]]
    known = {*ids, *run.state["records"]}
    kept = {name: number for name, number in rounds.items() if name in known}
    run.keep(
        plan=plan,
        plan_rounds=kept | {name: len(state["replans"]) for name in ids if name not in kept},
        turn={**run.state["turn"], "plan": mark_of(plan)},
    )


def rerun(state: RunState) -> Update:
    """How a turn begins that has `rerun_from`: with the last turn's plan, and its results."""
    chosen, ids = state["rerun_from"], [step["id"] for step in steps_of(state)]
    if state.get("saved_plan") is not None:
        raise ConfigurationError("Give either rerun_from or saved_plan, not both.")
    if not ids:
        raise ConfigurationError("rerun_from needs a thread whose last turn had a plan.")
    check_names("step in rerun_from", [chosen], ids)
    records: Records = {}
    for key, record in state["records"].items():
        has_ended = record["status"] in ("done", "failed", "rejected")
        if has_ended and "stop_reason" not in record and step_of(key) in ids:
            records[key] = {**record, "plan_round": 0}
            if step_of(key) == chosen:
                records[key]["step"] = "outdated"
    route = {key: value for key, value in state["details"].items() if key == "route"}
    return {"saved_plan": dict(state["plan"] or {}), "records": records, "details": route}

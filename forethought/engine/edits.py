"""Take in a plan that `update_state` has changed."""

from __future__ import annotations

import hashlib
import json
from functools import partial

from forethought.engine.node_run import NodeRun
from forethought.engine.prompts import NO_REPLANNER
from forethought.errors import ConfigurationError
from forethought.parsing.saved_plan import read_saved_plan
from forethought.plan.steps import PLAN_VERSION
from forethought.state import Plan
from forethought.text.values import as_text


def plan_mark(plan: Plan) -> str:
    """Tells a plan that has been checked from any other."""
    return hashlib.sha256(json.dumps(plan, sort_keys=True, default=str).encode()).hexdigest()[:32]


async def given_plan(run: NodeRun, given: object, inputs: object) -> Plan:
    """A plan that a person wrote, with its inputs filled in and checked against the tools."""
    if run.setup.reader in as_text(given):
        run.offer_reader()
    specs, most, subagents = run.toolbox.specs, run.limits.max_plan_steps, run.planning.subagents
    plan = await run.mode.call(partial(read_saved_plan, given, inputs, specs, most, subagents))
    if plan.get("more") and not run.setup.replan:
        raise ConfigurationError(f"The saved plan cannot run. {NO_REPLANNER}")
    return plan


async def accept_edited_plan(run: NodeRun) -> None:
    """Check a plan that was changed in the state as a saved one is, and enter its new steps."""
    state, plan = run.state, run.state.get("plan")
    if plan is None or state["turn"].get("plan") == plan_mark(plan):
        return
    rounds = state["plan_rounds"]
    # A turn that was stored without a mark has a checked plan, unless that has grown since.
    if "plan" in state["turn"] or any(step["id"] not in rounds for step in plan["steps"]):
        try:
            plan = await given_plan(run, {"version": PLAN_VERSION} | dict(plan), {})
        except ConfigurationError as error:
            raise ConfigurationError(str(error).replace("saved plan", "edited plan", 1)) from None
    ids = [step["id"] for step in plan["steps"]]
    known = {*ids, *state["records"]}
    kept = {name: number for name, number in rounds.items() if name in known}
    run.keep(
        plan=plan,
        plan_rounds=kept | {name: len(state["replans"]) for name in ids if name not in kept},
        turn={**run.state["turn"], "plan": plan_mark(plan)},
    )

"""Put a new plan in the place of what remains of the old one."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial

from forethought.engine.jobs import conclude
from forethought.engine.node_run import NodeRun
from forethought.engine.prompts import NO_REPLANNER
from forethought.parsing.drafts import Drafts
from forethought.parsing.numbering import Earlier, checked_plan
from forethought.plan.kind import body_of, kind_of
from forethought.plan.kinds.code import with_own_inputs
from forethought.plan.progress import pending, steps_of, wants_more, with_status
from forethought.plan.records import unstarted
from forethought.plan.references import as_literal, map_strings
from forethought.plan.steps import is_like, mark_of
from forethought.state import Plan, Records, Replanning, RunState, Step, Update
from forethought.text import Unreadable
from forethought.tools.reader import with_reference


def earlier_work(run: NodeRun) -> Earlier:
    state, read_only = run.state, run.toolbox.read_only
    finished = {step["id"]: step for step in with_status(state, "done")}
    effects: dict[str, Step] = {
        name: {**step, "args": map_strings(state["records"][name]["args"], as_literal)}
        for name, step in (finished if with_status(state, "failed") else {}).items()
        if "tool" in step and step["tool"] not in read_only
    }
    if with_status(state, "failed"):
        effects |= {n: s for n, s in finished.items() if "code" in s and changes_of(run, s)}
    remaining = {step["id"]: step for step in pending(state)}
    return Earlier(finished, remaining, frozenset(state["plan_rounds"]), effects, read_only)


async def checked(run: NodeRun, drafts: Drafts, earlier: Earlier) -> Plan:
    """The plan that `drafts` describe. Raises `Unreadable` with what is wrong, in words."""
    if drafts.more and not run.setup.replan:
        raise Unreadable(NO_REPLANNER)
    given = {key: v for step in steps_of(run.state) for key, v in step.get("inputs", {}).items()}
    for draft in drafts.steps:
        if draft.tool == run.setup.reader:
            run.offer_reader()
            draft.args = with_reference(draft.args)
        if "code" in draft.other:  # a rewritten program still has the saved plan's inputs
            draft.other = with_own_inputs(draft.other["code"], given) | draft.other
    specs, most = run.toolbox.specs, run.limits.max_plan_steps
    check = partial(checked_plan, drafts, specs, most, earlier, run.planning.subagents)
    # The check of a program waits for the sandbox.
    plan = await run.mode.call(check) if any(draft.other for draft in drafts.steps) else check()
    # A tool that a wrapper has added is known only to that wrapper once the plan runs.
    added = specs.keys() - run.setup.toolbox.specs.keys() - {run.setup.reader}
    for step in plan["steps"] if added else ():
        if "code" in step and (called := added.intersection(kind_of(step).tools(step, specs))):
            raise Unreadable(f"Code cannot call {min(called)}. Give that call a step of its own.")
    return plan


def changes_of(run: NodeRun, step: Step) -> list[str]:
    """The tools that `step` can call and that are not `read_only`."""
    toolbox = run.toolbox
    is_agents = run.planning.goals == "agent" and kind_of(body_of(step)).key == "goal"
    tools = toolbox.specs if is_agents else kind_of(step).tools(step, toolbox.specs)
    return [name for name in tools if name not in toolbox.read_only]


def _changes(run: NodeRun, steps: Iterable[Step]) -> bool:
    return any(changes_of(run, step) for step in steps)


def _makes_up(run: NodeRun, plan: Plan, new: list[Step]) -> bool:
    """Whether `plan` makes up for the failed steps. A look does not, until a change follows it."""
    if "reply" in plan:
        return _was_a_guard(run)
    if plan.get("more") and _changes(run, with_status(run.state, "failed")):
        return _changes(run, new)
    return not all(any(is_like(step, old) for old in pending(run.state)) for step in new)


def _was_a_guard(run: NodeRun) -> bool:
    """Whether the steps that failed were the plan's own checks, and have held back a change."""
    failed, records = with_status(run.state, "failed"), run.state["records"]
    held_back = _changes(run, [*failed, *pending(run.state)])
    return held_back and all(records[step["id"]].get("declined") for step in failed)


def replan_reason(state: RunState) -> str:
    failed = [state["records"][step["id"]] for step in with_status(state, "failed")]
    otherwise = "the plan asked for more" if wants_more(state) else "a step finished"
    return "; ".join(f"{r['id']} failed: {r['error']}" for r in failed) or otherwise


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
        made_up_for = not failed or _makes_up(run, plan, new)
        failures = [number for number, past in enumerate(replans) if past["failed"]]
        if failures and wants_more(state) and not failed and _changes(run, new):
            replans[failures[-1]] = {**replans[failures[-1]], "made_up_for": True}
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
        "turn": {**state["turn"], "plan": mark_of(plan)},
        "plan_rounds": rounds,
        "replans": replans,
        "records": dropped,
        "proposal": None,
    }

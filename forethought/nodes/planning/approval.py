"""A planning pattern's `approval` node: a person decides on a plan, or on the calls that wait."""

from __future__ import annotations

from dataclasses import replace

from forethought.engine.approval import (
    decided_by_person,
    edited_action,
    message_of,
    pause,
    review_calls,
)
from forethought.engine.edits import edited_plan
from forethought.engine.jobs import needs_review
from forethought.engine.node_run import NodeRun
from forethought.nodes.planning.review import review_by_hooks
from forethought.nodes.planning.revision import adopt, changes_of, checked, earlier_work
from forethought.parsing.drafts import read_drafts
from forethought.plan.kind import kind_of
from forethought.plan.progress import undecided
from forethought.plan.records import title
from forethought.plan.steps import mark_of
from forethought.state import Objection, Plan, Step, Update
from forethought.text import Unreadable

_LEGEND = "#E1 is the result of step E1. What is quoted, as in {{'#'}}, is plain text."


@decided_by_person
async def approve_plan_or_calls(run: NodeRun) -> Update:
    proposal = run.state["proposal"]
    if not proposal and (jobs := [job for job in undecided(run.state) if needs_review(run, job)]):
        return await review_by_hooks(run, jobs)
    return await _review_plan(run, proposal) if proposal else {"records": review_calls(run)}


async def _review_plan(run: NodeRun, proposal: Plan) -> Update:
    if run.state["turn"].get("proposal") not in (None, mark_of(proposal)):
        proposal = await edited_plan(run, proposal)
    earlier = earlier_work(run)
    steps = [step for step in proposal["steps"] if step["id"] not in earlier.finished]
    args = {"steps": steps, **{k: v for k, v in proposal.items() if k in ("answer", "more")}}
    listing = "\n".join(f"{step['id']}: {title(step)}{_reach(run, step)}" for step in steps)
    if proposal.get("more"):
        listing += "\nMore steps will be planned from these results, and put to you."
    if "{{'" in listing:
        listing += f"\n\n{_LEGEND}"
    (decision,) = pause(run, [("plan", args, f"The plan needs approval.\n\n{listing}")])
    if decision["type"] != "approve" and run.setup.plan_library:
        run.mark(corrected=True)
    if decision["type"] == "reject":
        if message := message_of(decision):
            run.vouch_for(message)
            objection: Objection = {"message": message, "plan": {**proposal, "steps": steps}}
            return {"proposal": None, "objection": objection}
        return {"proposal": None, "stop_reason": "rejected"}
    if decision["type"] == "edit":
        _, edited = edited_action(decision, "plan")
        if not isinstance(edited.get("steps"), list):
            raise Unreadable('An edited plan\'s "args" must hold a list of "steps".')
        run.vouch_for(edited)
        drafts = read_drafts(edited, run.toolbox.specs)
        for draft in drafts.steps:
            draft.loose = False
        # The person chose each step, so none is dropped as a repeat of a finished one.
        proposal = await checked(run, drafts, replace(earlier, effects={}))
    return adopt(run, proposal)


def _reach(run: NodeRun, step: Step) -> str:
    """The tools that a program can call, with those marked that change things."""
    if "code" not in step:
        return ""
    changing = changes_of(run, step)
    tools = kind_of(step).tools(step, run.toolbox.specs)
    named = [f"{name} ({'changes things' if name in changing else 'only reads'})" for name in tools]
    return f"\n  It can call: {', '.join(named) or 'no tool'}."

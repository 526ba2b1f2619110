"""The `fallback` node: hand what a failed plan has found to a ReAct agent."""

from __future__ import annotations

from forethought.engine.node_run import NodeRun
from forethought.engine.report import plan_as_run
from forethought.nodes.planning import prompts
from forethought.nodes.planning.reuse import settle
from forethought.nodes.planning.revision import give_up_on
from forethought.nodes.planning.solver import results_so_far
from forethought.plan.progress import pending, with_status
from forethought.plan.steps import mark_of
from forethought.state import Records, Update


async def hand_over(run: NodeRun) -> Update:
    state, reason = run.state, run.state["stop_reason"] or "incomplete"
    await settle(run, reason)
    results = _results_as_text(run)
    left: Records = {}
    for step in pending(state):
        left |= give_up_on(run, step, "An agent took over.")
    replans = {"replans": state["replans"]} if run.setup.replan else {}
    run.note(fallback={"pattern": "react", "reason": reason}, **replans)
    run.emit({"type": "fallback", "pattern": "react", "reason": reason})
    if plan := plan_as_run(run):
        run.mark(plan=mark_of(plan))
    return {
        "plan": plan,
        "records": left,
        "briefing": prompts.TAKING_OVER.format(results=results) if results else None,
        # An answer without one good call has not made up for the failure.
        "shortfall": "incomplete" if with_status(state, "failed") or left else None,
        "stop_reason": None,
        "repair": None,
    }


async def brief_agent(run: NodeRun) -> Update:
    """Tell the agent of a user's own pattern what the plan before it has done."""
    results = _results_as_text(run)
    told = [results and prompts.ALREADY_DONE.format(results=results), run.state["briefing"]]
    return {
        "briefing": "\n\n".join(filter(None, told)) or None,
        "shortfall": "incomplete" if with_status(run.state, "failed") else None,
    }


def _results_as_text(run: NodeRun) -> str:
    return "\n".join(part.messages[0].text for part in results_so_far(run))

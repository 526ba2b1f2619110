"""The `fallback` node: hand what a failed plan has found to a ReAct agent."""

from __future__ import annotations

from forethought.nodes.node_run import NodeRun, Update
from forethought.nodes.progress import pending, with_status
from forethought.nodes.report import plan_as_run
from forethought.nodes.revision import give_up_on
from forethought.nodes.solver import results_so_far
from forethought.prompts import formats
from forethought.runtime.tasks import Records


async def hand_over(run: NodeRun) -> Update:
    state, reason = run.state, run.state["stop_reason"] or "incomplete"
    results = _results_as_text(run)
    left: Records = {}
    for step in pending(state):
        left |= give_up_on(run, step, "An agent took over.")
    replans = {"replans": state["replans"]} if run.setup.replan else {}
    run.note(fallback={"pattern": "react", "reason": reason}, **replans)
    run.emit({"type": "fallback", "pattern": "react", "reason": reason})
    return {
        "plan": plan_as_run(run),
        "records": left,
        "briefing": formats.TAKING_OVER.format(results=results) if results else None,
        # An answer without one good call has not made up for the failure.
        "shortfall": "incomplete" if with_status(state, "failed") or left else None,
        "stop_reason": None,
        "repair": None,
    }


async def brief_agent(run: NodeRun) -> Update:
    """In a pattern of the user's own, the agent may follow a plan that went well."""
    results = _results_as_text(run)
    told = [results and formats.ALREADY_DONE.format(results=results), run.state["briefing"]]
    return {
        "briefing": "\n\n".join(filter(None, told)) or None,
        "shortfall": "incomplete" if with_status(run.state, "failed") else None,
    }


def _results_as_text(run: NodeRun) -> str:
    return "\n".join(part.messages[0].text for part in results_so_far(run))

"""The `approval` node: pause for a person, with the payload of LangChain's human-in-the-loop."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from langgraph.types import interrupt

from forethought.nodes.evidence import title
from forethought.nodes.jobs import conclude
from forethought.nodes.node_run import NodeRun, Update
from forethought.nodes.progress import undecided
from forethought.nodes.revision import adopt, checked, earlier_work
from forethought.nodes.tools import tool_message
from forethought.parsing.drafts import read_drafts
from forethought.plan.tool_spec import unknown_tool
from forethought.runtime.pauses import forget_answer
from forethought.runtime.tasks import Records
from forethought.state import Plan, Record
from forethought.text import Unreadable
from forethought.text.values import as_text, plain
from forethought.tools.call import argument_error

_DECISIONS = ["approve", "edit", "reject"]
_LEGEND = "#E1 is the result of step E1. What is quoted, as in {{'#'}}, is plain text."


async def ask_person(run: NodeRun) -> Update:
    try:
        if proposal := run.state.get("proposal"):
            return {"objection": None, **_review_plan(run, proposal)}
        return {"objection": None, **_review_calls(run, undecided(run.state))}
    except Unreadable as problem:
        # Raising would leave the bad value stored as the answer to this pause.
        return {"objection": {"problem": str(problem)}}
    finally:
        await forget_answer(run.mode)


def _review_plan(run: NodeRun, proposal: Plan) -> Update:
    earlier = earlier_work(run)
    steps = [step for step in proposal["steps"] if step["id"] not in earlier.finished]
    args = {"steps": steps, **({"answer": proposal["answer"]} if "answer" in proposal else {})}
    listing = "\n".join(f"{step['id']}: {title(step)}" for step in steps)
    if "{{'" in listing:
        listing += f"\n\n{_LEGEND}"
    (decision,) = _pause(run, [("plan", args, f"The plan needs approval.\n\n{listing}")])
    if decision["type"] == "reject":
        if message := _message(decision):
            objection = {"message": message, "plan": {**proposal, "steps": steps}}
            return {"proposal": None, "objection": objection}
        return {"proposal": None, "stop_reason": "rejected"}
    if decision["type"] == "edit":
        _, edited = _edited(decision, "plan")
        if not isinstance(edited.get("steps"), list):
            raise Unreadable('An edited plan\'s "args" must hold a list of "steps".')
        drafts = read_drafts(edited, run.setup.toolbox.specs)
        for draft in drafts.steps:
            # The person chose each step, so none is dropped as a repeat of a finished one.
            draft.loose, draft.again = False, draft.again or draft.label not in earlier.finished
        proposal = checked(run, drafts, earlier)
    return adopt(run, proposal)


def _review_calls(run: NodeRun, jobs: list[Record]) -> Update:
    actions = [
        (
            job["tool"] or "",
            job["args"],
            f"Step {run.scope}{job['id']} needs approval: {title(job)}",
        )
        for job in jobs
    ]
    decided = [_decide(run, *pair) for pair in zip(jobs, _pause(run, actions), strict=True)]
    records: Records = {}
    for record in decided:
        records |= conclude(run, record)
    refusals = [
        tool_message(call, records[call["id"]])
        for call in run.state.get("calls", [])
        if call["id"] in records and records[call["id"]]["status"] == "rejected"
    ]
    return {"records": records, **({"messages": run.outgoing(refusals)} if refusals else {})}


def _decide(run: NodeRun, job: Record, decision: Mapping[str, Any]) -> Record:
    if decision["type"] == "approve":
        return {**job, "approved": "as asked"}
    if decision["type"] == "reject":
        said = f" They said: {message}" if (message := _message(decision)) else ""
        error = f"The user rejected this call, so it did not run. Do not work around that.{said}"
        return {**job, "status": "rejected", "error": error}
    name, args = _edited(decision, job["tool"] or "")
    tools = run.setup.toolbox.by_name
    if name not in tools or name == run.setup.fail_tool:
        raise Unreadable(unknown_tool(name, tools))
    if problem := argument_error(tools[name], args):
        raise Unreadable(problem)
    return {**job, "tool": name, "args": args, "approved": "edited"}


def _pause(run: NodeRun, actions: Sequence[tuple[str, Any, str]]) -> list[Mapping[str, Any]]:
    problem = (run.state["objection"] or {}).get("problem")
    notice = f"The last decisions could not be used: {problem}\n\n" if problem else ""
    response = interrupt(
        {
            "action_requests": [
                {"name": name, "args": args, "description": notice + description}
                for name, args, description in actions
            ],
            "review_configs": [
                {"action_name": name, "allowed_decisions": _DECISIONS} for name, *_ in actions
            ],
        }
    )
    decisions = response.get("decisions") if isinstance(response, Mapping) else None
    if not isinstance(decisions, list | tuple) or len(decisions) != len(actions):
        raise Unreadable(
            f'Resume with {{"decisions": [...]}}, one for each of {len(actions)} actions.'
        )
    if not all(isinstance(each, Mapping) and each.get("type") in _DECISIONS for each in decisions):
        raise Unreadable(f'Each decision needs a "type": {", ".join(_DECISIONS)}.')
    return list(decisions)


def _edited(decision: Mapping[str, Any], name: str) -> tuple[str, dict[str, Any]]:
    action = decision.get("edited_action")
    if not isinstance(action, Mapping) or not isinstance(action.get("args"), Mapping):
        raise Unreadable('An edit needs "edited_action": {"name": ..., "args": {...}}.')
    return str(action.get("name") or name), plain(action["args"])


def _message(decision: Mapping[str, Any]) -> str:
    return as_text(plain(decision.get("message") or "")).strip()

"""Pause for a person, with the payload of LangChain's human-in-the-loop."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Mapping, Sequence
from typing import Any

from langgraph.types import interrupt

from forethought.engine.jobs import conclude
from forethought.engine.node import Logic
from forethought.engine.node_run import NodeRun
from forethought.plan.progress import undecided
from forethought.plan.records import title
from forethought.plan.tool_spec import unknown_tool
from forethought.runtime.pauses import forget_answer
from forethought.state import Record, Records, Update
from forethought.text import Unreadable
from forethought.text.values import as_text, plain
from forethought.tools.call import argument_error

_DECISIONS = ["approve", "edit", "reject"]


def decided_by_person(review: Callable[[NodeRun], Awaitable[Update]]) -> Logic:
    """The logic of a node that pauses in `review`. Unusable decisions are asked for again."""

    async def ask_person(run: NodeRun) -> Update:
        try:
            return {"objection": None, **await review(run)}
        except Unreadable as problem:
            # Raising would leave the bad value stored as the answer to this pause.
            return {"objection": {"problem": str(problem)}}
        finally:
            await forget_answer(run.mode)

    return ask_person


def review_calls(run: NodeRun) -> Records:
    """Pause for the calls that wait, and give their records as the person has decided."""
    jobs = undecided(run.state)
    actions = [
        (
            job["tool"] or "",
            job["args"],
            f"Step {run.scope}{job['id']} needs approval: {title(job)}",
        )
        for job in jobs
    ]
    decided = [_decide(run, *pair) for pair in zip(jobs, pause(run, actions), strict=True)]
    records: Records = {}
    for record in decided:
        records |= conclude(run, record)
    return records


def _decide(run: NodeRun, job: Record, decision: Mapping[str, Any]) -> Record:
    if decision["type"] == "approve":
        return {**job, "approved": "as asked"}
    if decision["type"] == "reject":
        said = f" They said: {message}" if (message := message_of(decision)) else ""
        error = f"The user rejected this call, so it did not run. Do not work around that.{said}"
        return {**job, "status": "rejected", "error": error}
    name, args = edited_action(decision, job["tool"] or "")
    tools = run.toolbox.by_name
    if name not in tools or name == run.setup.acting.fail_tool:
        raise Unreadable(unknown_tool(name, tools))
    if problem := argument_error(tools[name], args):
        raise Unreadable(problem)
    return {**job, "tool": name, "args": args, "approved": "edited"}


def pause(run: NodeRun, actions: Sequence[tuple[str, Any, str]]) -> list[Mapping[str, Any]]:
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


def edited_action(decision: Mapping[str, Any], name: str) -> tuple[str, dict[str, Any]]:
    action = decision.get("edited_action")
    if not isinstance(action, Mapping) or not isinstance(action.get("args"), Mapping):
        raise Unreadable('An edit needs "edited_action": {"name": ..., "args": {...}}.')
    return str(action.get("name") or name), plain(action["args"])


def message_of(decision: Mapping[str, Any]) -> str:
    return as_text(plain(decision.get("message") or "")).strip()

"""What an agent or a subagent is told about its step."""

from __future__ import annotations

from typing import Any

from langchain_core.messages import HumanMessage

from forethought.engine.node_run import NodeRun
from forethought.plan.progress import steps_of, with_status
from forethought.plan.records import is_final, shown_result, step_of, title
from forethought.plan.references import replace_shown
from forethought.plan.steps import referred_to
from forethought.state import Record, RunState

# Or the briefs of a long plan would grow with the square of its length.
_STEPS_SHOWN_AROUND = 25


def brief(run: NodeRun, state: RunState, job: Record) -> list[dict[str, Any]]:
    """The request, the plan, the results that the step needs, and the step."""
    steps, records = steps_of(state), state["records"]
    place = next(n for n, step in enumerate(steps) if step["id"] == step_of(job["id"]))
    step, first = steps[place], max(place - _STEPS_SHOWN_AROUND, 0)
    done = {step["id"] for step in with_status(state, "done")}
    needed = step.get("needs", [])
    in_turn = run.planning.format.layout == "sentences"
    if in_turn or not ("needs" in step or referred_to(step)):
        # It may lean on anything before it.
        earlier = [each["id"] for each in steps[0 if in_turn else first : place]]
        needed = [name for name in earlier if name in done]
    limit = run.limits.max_observation_chars
    results = {f"#{n}": shown_result(records[n], limit) for n in needed if is_final(records.get(n))}
    results |= job.get("evidence", {})
    system = [{"role": "system", "content": text} for text in run.conversation.system]
    profile = run.profile("executor")
    if "worker" in job:
        question = state["question"] if profile.sees_plan else None
        return [*system, HumanMessage(_for_subagent(question, job, results)).model_dump()]
    goal, shown = profile.goal(job["goal"] or "", results)
    background = [*run.transcript(), run.conversation.labelled_request()]
    background = background if profile.needs_request(goal) else []
    before, after = [], f"Your step: {goal}"
    if profile.sees_plan:
        near = steps[first : place + _STEPS_SHOWN_AROUND + 1]
        before = ["\n".join(["The plan for it:", *(f"{s['id']}: {title(s)}" for s in near)])]
        after = f"You do only {step['id']}; others do the rest.\n{after}"
    texts = [*before, *(f"{name} = {text}" for name, text in shown.items()), after]
    messages = [*(m for part in background for m in part.messages), *map(HumanMessage, texts)]
    return system + [message.model_dump() for message in messages]


def _for_subagent(question: str | None, job: Record, results: dict[str, str]) -> str:
    """One message, with no #E1 in it: a subagent that plans has an E1 of its own."""
    names = {reference: f"[input {number}]" for number, reference in enumerate(results, 1)}
    task = replace_shown(job["goal"] or "", names)
    inputs = [f"{names[reference]} = {text}" for reference, text in results.items()]
    background = [f"(Others do the rest of this request: {question})"] if question else []
    return "\n\n".join([*background, *inputs, f"Your step: {task}"])

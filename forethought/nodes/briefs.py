"""What an agent or a worker is told about its step."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import HumanMessage

from forethought.nodes.evidence import is_final, shown_result, step_of, title
from forethought.nodes.node_run import NodeRun
from forethought.nodes.progress import steps_of
from forethought.plan.steps import referred_to
from forethought.state import Record

# Or the briefs of a long plan would grow with the square of its length.
_STEPS_SHOWN_AROUND = 25


def brief(run: NodeRun, state: Mapping[str, Any], job: Record) -> list[dict[str, Any]]:
    """The request, the plan, the results that the step needs, and the step."""
    steps, records = steps_of(state), state["records"]
    place = next(n for n, step in enumerate(steps) if step["id"] == step_of(job["id"]))
    step, first = steps[place], max(place - _STEPS_SHOWN_AROUND, 0)
    needed = step.get("needs", [])
    if run.setup.in_words or not ("needs" in step or referred_to(step)):
        # It may lean on anything before it.
        earlier = [each["id"] for each in steps[0 if run.setup.in_words else first : place]]
        needed = [name for name in earlier if records.get(name, {}).get("status") == "done"]
    limit = run.limits.max_observation_chars
    results = {f"#{n}": shown_result(records[n], limit) for n in needed if is_final(records.get(n))}
    results |= job.get("evidence", {})
    system = [{"role": "system", "content": text} for text in run.conversation.system]
    if "worker" in job:
        return [*system, HumanMessage(_for_worker(state["question"], job, results)).model_dump()]
    near = steps[first : place + _STEPS_SHOWN_AROUND + 1]
    background = [*run.transcript(), run.conversation.labelled_request()]
    texts = [
        "\n".join(["The plan for it:", *(f"{each['id']}: {title(each)}" for each in near)]),
        *(f"{name} = {text}" for name, text in results.items()),
        f"You do only {step['id']}; others do the rest.\nYour step: {job['goal']}",
    ]
    messages = [*(m for part in background for m in part.messages), *map(HumanMessage, texts)]
    return system + [message.model_dump() for message in messages]


def _for_worker(question: str, job: Record, results: dict[str, str]) -> str:
    """One message, with no #E1 in it: a worker that plans has an E1 of its own."""
    names = {reference: f"[input {number}]" for number, reference in enumerate(results, 1)}
    longest_first = "|".join(map(re.escape, sorted(names, key=len, reverse=True)))
    goal = job["goal"] or ""
    task = (
        re.sub(f"(?:{longest_first})(?![0-9])", lambda found: names[found[0]], goal)
        if names
        else goal
    )
    inputs = [f"{names[reference]} = {text}" for reference, text in results.items()]
    return "\n\n".join(
        [f"(Others do the rest of this request: {question})", *inputs, f"Your step: {task}"]
    )

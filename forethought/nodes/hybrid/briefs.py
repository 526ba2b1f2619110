"""What an agent or a subagent is told about its step."""

from __future__ import annotations

import re
from typing import Any

from langchain_core.messages import HumanMessage

from forethought.engine.conversation import as_brief
from forethought.engine.node_run import NodeRun
from forethought.engine.pictures import pictures_of
from forethought.models.prompt import fixed, flexible
from forethought.plan.accounts import evidence
from forethought.plan.progress import steps_of, with_status
from forethought.plan.records import is_final, step_of, title
from forethought.plan.references import ITEM, replace_shown
from forethought.plan.steps import referred_to
from forethought.state import Record, RunState, TurnMark, Update
from forethought.text.shorten import is_shortened, shorten

# Or the briefs of a long plan would grow with the square of its length.
_STEPS_SHOWN_AROUND = 25
_STEP_CHARS = 300


def brief(run: NodeRun, state: RunState, job: Record) -> Update:
    """The start of the state of whoever does `job`."""
    messages, results = _messages(run, state, job)
    if "worker" in job or not run.profile("executor").reads_results:
        return {"messages": messages}
    names = (re.split(r"[.\[]", reference[1:])[0] for reference in results)
    given = [name for name in dict.fromkeys(names) if name != ITEM]
    turn: TurnMark = {**state["turn"], "reader": any(map(is_shortened, results.values()))}
    return {"messages": messages, "given": given, "turn": turn}


def _messages(run: NodeRun, state: RunState, job: Record) -> tuple[list[Any], dict[str, str]]:
    """The request, the plan, the results that the step needs and the step; and those results."""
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
    wanted = {f"#{name}": records[name] for name in needed if is_final(records.get(name))}
    for reference, text in job.get("evidence", {}).items():
        wanted[reference] = Record(id=reference, status="done", result=text)
    results = evidence(wanted, run.limits)
    system = [{"role": "system", "content": text} for text in run.conversation.system]
    profile, time = run.profile("executor"), run.conversation.time
    if "worker" in job:
        question = state["question"] if profile.sees_plan else None
        task = _for_subagent(question, time, job, results)
        return [*system, HumanMessage(task).model_dump()], results
    goal, shown = profile.goal(job["goal"] or "", results)
    background = [*run.transcript(), run.conversation.labelled_request()]
    background = background if profile.sees_plan or in_turn else [fixed(*filter(None, [time]))]
    before, after = [], f"Your step: {goal}"
    if profile.sees_plan:
        near = steps[first : place + _STEPS_SHOWN_AROUND + 1]
        before = [
            "\n".join(
                [
                    "The plan for it:",
                    *(f"{s['id']}: {shorten(title(s), _STEP_CHARS)}" for s in near),
                ]
            )
        ]
        after = f"You do only {step['id']}; others do the rest.\n{after}"
    texts = [*before, *(f"{name} = {text}" for name, text in shown.items())]
    used = [name for name in dict.fromkeys([*needed, *referred_to(step)]) if name in done]
    pictures = pictures_of(records[name] for name in used)
    parts = [*background, *map(flexible, texts), *pictures, flexible(after)]
    messages = as_brief(parts)
    return system + [message.model_dump() for message in messages], results


def _for_subagent(question: str | None, time: str, job: Record, results: dict[str, str]) -> str:
    """One message, with no #E1 in it: a subagent that plans has an E1 of its own."""
    names = {reference: f"[input {number}]" for number, reference in enumerate(results, 1)}
    task = replace_shown(job["goal"] or "", names)
    inputs = [f"{names[reference]} = {text}" for reference, text in results.items()]
    background = [f"(Others do the rest of this request: {question})"] if question else []
    return "\n\n".join([*background, *filter(None, [time]), *inputs, f"Your step: {task}"])

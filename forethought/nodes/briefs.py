"""What an agent or a worker is told about its step."""

from __future__ import annotations

import re
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import HumanMessage

from forethought.nodes.evidence import is_final, shown_result, step_of, title
from forethought.nodes.node_run import NodeRun
from forethought.nodes.progress import steps_of
from forethought.parsing.outline import as_reading
from forethought.plan.steps import referred_to
from forethought.state import Record

# Or the briefs of a long plan would grow with the square of its length.
_STEPS_SHOWN_AROUND = 25
_STANDS_ALONE = re.compile(r"[?？]\Z|\d *[-+*/] *\d")  # a question, or a sum
_SHORT = re.compile(r"[^\n#{\[]{1,60}")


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
    is_small = run.is_local("executor")  # it does whatever it is shown, other steps too
    if "worker" in job:
        question = None if is_small else state["question"]
        return [*system, HumanMessage(_for_worker(question, job, results)).model_dump()]
    background = [*run.transcript(), run.conversation.labelled_request()]
    if is_small:
        goal, results = with_short_results(job["goal"] or "", results)
        before, after = [], f"Your step: {goal}"
        background = [] if _STANDS_ALONE.search(goal) else background
    else:
        near = steps[first : place + _STEPS_SHOWN_AROUND + 1]
        before = ["\n".join(["The plan for it:", *(f"{s['id']}: {title(s)}" for s in near)])]
        after = f"You do only {step['id']}; others do the rest.\nYour step: {job['goal']}"
    texts = [*before, *(f"{name} = {text}" for name, text in results.items()), after]
    messages = [*(m for part in background for m in part.messages), *map(HumanMessage, texts)]
    return system + [message.model_dump() for message in messages]


def with_short_results(goal: str, results: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """The goal with names and numbers in place of their references, and the other results."""
    reading = as_reading(goal)
    named = [n for n in results if n in goal and not (reading and n == f"#{reading.source}")]
    short = {name: results[name] for name in named if _SHORT.fullmatch(results[name])}
    return _replaced(goal, short), {n: text for n, text in results.items() if n not in short}


def _replaced(goal: str, texts: Mapping[str, str]) -> str:
    longest_first = "|".join(map(re.escape, sorted(texts, key=len, reverse=True)))
    pattern = rf"(?:{longest_first})(?![0-9\[]|\.[A-Za-z_])"
    return re.sub(pattern, lambda found: texts[found[0]], goal) if texts else goal


def _for_worker(question: str | None, job: Record, results: dict[str, str]) -> str:
    """One message, with no #E1 in it: a worker that plans has an E1 of its own."""
    names = {reference: f"[input {number}]" for number, reference in enumerate(results, 1)}
    task = _replaced(job["goal"] or "", names)
    inputs = [f"{names[reference]} = {text}" for reference, text in results.items()]
    background = [f"(Others do the rest of this request: {question})"] if question else []
    return "\n\n".join([*background, *inputs, f"Your step: {task}"])

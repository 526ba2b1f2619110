"""The hybrid's worker: goal steps go to agents, in waves.

Each agent of a wave gets its share of the budget in its own state, where it survives a crash. One
that uses up its share is put aside, and later goes on alone with all that is left.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from langchain_core.messages import HumanMessage
from langchain_core.runnables import Runnable
from langgraph.constants import END
from langgraph.types import Send

from forethought.nodes.evidence import is_final, shown_result, step_of, title
from forethought.nodes.jobs import announce, conclude, halts
from forethought.nodes.node import Logic, outermost_run
from forethought.nodes.node_run import NodeRun, Update
from forethought.nodes.progress import open_jobs, steps_of, with_status
from forethought.nodes.report import agent_steps
from forethought.nodes.scheduler import run_steps
from forethought.nodes.worker import head_start, next_batch, verdict
from forethought.plan.steps import referred_to
from forethought.runtime.budget import SHARED_LIMITS, share_out
from forethought.runtime.pauses import stores_in_background
from forethought.runtime.tasks import ROOMY
from forethought.state import Record, add_spent, blank_turn
from forethought.text.shorten import shorten

GAVE_UP = "gave_up"
"""The `stop_reason` of an agent that says that its step cannot be done."""

_ENDS_THE_RUN = (*SHARED_LIMITS, "max_seconds", "refused")
_PROGRESS = ("messages", "records", "calls", "rounds", "fingerprints", "shown_tools")


def in_waves(waves: Runnable[Any, Any]) -> Logic:
    async def run_plan_with_agents(run: NodeRun) -> Update:
        handed = {"before": run.budget.total, "spent": {}, "batch": next_batch(run)}
        question = str(run.conversation.request.text)
        # Agents that ran ahead of their checkpoints would queue a tool's result behind all of them.
        options = {"durability": "sync"} if stores_in_background() else {}
        with head_start(run):
            first = {**run.state, **handed, "question": question}
            after = await run.mode.invoke(waves, first, ROOMY, **options)
        known = run.state["records"]
        records = {key: new for key, new in after["records"].items() if new != known.get(key)}
        return {**verdict(run, records), "spent": after["spent"]}

    return run_plan_with_agents


async def schedule(run: NodeRun) -> Update:
    """Run the tool steps that are ready, and mark the goal steps that are."""
    return {"records": await run_steps(run, run.state["batch"])}


def next_wave(state: Mapping[str, Any]) -> list[Send] | str:
    run = outermost_run()
    ours = (r for key, r in state["records"].items() if step_of(key) in state["batch"])
    jobs = open_jobs(state, "delegated")
    if not jobs or any(halts(run, record) for record in ours):
        return END
    total = add_spent(state["before"], state["spent"])
    calls_left = int(run.limits.max_model_calls - total.get("model_calls", 0) - 1)
    width = max(1, min(run.limits.max_concurrency, calls_left // 2))
    wave = [job for job in jobs if "progress" not in job][:width] or jobs[:1]
    shared = {
        "turn": state["turn"],
        "question": state["question"],
        "before": share_out(run.limits, total, len(wave)),
        "alone": len(wave) == 1,
    }
    return [
        Send("executor", {**shared, "job": job, "messages": _brief(run, state, job)})
        for job in wave
    ]


def prepare(sent: Mapping[str, Any]) -> Update:
    """An agent's first state: a clean history, or where it was put aside."""
    job = sent["job"].copy()
    progress = job.pop("progress", {})
    if not progress:
        job["started"] = time.time()
    announce(outermost_run(), job)
    return {**blank_turn(), **sent, **progress, "job": job}


def collect(agent: Mapping[str, Any]) -> Update:
    """An agent's last state as its step's record."""
    reason: str = agent["stop_reason"]
    job: Record = agent["job"]
    said = str(agent["messages"][-1].text)
    record: Record = {**job, "steps": agent_steps(agent["records"]), "attempts": 1}
    record["seconds"] = round(time.time() - job["started"], 6)
    if reason in SHARED_LIMITS and not agent["alone"]:
        progress = {key: agent[key] for key in _PROGRESS}
        progress["records"] = {k: r for k, r in agent["records"].items() if "stop_reason" not in r}
        return {"records": {job["id"]: {**record, "progress": progress}}, "spent": agent["spent"]}
    if reason in ("done", "incomplete"):
        record |= {"status": "done", "result": said}
    elif reason in _ENDS_THE_RUN:
        error = f"Not finished: the run ended ({reason})."
        record |= {"status": "failed", "error": error, "stop_reason": reason}
    elif reason == "rejected":
        refusals = [step["error"] for step in record["steps"] if step["status"] == "rejected"]
        record |= {"status": "rejected", "error": refusals[-1]}
    else:
        error = (
            said if reason == GAVE_UP else f"The agent stopped ({reason}): {shorten(said, 1000)}"
        )
        record |= {"status": "failed", "error": error}
    return {"records": conclude(outermost_run(), record), "spent": agent["spent"]}


def _brief(run: NodeRun, state: Mapping[str, Any], job: Record) -> list[dict[str, Any]]:
    """The request, the plan, the results that the step needs, and the step."""
    steps, records = steps_of(state), state["records"]
    step = next(step for step in steps if step["id"] == step_of(job["id"]))
    needed = step.get("needs", [])
    if "needs" not in step and not referred_to(step):  # it may lean on anything before it
        earlier = steps[: steps.index(step)]
        needed = [each["id"] for each in with_status(state, "done") if each in earlier]
    limit = run.limits.max_observation_chars
    results = {f"#{n}": shown_result(records[n], limit) for n in needed if is_final(records.get(n))}
    plan = "\n".join(f"{each['id']}: {title(each)}" for each in steps)
    background = [*run.transcript(), run.conversation.labelled_request()]
    messages = [
        *({"role": "system", "content": text} for text in run.conversation.system),
        *(message.model_dump() for part in background for message in part.messages),
    ]
    texts = [
        f"The plan for it:\n{plan}",
        *(f"{name} = {text}" for name, text in {**results, **job.get("evidence", {})}.items()),
        f"You do only {step['id']}; others do the rest.\nYour step: {job['goal']}",
    ]
    return messages + [HumanMessage(text).model_dump() for text in texts]

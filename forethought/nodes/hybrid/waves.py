"""The hybrid's worker: goal steps go to agents, in waves.

Each agent of a wave gets its share of the budget in its own state, where it survives a crash. One
that uses up its share is put aside, and later goes on alone with all that is left.
"""

from __future__ import annotations

import time
from collections.abc import Mapping
from typing import Any

from langchain_core.runnables import Runnable
from langgraph.constants import END
from langgraph.types import Send

from forethought.engine.jobs import announce, conclude, halts
from forethought.engine.node import Logic, outermost_run, run_nested
from forethought.engine.node_run import NodeRun
from forethought.engine.report import agent_steps
from forethought.models.content import media_of
from forethought.nodes.hybrid.briefs import brief
from forethought.nodes.planning.scheduler import run_steps, unfinished_steps
from forethought.nodes.planning.worker import head_start, next_batch, verdict
from forethought.plan.kind import body_of, kind_of
from forethought.plan.progress import open_jobs
from forethought.plan.records import is_final, step_of
from forethought.plan.steps import dependencies
from forethought.runtime.budget import SHARED_LIMITS, share_out
from forethought.runtime.pauses import stored_value
from forethought.state import Record, RunState, Step, StopReason, Update, add_spent, blank_turn
from forethought.text.media import as_artifact
from forethought.text.shorten import shorten

_ENDS_THE_RUN = (*SHARED_LIMITS, "max_seconds", "refused", "stopped")
_PROGRESS = (
    "messages",
    "records",
    "calls",
    "rounds",
    "fingerprints",
    "shortfall",
    "shown_tools",
)


def in_waves(waves: Runnable[Any, Any]) -> Logic:
    async def run_plan_with_agents(run: NodeRun) -> Update:
        with head_start(run):
            handed: Update = {"batch": next_batch(run), "question": run.request}
            after = await run_nested(run, waves, {**run.state, **handed})
        known = run.state["records"]
        records = {key: new for key, new in after["records"].items() if new != known.get(key)}
        return {**verdict(run, records), "spent": after["spent"]}

    return run_plan_with_agents


async def schedule(run: NodeRun) -> Update:
    """Run the tool steps that are ready, and mark the goal steps that are."""
    steps = unfinished_steps(run, run.state["batch"])
    goals = {step["id"] for step in steps if kind_of(body_of(step)).key == "goal"}
    while True:
        records = await run_steps(run, run.state["batch"], held=_behind(goals, steps))
        run.add_records(records)
        # A goal that was skipped, or whose items are all done, frees the steps behind it.
        settled = {name for name in goals if is_final(records.get(name))}
        goals -= settled
        if not settled:
            return {}


def _behind(goals: set[str], steps: list[Step]) -> set[str]:
    """The steps that wait for an agent. A task for each, in each wave, would be quadratic."""
    behind: set[str] = set()
    for step in steps:
        if any(name in goals or name in behind for name in dependencies(step)):
            behind.add(step["id"])
    return behind


def next_wave(state: RunState) -> list[Send] | str:
    run = outermost_run()
    batch = set(state["batch"])
    ours = (record for key, record in state["records"].items() if step_of(key) in batch)
    jobs = open_jobs(state, "delegated")
    if not jobs or any(halts(run, record) for record in ours):
        return END
    total = add_spent(state["before"], state["spent"])
    calls_left = int(run.limits.max_model_calls - total.get("model_calls", 0) - 1)
    width = max(1, min(run.limits.max_concurrency, calls_left // 2))
    wave = [job for job in jobs if "progress" not in job][:width] or jobs[:1]
    team = [job["id"] for job in wave if "worker" in job]
    shared = {"turn": state["turn"], "question": state["question"], "spent": {}}
    share = {"before": share_out(run.limits, total, len(wave)), "alone": len(wave) == 1}
    for_subagents = {"before": share_out(run.limits, total, len(wave), len(team)), "wave": team}

    return [
        Send(
            job.get("worker", "executor"),
            {**shared, "job": job, **brief(run, state, job)}
            | (for_subagents if "worker" in job else share),
        )
        for job in wave
    ]


def prepare(sent: Mapping[str, Any]) -> dict[str, Any]:
    """An agent's first state: a clean history, or where it was put aside."""
    job = sent["job"].copy()
    progress = job.pop("progress", {})
    if not progress:
        job["started"] = time.time()
    announce(outermost_run(), job)
    # Sent along, whole results would be stored again with each of the agent's checkpoints.
    outermost_run().plan_records = stored_value("records")
    outermost_run().app.catch_up(stored_value("writes"))
    return {**blank_turn(), **sent, **progress, "job": job}


def collect(agent: Mapping[str, Any]) -> Update:
    """An agent's last state as its step's record."""
    reason: StopReason = agent["stop_reason"]
    job: Record = agent["job"]
    effects: Update = {"spent": agent["spent"], "writes": agent["writes"]}
    said = "".join(str(message.text) for message in agent["messages"][-1:])
    record: Record = {**job, "steps": agent_steps(agent["records"]), "attempts": 1}
    record["seconds"] = round(time.time() - job["started"], 6)
    if reason in SHARED_LIMITS and not agent["alone"]:
        progress = {key: agent[key] for key in _PROGRESS}
        progress["turn"] = {**agent["turn"], "open": True}
        progress["messages"] = progress["messages"][:-1]  # the fixed text that says why it stopped
        progress["records"] = {k: r for k, r in agent["records"].items() if "stop_reason" not in r}
        return {"records": {job["id"]: {**record, "progress": progress}}, **effects}
    if reason in ("done", "incomplete"):
        record |= {"status": "done", "result": said}
        if media := media_of(agent["messages"][-1]):
            record["artifact"] = as_artifact(media)
        if agent["turn"].get("direct"):
            record["direct"] = True
        if reason == "incomplete":
            record["incomplete"] = True
    elif reason in _ENDS_THE_RUN:
        error = f"Not finished: the run ended ({reason})."
        record |= {"status": "failed", "error": error, "stop_reason": reason}
    elif reason == "rejected":
        refusals = [step["error"] for step in record["steps"] if step["status"] == "rejected"]
        record |= {"status": "rejected", "error": refusals[-1]}
    else:
        error = (
            said if reason == "gave_up" else f"The agent stopped ({reason}): {shorten(said, 1000)}"
        )
        record |= {"status": "failed", "error": error}
        if reason == "gave_up" and all(call["status"] == "done" for call in record["steps"]):
            record["declined"] = True
    return {"records": conclude(outermost_run(), record), **effects}

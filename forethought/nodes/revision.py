"""Put a new plan in the place of what remains of the old one."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from forethought.nodes.jobs import conclude
from forethought.nodes.node_run import NodeRun, Update
from forethought.nodes.progress import pending, with_status
from forethought.nodes.scheduler import as_run, unstarted
from forethought.plan.numbering import Earlier
from forethought.runtime.tasks import Records
from forethought.state import Plan, Replanning


def earlier_work(state: Mapping[str, Any]) -> Earlier:
    return Earlier(
        finished={step["id"]: step for step in with_status(state, "done")},
        remaining={step["id"]: step for step in pending(state)},
        used=frozenset(state["plan_rounds"]),
    )


def replan_reason(state: Mapping[str, Any]) -> str:
    failed = [state["records"][step["id"]] for step in with_status(state, "failed")]
    return "; ".join(f"{r['id']} failed: {r['error']}" for r in failed) or "a step finished"


def adopt(run: NodeRun, plan: Plan) -> Update:
    state = run.state
    rounds, replans = dict(state["plan_rounds"]), list(state["replans"])
    ids = [step["id"] for step in plan["steps"]]
    added = [name for name in ids if name not in rounds]
    if state["plan"] is not None:
        failed = [step["id"] for step in with_status(state, "failed")]
        replans.append(Replanning(reason=replan_reason(state), failed=failed, added=added))
    dropped: Records = {}
    for step in pending(state):
        if step["id"] not in ids:
            record = unstarted(step, rounds)
            record["steps"] = state["records"].get(step["id"], {}).get("steps", [])
            dropped |= conclude(run, {**record, "error": "The replanner replaced it."})
    rounds |= dict.fromkeys(added, len(replans))
    shown = dict(as_run(plan, run.setup))
    run.emit({"type": "plan_made", "plan": shown, "plan_round": len(replans)})
    return {
        "plan": plan,
        "plan_rounds": rounds,
        "replans": replans,
        "records": dropped,
        "proposal": None,
    }

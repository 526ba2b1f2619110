"""The `solver` node: write the answer from the results."""

from __future__ import annotations

from contextlib import suppress
from itertools import takewhile

from langchain_core.messages import AIMessage

from forethought.engine.closing import answer_from
from forethought.engine.node_run import NodeRun
from forethought.engine.report import end_turn
from forethought.models.prompt import Part, flexible
from forethought.plan.progress import outcome, steps_of
from forethought.plan.records import account, items_by_step
from forethought.plan.references import BadReference, substitute
from forethought.state import Update
from forethought.text.values import as_text


async def write_answer(run: NodeRun) -> Update:
    reason = run.state["stop_reason"] or outcome(run.state)
    if reason == "done" and (ready := _ready_answer(run)):
        return end_turn(run, AIMessage(ready), reason)
    if (
        run.state["plan"] is None
        and reason not in ("done", "max_model_calls")
        and not run.briefing()
    ):
        return end_turn(run, None, reason)
    found = run.profile("solver").findings() if reason == "done" else None
    return await answer_from(run, results_so_far(run) if found is None else found, reason)


def _ready_answer(run: NodeRun) -> str | None:
    """The result that the plan names, or those of the `return_direct` tools at its end."""
    plan, records = run.state["plan"], run.state["records"]
    if plan is None:
        return None
    reference = plan.get("answer")
    if reference is None:
        direct = [tool.name for tool in run.toolbox.sources if tool.return_direct]
        last = list(takewhile(lambda step: step.get("tool") in direct, plan["steps"][::-1]))[::-1]
        return "\n\n".join(as_text(records[step["id"]]["result"]) for step in last).strip()
    with suppress(BadReference):
        result = substitute(reference, {key: r.get("result") for key, r in records.items()})
        if result is not None and as_text(result).strip():
            return as_text(result)
    return None


def results_so_far(run: NodeRun) -> list[Part]:
    state, limit = run.state, run.limits.max_observation_chars
    records, planned = state["records"], {step["id"]: step for step in steps_of(state)}
    items, parts = items_by_step(records), []
    for name in state["plan_rounds"]:
        record = records.get(name)
        # Of replaced steps, only what they found or failed at is worth telling.
        if name in planned:
            parts.append(flexible(account(planned[name], record, items[name], limit)))
        elif record and (record["status"] == "failed" or items[name]):
            parts.append(flexible(f"Replanned: {account(record, record, items[name], limit)}"))
    return parts

"""End a turn: its answer and its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from langchain_core.messages import AIMessage

from forethought.nodes.evidence import in_order, title
from forethought.nodes.node_run import NodeRun, Update
from forethought.prompts import fallbacks
from forethought.runtime.budget import usage_of
from forethought.state import REPORT_VERSION, Plan, Record, Report, StepReport
from forethought.text.shorten import shorten

NO_CLOSING_CALL = ("refused", "context_overflow")
"""After these, another call would only meet the same end."""

_RESULTS_LISTED = 20


def step_report(record: Record) -> StepReport:
    status = record["status"]
    unfinished = "The run ended before this step was done."
    return {
        "id": record["id"],
        "goal": record.get("goal"),
        "tool": record.get("tool"),
        "args": record.get("args"),
        "status": "skipped" if status == "waiting" or status == "delegated" else status,
        "result": record.get("result"),
        "error": None if status == "done" else record.get("error") or unfinished,
        "started": record.get("started"),
        "seconds": record.get("seconds"),
        "attempts": record.get("attempts", 0),
        "plan_round": record.get("plan_round", 0),
        "steps": [dict(step) for step in record.get("steps", [])],
    }


def agent_steps(records: Mapping[str, Record]) -> list[StepReport]:
    return list(map(step_report, in_order(records)))


def end_turn(
    run: NodeRun,
    messages: Sequence[AIMessage],
    stop_reason: str,
    steps: list[StepReport],
    plan: Plan | None = None,
    details: dict[str, Any] | None = None,
) -> Update:
    update: Update = {
        "messages": run.outgoing(messages),
        "turn": {**run.state["turn"], "open": False},
        "stop_reason": stop_reason,
        "repair": None,
    }
    if not run.setup.fail_tool:
        update[run.setup.report_key] = Report(
            version=REPORT_VERSION,
            pattern=run.setup.pattern,
            stop_reason=stop_reason,
            plan=plan,
            steps=steps,
            usage=usage_of(run.budget.total),
            details=details or {},
        )
    return update


def honest_answer(run: NodeRun, stop_reason: str, steps: list[StepReport]) -> AIMessage:
    """Why the run ended, and what it had found, when no model can say so."""
    language = run.language
    why = fallbacks.WHY.get(stop_reason, fallbacks.LIMIT)[language].format(name=stop_reason)
    lines = [fallbacks.SORRY[language].format(why=why)]
    if (repair := run.state["repair"]) and repair["partial"]:
        lines.append(f"\n{repair['partial']}…")
    elif done := [step for step in steps if step["status"] == "done"][-_RESULTS_LISTED:]:
        lines.append(f"\n{fallbacks.SO_FAR[language]}")
        lines += [f"- {shorten(title(s), 200)}: {shorten(s['result'], 500)}" for s in done]
    return AIMessage("\n".join(lines))

"""End a turn: its answer and its report."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, cast

from langchain_core.messages import AIMessage

from forethought.engine import stop_messages
from forethought.engine.conversation import NOTES, SUMMARY
from forethought.engine.node_run import NodeRun
from forethought.plan.progress import steps_of
from forethought.plan.records import (
    calls_by_step,
    digest,
    in_order,
    items_by_step,
    step_of,
    title,
    unstarted,
)
from forethought.plan.references import as_literal, map_strings
from forethought.plan.steps import dependencies
from forethought.runtime.budget import usage_of
from forethought.state import (
    REPORT_VERSION,
    Plan,
    Record,
    Report,
    RunState,
    Step,
    StepReport,
    StopReason,
    TurnMark,
    Update,
)
from forethought.text.media import without_media
from forethought.text.shorten import shorten

NO_CLOSING_CALL = ("refused", "context_overflow", "stopped")
"""After these, another call would only meet the same end."""

_RESULTS_LISTED = 20
_OPTIONAL_KEYS = ("worker", "code", "item", "reused", "artifact")


def step_report(record: Record) -> StepReport:
    status = record["status"]
    unfinished = "The run ended before this step was done."
    report: StepReport = {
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
    extras = {key: value for key, value in record.items() if key in _OPTIONAL_KEYS}
    return cast(StepReport, {**report, **extras})


def agent_steps(records: Mapping[str, Record]) -> list[StepReport]:
    return list(map(step_report, in_order(records)))


def turn_records(state: RunState) -> list[Record]:
    """One for every step that this turn planned, in the order of planning, and then the others."""
    records, rounds = state["records"], state.get("plan_rounds", {})
    steps = {step["id"]: step for step in steps_of(state)}
    planned = [records.get(name) or unstarted(steps[name], rounds) for name in rounds]
    return planned + in_order({k: r for k, r in records.items() if step_of(k) not in rounds})


def end_turn(run: NodeRun, answer: AIMessage | None, stop_reason: StopReason) -> Update:
    """The update that closes the turn. With no `answer`, a fixed text says why it ended."""
    update = end_as_it_stands(run, stop_reason)
    if not answer:
        update["turn"]["unanswered"] = True
        if stop_reason == "stopped" and any(m.type == "ai" for m in run.app.messages[-1:]):
            return update  # the middleware has said why
    answer = as_answer(run, answer or _honest_answer(run, stop_reason))
    return {"messages": run.outgoing([answer]), **update}


def end_as_it_stands(run: NodeRun, stop_reason: StopReason) -> Update:
    """The update that closes a turn whose last message is written already."""
    turn: TurnMark = {**run.state["turn"], "open": False}
    update: Update = {"turn": turn, "stop_reason": stop_reason, "repair": None}
    return update if run.setup.acting.is_nested else {**update, "report": _report(run, stop_reason)}


def stored_reply(
    run: NodeRun, written: AIMessage, content: str | list[Any], calls: Sequence[Any] = ()
) -> AIMessage:
    """A model's message with the content and the calls that were read from it."""
    is_new = all(written.id != earlier.id for earlier in run.state["messages"])
    return AIMessage(
        content,
        id=written.id if is_new else None,
        name=run.setup.options.get("name") or written.name,
        tool_calls=list(calls),
        additional_kwargs={k: v for k, v in written.additional_kwargs.items() if k != "tool_calls"},
        response_metadata=written.response_metadata,
        usage_metadata=written.usage_metadata,
    )


def as_answer(run: NodeRun, answer: AIMessage) -> AIMessage:
    """`answer` with the graph's name, and with the notes that later turns read."""
    notes: dict[str, Any] = {"digest": digest(_left_no_message(run.state))}
    notes["time"] = run.conversation.time
    notes[SUMMARY] = None if run.setup.acting.is_nested else run.state["turn"].get("summary")
    if notes := {key: note for key, note in notes.items() if note}:
        answer.response_metadata = {**answer.response_metadata, NOTES: notes}
    answer.name = run.setup.options.get("name") or answer.name
    return answer


def _left_no_message(state: RunState) -> list[Any]:
    """The results that later turns cannot find in the conversation."""
    if state.get("plan"):
        return turn_records(state)
    return [call for record in in_order(state["records"]) for call in record.get("steps", ())]


def _report(run: NodeRun, stop_reason: StopReason) -> Report:
    state, items = run.state, items_by_step(run.state["records"])
    steps, calls = list(map(step_report, turn_records(state))), calls_by_step(state["records"])
    for step in steps:
        if "call_id" in state["records"].get(step["id"], ()):  # its message has the artifact
            step.pop("artifact", None)
        for call in calls[step["id"]]:
            step["steps"].append({**step_report(call), "id": call["id"].partition("/")[2]})
        if items[step["id"]]:
            step["items"] = [dict(step_report(item)) for item in items[step["id"]]]
    replans = {"replans": state["replans"]} if run.setup.replan else {}
    return Report(
        version=REPORT_VERSION,
        pattern=run.setup.pattern,
        stop_reason=stop_reason,
        plan=plan_as_run(run),
        steps=steps,
        usage=usage_of(run.budget.total),
        details={**state["details"], **replans},
    )


def plan_as_run(run: NodeRun) -> Plan | None:
    if not run.state.get("plan"):
        return None
    plan = run.plan()
    return {**plan, "steps": [_as_edited(step, run.state["records"]) for step in plan["steps"]]}


def _as_edited(step: Step, records: Mapping[str, Record]) -> Step:
    """`step` with the call that a person changed it to, which a replay must make."""
    record = records.get(step["id"])
    if not record or record.get("approved") != "edited":
        return step
    args = map_strings(record["args"], as_literal)
    return {**step, "tool": record["tool"] or "", "args": args, "needs": dependencies(step)}


def _said(record: Record) -> Any:
    return without_media(record.get("result"))


def _honest_answer(run: NodeRun, stop_reason: StopReason) -> AIMessage:
    language = run.language
    why = stop_messages.WHY.get(stop_reason, stop_messages.LIMIT)[language].format(name=stop_reason)
    lines = [stop_messages.SORRY[language].format(why=why)]
    done = [record for record in turn_records(run.state) if record["status"] == "done"]
    if (repair := run.state["repair"]) and repair["partial"]:
        lines.append(f"\n{repair['partial']}…")
    elif done:
        lines.append(f"\n{stop_messages.SO_FAR[language]}")
        lines += [
            f"- {shorten(title(record), 200)}: {shorten(_said(record), 500)}"
            for record in done[-_RESULTS_LISTED:]
        ]
    return AIMessage("\n".join(lines))

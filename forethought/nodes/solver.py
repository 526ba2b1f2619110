"""The `solver` node: write the answer from the results."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from itertools import takewhile

from langchain_core.messages import AIMessage

from forethought.models.answer_stream import AnswerStream
from forethought.models.door import Request
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.protocols import read_answer
from forethought.nodes.conversation import NOTES
from forethought.nodes.evidence import account, digest, items_by_step
from forethought.nodes.node_run import NodeRun, Update, repair_parts
from forethought.nodes.progress import steps_of, was_rejected, with_status
from forethought.nodes.report import NO_CLOSING_CALL, end_turn, honest_answer, step_report
from forethought.nodes.scheduler import as_run, unstarted
from forethought.plan.references import BadReference, as_literal, map_strings, substitute
from forethought.plan.steps import dependencies
from forethought.prompts import formats
from forethought.runtime.budget import Stop
from forethought.state import Record, Step, StepReport
from forethought.text import Unreadable
from forethought.text.values import as_text


async def write_answer(run: NodeRun) -> Update:
    state = run.state
    reason = state["stop_reason"] or _outcome(run)
    if reason == "done" and (ready := _ready_answer(run)):
        return _finish(run, AIMessage(ready), reason)
    no_plan = state["plan"] is None and reason != "max_model_calls"
    if reason in NO_CLOSING_CALL or no_plan:
        return _finish(run, None, reason)
    # A repair left by the replanner is not about the answer.
    repair = state["repair"] if state["repair"] and state["repair"]["role"] == "solver" else None
    stream = None if run.quiet else AnswerStream(labelled=False)
    parts = [
        await run.system("solver", formats.LANGUAGE),
        *run.transcript(),
        *_evidence(run, reason),
        run.conversation.labelled_request(),
        *repair_parts(repair),
    ]
    try:
        reply = await run.ask(Request("solver", parts, closing=True, stream=stream))
    except Stop as stop:
        return _finish(run, None, state["stop_reason"] or stop.reason)
    try:
        text = read_answer(reply, run.setup.toolbox.specs)
    except Unreadable as error:
        repair, again = run.repair_after("solver", reply, error, repair)
        if again:
            return {"repair": repair}
        run.state = {**state, "repair": repair}
        return _finish(run, None, state["stop_reason"] or "bad_model_output")
    written = reply.message
    answer = AIMessage(
        text, response_metadata=written.response_metadata, usage_metadata=written.usage_metadata
    )
    reason = state["stop_reason"] or reply.limit or reason
    return _finish(run, stream.finish(answer) if stream else answer, reason)


def _outcome(run: NodeRun) -> str:
    state = run.state
    if was_rejected(state):
        return "rejected"
    all_done = len(with_status(state, "done")) == len(steps_of(state))
    made_up_for = all(past["made_up_for"] for past in state["replans"])
    return "done" if all_done and made_up_for else "incomplete"


def _ready_answer(run: NodeRun) -> str | None:
    """The result that the plan names, or those of the `return_direct` tools at its end."""
    plan, records = run.state["plan"], run.state["records"]
    reference = plan.get("answer")
    if reference is None:
        direct = [tool.name for tool in run.setup.toolbox.sources if tool.return_direct]
        last = list(takewhile(lambda step: step.get("tool") in direct, plan["steps"][::-1]))[::-1]
        return "\n\n".join(as_text(records[step["id"]]["result"]) for step in last).strip()
    with suppress(BadReference):
        result = substitute(reference, {key: r.get("result") for key, r in records.items()})
        if result is not None and as_text(result).strip():
            return as_text(result)
    return None


def _evidence(run: NodeRun, reason: str) -> list[Part]:
    state, limit = run.state, run.limits.max_observation_chars
    records, planned = state["records"], {step["id"]: step for step in steps_of(state)}
    items, parts = items_by_step(records), []
    for name in state["plan_rounds"]:
        record = records.get(name)
        # Of replaced steps, only what they found or failed at is worth telling.
        if name in planned:
            parts.append(flexible(account(planned[name], record, items[name], limit)))
        elif record["status"] == "failed" or items[name]:
            parts.append(flexible(f"Replanned: {account(record, record, items[name], limit)}"))
    if reason != "done":
        why = "" if reason == "incomplete" else f" ({reason})"
        parts.append(
            fixed(formats.UNFINISHED.format(reason=why) + formats.LANGUAGE_REMINDER[run.language])
        )
    return [fixed("Results:"), *parts] if parts else []


def _records(run: NodeRun) -> list[Record]:
    """One for every step that this turn planned, in the order of planning."""
    state = run.state
    planned = {step["id"]: step for step in steps_of(state)}
    rounds = state["plan_rounds"]
    return [state["records"].get(name) or unstarted(planned[name], rounds) for name in rounds]


def _as_edited(step: Step, records: Mapping[str, Record]) -> Step:
    """A replay of the plan must make the call that the person chose."""
    record = records.get(step["id"])
    if not record or record.get("approved") != "edited":
        return step
    args = map_strings(record["args"], as_literal)
    return {**step, "tool": record["tool"] or "", "args": args, "needs": dependencies(step)}


def _finish(run: NodeRun, answer: AIMessage | None, reason: str) -> Update:
    state, records = run.state, _records(run)
    steps: list[StepReport] = list(map(step_report, records))
    items = items_by_step(state["records"])
    for step in steps:
        if items[step["id"]]:
            step["items"] = [dict(step_report(item)) for item in items[step["id"]]]
    answer = answer or honest_answer(run, reason, steps)
    if found := digest(records):
        answer.response_metadata = {**answer.response_metadata, NOTES: {"digest": found}}
    plan = state["plan"] and as_run(state["plan"], run.setup)
    if plan:
        plan = {**plan, "steps": [_as_edited(step, state["records"]) for step in plan["steps"]]}
    details = {"replans": state["replans"]} if run.setup.replan else {}
    return end_turn(run, [answer], reason, steps, plan, details)

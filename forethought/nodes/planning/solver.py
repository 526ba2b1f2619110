"""The `solver` node: write the answer from the results."""

from __future__ import annotations

from contextlib import suppress
from itertools import takewhile
from typing import Any

from forethought.engine.closing import answer_from
from forethought.engine.middleware.asking import reviewed_answer
from forethought.engine.node_run import NodeRun
from forethought.engine.report import end_turn
from forethought.models.prompt import Part, flexible
from forethought.nodes.planning.reuse import settle
from forethought.plan.progress import outcome, replaced_steps, steps_of
from forethought.plan.records import content_of
from forethought.plan.references import BadReference, substitute, whole_reference
from forethought.state import StopReason, Update
from forethought.text.media import as_content
from forethought.text.values import as_text


async def write_answer(run: NodeRun) -> Update:
    sent_back = run.state["turn"].get("sent_back")
    reason = run.state["stop_reason"] or sent_back or outcome(run.state)
    if not sent_back:
        await settle(run, reason)
    ready = None if sent_back else _ready_answer(run, reason)
    if ready and (answer := await reviewed_answer(run, ready)):
        return end_turn(run, answer, reason)
    if (
        run.state["plan"] is None
        and reason not in ("done", "max_model_calls")
        and not run.briefing()
    ):
        return end_turn(run, None, reason)
    found = run.profile("solver").findings()
    return await answer_from(run, results_so_far(run) if found is None else found, reason)


def _ready_answer(run: NodeRun, reason: StopReason) -> str | list[Any] | None:
    """The plan's reply, the result that it names, or those of `return_direct` tools at its end."""
    plan, records = run.state["plan"], run.state["records"]
    if plan and "reply" in plan and not run.state["stop_reason"]:
        return plan["reply"]
    if plan is None or reason != "done":
        return None
    reference = plan.get("answer")
    if reference is None:
        direct = [tool.name for tool in run.toolbox.sources if tool.return_direct]
        ended = [records[step["id"]] for step in reversed(plan["steps"])]
        last = takewhile(lambda record: record.get("direct") or record.get("tool") in direct, ended)
        content = content_of(list(last)[::-1])
        return content.strip() if isinstance(content, str) else content
    with suppress(BadReference):
        result = substitute(reference, {key: r.get("result") for key, r in records.items()})
        whole = whole_reference(reference)
        is_step = whole and not whole.path
        content = content_of([records[whole.name]]) if whole and is_step else as_content([result])
        if result is not None and as_text(content).strip():
            return content
    return None


def results_so_far(run: NodeRun) -> list[Part]:
    accounts = run.accountant().of_plan(steps_of(run.state), replaced_steps(run.state))
    return list(map(flexible, accounts))

"""Show a plan's result to the `before_model` hooks, as the tool message that an agent would have.

That is where middleware redacts or moderates results. The plan's models, its events, its report and
its later steps get only what the hooks leave.
"""

import copy
from typing import Any

from langchain_core.messages import ToolMessage

from forethought.engine.commands import reply_with
from forethought.engine.middleware.hooks import run_hooks, stop_turn
from forethought.engine.node_run import NodeRun
from forethought.engine.stock_middleware import may_read_results
from forethought.state import Record
from forethought.text.values import as_text, parse_container
from forethought.tools.outcome import outcome_of_returned

_TAKEN_AWAY = "The call ran, but a middleware took its result away."


def screeners(run: NodeRun) -> list[Any]:
    """The middleware that is shown this graph's results. An agent's hooks are nodes."""
    hooks = run.setup.app.hooks["before_model"] if run.setup.planning else ()
    return [each for each in hooks if may_read_results(each)]


async def screened(run: NodeRun, record: Record, call_id: str) -> Record:
    """The record of a call or of a worker's step, as the hooks leave it."""
    if not (hooks := screeners(run)) or record["status"] not in ("done", "failed"):
        return record
    is_done, raw = record["status"] == "done", record.get("result")
    content: Any = (raw if record.get("blocks") else as_text(raw)) if is_done else record["error"]
    result = ToolMessage(
        copy.deepcopy(content),
        id=f"result-{call_id}",
        tool_call_id=call_id,
        name=record.get("tool") or record.get("worker"),
        status="success" if is_done else "error",
    )
    messages = [*run.app.messages, reply_with({call_id: record}), result]
    hooked = await run_hooks(run, "before_model", messages, hooks, made_up=True)
    if hooked.jump == "end":
        # It may be the result that they object to, and the answer and later turns would quote it.
        reason, error = stop_turn(run, hooked.added).reason, None if is_done else _TAKEN_AWAY
        return {**record, "result": None, "error": error, "blocks": False, "stop_reason": reason}
    left = {m.tool_call_id: m for m in hooked.messages if isinstance(m, ToolMessage)}.get(call_id)
    if left is None:
        return {**record, "status": "rejected", "result": None, "error": _TAKEN_AWAY}
    if left.content == content:
        return record
    outcome = outcome_of_returned(left)
    if outcome.error is not None or not is_done:
        error = outcome.error or as_text(outcome.result)
        return {**record, "status": "failed", "result": None, "error": error, "blocks": False}
    was_data = isinstance(outcome.result, str) and not isinstance(raw, str)
    data = parse_container(outcome.result) if was_data else outcome.result
    return {**record, "result": data, "blocks": outcome.blocks}

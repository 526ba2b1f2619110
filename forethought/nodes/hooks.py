"""The nodes that run a middleware's hooks: around a turn, and around an agent's model call.

Each writes where it leads into the turn's `next`: on to the following node, or where it has jumped.
"""

from collections.abc import Callable
from copy import copy
from typing import Any, cast

from langchain_core.messages import ToolMessage

from forethought.engine.app import Hook
from forethought.engine.middleware.hooks import Hooked, run_hooks, stop_turn
from forethought.engine.node import PRIMED, Logic
from forethought.engine.node_run import NodeRun
from forethought.engine.report import end_as_it_stands, end_turn
from forethought.engine.setup import Setup
from forethought.nodes.react.edits import calls_in_message, last_reply
from forethought.nodes.react.tools import tool_message
from forethought.plan.records import is_final
from forethought.state import Call, Record, RunState, StopReason, Update
from forethought.text.values import plain

ONWARD = "onward"
Settle = Callable[[NodeRun, Hooked], Update]


async def begin_turn(run: NodeRun) -> Update:
    """The first node of a graph with hooks. No edge leads back to it, so no hook begins a turn."""
    return _saved_plan(run)


def hook_node(middleware: Any, hook: Hook, settle: Settle) -> Logic:
    async def run_hook(run: NodeRun) -> Update:
        hooked = await run_hooks(run, hook, run.state["messages"], [middleware])
        if hooked.update:
            run.add_messages(hooked.update)
        run.mark(next=ONWARD)
        return {**_saved_plan(run), **settle(run, hooked)}

    run_hook.__name__ = hook
    return run_hook


def to_next(state: RunState, setup: Setup) -> str:
    return ONWARD if state["turn"]["next"] == PRIMED else state["turn"]["next"]


def before_work(run: NodeRun, hooked: Hooked, *, primes: bool = False) -> Update:
    """After a hook that comes before a pattern's first node, where that is no agent."""
    if hooked.jump == "end":
        run.mark(next="end")
        is_answered = any(message.type == "ai" for message in hooked.added)
        return end_as_it_stands(run, "stopped") if is_answered else end_turn(run, None, "stopped")
    if primes or hooked.jump == "model":
        run.mark(next="model" if hooked.jump == "model" else PRIMED)
    return {}


def before_model(run: NodeRun, hooked: Hooked) -> Update:
    """After a hook that comes before an agent's call."""
    _follow_results(run, hooked)
    if hooked.jump == "tools" and (calls := _open_calls(run)):
        run.mark(next="tools")
        return {"calls": calls}
    if hooked.jump == "model":
        run.mark(next="model")
    return _ended(run, hooked, "stopped") if hooked.jump == "end" else {}


def after_model(run: NodeRun, hooked: Hooked, *, is_last: bool) -> Update:
    """After a hook that follows an agent's reply. The last, or one that jumps, decides."""
    turn, has_stopped = run.state["turn"], run.state["stop_reason"]
    if run.setup.acting.is_nested:
        run.mark(seen={**turn.get("seen", {}), **hooked.seen})
    jump = None if hooked.jump == "tools" and not _open_calls(run) else hooked.jump
    if not (jump or is_last):
        return {}
    reply, _ = last_reply(run.state["messages"], past_users=True)
    if jump == "model" and not has_stopped:
        run.mark(next="model", typed=None)
        return {"calls": []}
    if reply and reply.tool_calls and jump != "end" and not has_stopped:
        run.mark(next="tools")
        return {}
    was_cut_short = "ending" not in turn or (jump == "end" and hooked.added)
    return _ended(run, hooked, has_stopped or ("stopped" if was_cut_short else turn["ending"]))


def after_work(run: NodeRun, hooked: Hooked) -> Update:
    """After a hook that follows the turn. A jump opens it again, unless a limit has ended it."""
    has_room = run.state["stop_reason"] in ("done", "incomplete")
    if has_room and (hooked.jump == "model" or (hooked.jump == "tools" and _open_calls(run))):
        run.mark(next=hooked.jump, open=True, typed=None, sent_back=run.state["stop_reason"])
        return {"stop_reason": None}
    if hooked.jump == "end":
        run.mark(next="end")
    return {}


def _ended(run: NodeRun, hooked: Hooked, reason: StopReason) -> Update:
    run.mark(next="end")
    if reason == "stopped" and run.setup.acting.is_nested:
        stop_turn(run, hooked.added)
        run.mark(unanswered=True)
    return {**end_as_it_stands(run, reason), "calls": []}


def _open_calls(run: NodeRun) -> list[Call]:
    if "calls" not in run.state:  # the graph has no agent
        return []
    records = run.state["records"]
    return [call for call in calls_in_message(run) if not is_final(records.get(call["id"]))]


def _follow_results(run: NodeRun, hooked: Hooked) -> None:
    """Where a hook has rewritten a result's message, the record must not keep the old text."""
    written = {m.tool_call_id: m for m in hooked.update if isinstance(m, ToolMessage)}
    for record in list(run.state["records"].values()) if written else ():
        if not ((message := written.get(record.get("call_id", ""))) and is_final(record)):
            continue
        if message.content != tool_message(cast(Call, record), record).content:
            kept = {k: v for k, v in record.items() if k not in ("summary", "messages")}
            said = {"result" if record["status"] == "done" else "error": plain(message.content)}
            run.add_records({record["id"]: cast(Record, kept | said)})


def _saved_plan(run: NodeRun) -> Update:
    """These keys last for one step unless they are written again."""
    if run.state.get("saved_plan") is None:
        return {}
    return {
        "saved_plan": copy(run.state["saved_plan"]),
        "plan_inputs": copy(run.state.get("plan_inputs")),
    }

"""Read an agent's calls from its last message, which `update_state` may have changed."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import count

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from forethought.engine.conversation import request_mark
from forethought.engine.node_run import NodeRun
from forethought.errors import ConfigurationError
from forethought.plan.records import is_final
from forethought.plan.steps import next_number
from forethought.state import Call
from forethought.text.values import plain


def last_reply(
    messages: Sequence[BaseMessage], *, past_users: bool = False
) -> tuple[AIMessage | None, set[str]]:
    """The agent's last message, unless the user has spoken since, and its answered calls' ids."""
    answered: set[str] = set()
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            answered.add(message.tool_call_id)
        elif message.type != "system" and not (past_users and message.type == "human"):
            return (message if isinstance(message, AIMessage) else None), answered
    return None, answered


def calls_in_message(run: NodeRun) -> list[Call]:
    """This round's calls, as the last message has them now.

    A call that was changed after its approval becomes a new step, which needs its own.
    """
    records, asked = run.state["records"], {call["call_id"]: call for call in run.state["calls"]}
    reply, answered = last_reply(run.state["messages"], past_users=_only_hooks_have_spoken(run))
    written = reply.tool_calls if reply else []
    if len({each["id"] for each in written if each["id"]}) < len(written):
        raise ConfigurationError("Each tool call of the last message needs an id of its own.")
    numbers = count(next_number([*records, *(call["id"] for call in asked.values())]))
    calls: list[Call] = []
    for each in written:
        call_id, args = each["id"] or "", plain(each["args"])
        call = asked.get(call_id)
        if call_id in answered:
            calls += [call] if call and is_final(records.get(call["id"])) else []
        elif call and (call["tool"] or "unnamed", call["args"]) == (each["name"], args):
            calls.append(call)
        else:
            name = call["id"] if call and call["id"] not in records else f"E{next(numbers)}"
            calls.append(Call(id=name, call_id=call_id, goal=None, tool=each["name"], args=args))
    return calls


def _only_hooks_have_spoken(run: NodeRun) -> bool:
    """Whether any user's message after the agent's is a middleware's, and so cancels no call."""
    if not run.setup.app.middleware:
        return False
    is_known = run.state["turn"]["request"] == request_mark(run.state["messages"])
    return is_known or run.setup.acting.is_nested or "messages" in run.kept

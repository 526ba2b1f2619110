"""Carry out the `Command` that a tool has returned: an update of the state, or a handoff."""

import copy
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.messages.ai import UsageMetadata
from langchain_core.messages.tool import tool_call
from langgraph.types import Command

from forethought.engine.node_run import NodeRun
from forethought.runtime.app_state import as_messages
from forethought.runtime.modes import Handoff
from forethought.state import Record
from forethought.text.values import as_text
from forethought.tools.outcome import Outcome, update_of

_NO_PARENT = "The tool ran, but raised a Command that no parent graph is there to take."
_NO_GOTO = (
    "The tool ran, but returned a Command with goto, which is not supported without Command.PARENT."
)
_NO_KEYS = (
    "The tool ran, but its Command updates {keys}, which is not supported without a state_schema."
)


def carry_out(run: NodeRun, job: Record, outcome: Outcome, *, by_agent: bool) -> Outcome:
    """Apply the outcome's commands, or fail it with the reason. An agent stores messages itself."""
    for command in outcome.commands:
        if problem := _problem(run, command):
            return Outcome(error=problem, attempts=outcome.attempts)
    for command in outcome.commands:
        if command.graph:
            raise Handoff(_with_its_call(run, command, job, outcome.message))
        update = update_of(command)
        run.write({k: v for k, v in update.items() if not (by_agent and k == "messages")})
    return outcome


def messages_of(outcome: Outcome, call_id: str) -> list[dict[str, Any]]:
    """For an agent: the call's answer, if it is more than the result, and any other messages."""
    messages = [m for command in outcome.commands for m in update_of(command).get("messages", ())]
    if own := outcome.message:
        is_plain = outcome.error is None and own.content == as_text(outcome.result)
        if not is_plain or own.additional_kwargs or own.response_metadata:
            messages.insert(0, own.model_copy(update={"tool_call_id": call_id}))
    return [message.model_dump(exclude={"artifact"}) for message in messages]


def reply_with(jobs: Mapping[str, Record]) -> AIMessage:
    """The message in which an agent would have asked for `jobs`, given by their calls' ids."""
    calls = [
        tool_call(
            name=job.get("tool") or job["worker"],
            args=copy.deepcopy(job.get("args") or {}),
            id=call_id,
        )
        for call_id, job in jobs.items()
    ]
    return made_up_reply("", tool_calls=calls, id=f"calls-{calls[0]['id']}")


def made_up_reply(text: str | list[Any], **fields: Any) -> AIMessage:
    """A reply that no model wrote. It has a usage, for hooks that add those up."""
    usage = UsageMetadata(input_tokens=0, output_tokens=0, total_tokens=0)
    return AIMessage(text, usage_metadata=usage, **fields)


def _problem(run: NodeRun, command: Command[Any]) -> str | None:
    if command.graph:
        place = run.runtime.execution_info
        has_parent = command.graph == Command.PARENT and place and "|" in place.checkpoint_ns
        return None if has_parent else _NO_PARENT
    if command.goto:
        return _NO_GOTO
    keys = sorted(update_of(command).keys() - {"messages"})
    return _NO_KEYS.format(keys=", ".join(keys)) if keys and not run.app.channels else None


def _with_its_call(
    run: NodeRun, command: Command[Any], job: Record, answer: ToolMessage | None
) -> Command[Any]:
    """A plan's call is in none of the thread's messages, and providers refuse a result alone."""
    if answer is None or ("call_id" in job and not run.setup.acting.is_nested):
        return command
    update = update_of(command)
    messages = as_messages(update["messages"])
    if run.setup.acting.is_nested:  # the history that the tool passes on is this agent's own
        own = {message.id for message in run.state["messages"]}
        others = [message for message in messages if message.id not in own]
        messages = [*run.app.messages, *others] if len(others) < len(messages) else others
    asked = {call["id"] for message in messages for call in getattr(message, "tool_calls", ())}
    if answer.tool_call_id not in asked:
        place = max(n for n, message in enumerate(messages) if message.type == "tool")
        messages.insert(place, reply_with({answer.tool_call_id: job}))
    return replace(command, update={**update, "messages": messages})

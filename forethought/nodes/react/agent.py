"""The `agent` node: one model call, which asks for tools or gives the answer."""

from __future__ import annotations

from contextlib import suppress
from functools import partial
from typing import Any
from uuid import uuid4

from langchain_core.messages import AIMessage, ToolMessage

from forethought.engine.formatter import as_stored
from forethought.engine.node_run import NodeRun, repair_parts
from forethought.engine.prompts import LANGUAGE, LANGUAGE_REMINDER, NO_REQUEST
from forethought.engine.report import (
    NO_CLOSING_CALL,
    as_answer,
    end_as_it_stands,
    end_turn,
    stored_reply,
)
from forethought.engine.self_checks import check_move
from forethought.engine.shortlist import Shortlist, protocol_of, shortlist
from forethought.models.call import NoNativeTools, Request
from forethought.models.content import content_with
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.protocols import as_text_protocol, read_move
from forethought.models.reply import Reply
from forethought.nodes.react import prompts
from forethought.nodes.react.loops import is_repeating
from forethought.parsing.move import Action, Move
from forethought.plan.steps import next_number
from forethought.profiles.default import THOUGHT_LINE, Example
from forethought.profiles.shapes import AgentMove
from forethought.runtime.budget import Stop
from forethought.state import Call, StopReason, Update
from forethought.text import Unreadable
from forethought.text.values import as_text


async def choose_move(run: NodeRun) -> Update:
    if "next" in run.state["turn"]:
        run.mark(next=None, ending=None, seen=None)
    if reason := run.state["stop_reason"]:
        return await _close(run, reason)
    if run.conversation.shortened:
        run.offer_reader()
    offered = await shortlist(run)
    request, native = await _request(run, offered, closing=None)
    try:
        reply = await run.ask(request, partial(_rebuilt, closing=None))
    except NoNativeTools as error:
        if protocol_of(run) == "native":
            raise error.__cause__ or error from None
        (await run.model(request.role)).has_native_tools = False
        return {}
    if reply.structured is not None and not run.setup.acting.is_nested:
        is_typed = run.setup.answer_format is not None
        run.keep(structured_response=as_stored(reply.structured) if is_typed else reply.structured)
        run.mark(typed=True)
    try:
        move = _move_in(run, reply, native)
    except Unreadable as error:
        written = reply.message.tool_calls or reply.message.invalid_tool_calls
        if written or reply.lost_calls or error.in_a_call:  # as for a call that fails
            run.keep(shortfall=run.state["shortfall"] or "incomplete")
        return run.ask_again(request.role, reply, error)
    for action in move.actions:
        if action.tool == run.setup.acting.fail_tool:
            why = action.args.get("reason") or action.thought or "The agent gave up."
            return end_turn(run, AIMessage(as_text(why)), "gave_up")
    if again := offered.second_try(request.role, offered.asked_for_by(move.actions)):
        return again
    try:
        if not reply.by_wrapper:
            await check_move(run, request.role, move)
    except Unreadable as error:
        return run.ask_again(request.role, reply, error)
    if move.answer is not None:
        message = _message(run, request, reply, move.answer, [])
        return _answered(run, reply, message, run.state["shortfall"] or reply.limit or "done")
    calls = _calls(run, move.actions)
    message = _message(run, request, reply, move.actions[0].thought or "", calls)
    if run.setup.app.hooks["after_model"]:
        run.mark(next="hooks")
    ids = {
        old["id"]: new["call_id"] for old, new in zip(reply.message.tool_calls, calls, strict=False)
    }
    following = [
        m.model_copy(update={"tool_call_id": ids.get(m.tool_call_id, m.tool_call_id)})
        if isinstance(m, ToolMessage)
        else m
        for m in reply.following
    ]
    messages = run.outgoing([*reply.preceding, message, *following])
    return {"messages": messages, "calls": calls, "repair": None}


def _move_in(run: NodeRun, reply: Reply, native: bool) -> Move:
    if reply.is_only_media:
        return Move(answer="")
    return read_move(reply, run.toolbox.specs, native=native)


def _answered(run: NodeRun, reply: Reply, answer: AIMessage, reason: StopReason) -> Update:
    """End the turn, or leave that to the hooks that are to see the answer first."""
    messages = run.outgoing([*reply.preceding, as_answer(run, answer), *reply.following])
    if not run.setup.app.hooks["after_model"]:
        return {"messages": messages, **end_as_it_stands(run, reason)}
    run.mark(next="hooks", ending=reason)
    return {"messages": messages, "repair": None}


async def _close(run: NodeRun, reason: StopReason) -> Update:
    """One last call, without tools, for the best answer so far."""
    own_limit = reason in ("max_iterations", "loop")
    # Outside a nested agent, the solver has the last word.
    if own_limit or not (
        run.setup.acting.is_nested or reason in (*NO_CLOSING_CALL, "bad_model_output")
    ):
        request, native = await _request(run, await shortlist(run), closing=reason)
        with suppress(Stop, Unreadable):
            reply = await run.ask(request, partial(_rebuilt, closing=reason))
            if (answer := _move_in(run, reply, native).answer) is not None:
                return _answered(run, reply, _message(run, request, reply, answer, []), reason)
    return end_turn(run, None, reason)


async def _rebuilt(run: NodeRun, closing: StopReason | None) -> Request:
    request, _ = await _request(run, await shortlist(run), closing)
    return request


async def _request(
    run: NodeRun, offered: Shortlist, closing: StopReason | None
) -> tuple[Request, bool]:
    setup, conversation = run.setup, run.conversation
    role = setup.acting.role
    can_be_native = (await run.model(role)).has_native_tools or _is_plain_chat(run)
    native = protocol == "native" if (protocol := protocol_of(run)) else can_be_native
    briefing = [*run.briefing(), *_step_if_lost(run)]
    history = [*conversation.past, conversation.asked(), *briefing, *conversation.since]
    if not native:
        history = list(map(as_text_protocol, history))
    parts = [await _system(run, role, offered, native), *history]
    for reflection in run.state["details"].get("reflections", [])[-1:]:
        parts.append(flexible(prompts.REFLECTION.format(**reflection)))
    repeating = is_repeating(run.state["fingerprints"])
    if (closing or repeating) and (reminder := run.profile(role).reminder()):
        parts.append(fixed(reminder))
    if closing:
        parts.append(
            fixed(prompts.CLOSING.format(reason=closing) + LANGUAGE_REMINDER[run.language])
        )
    elif repeating:
        parts.append(fixed(prompts.REPEATING))
    elif any(m.type == "ai" for m in history[-1].messages[-1:]):  # another graph has answered
        parts.append(fixed(conversation.request if conversation.has_request else NO_REQUEST))
    move = AgentMove(
        described=offered.shown,
        others=offered.rest,
        told=parts[1:],
        thoughts=setup.acting.thoughts,
        closing=bool(closing),
        repeating=repeating,
    )
    request = Request(
        role,
        [*parts, *([] if closing else repair_parts(run.state["repair"]))],
        tools=offered.native() if native and not closing else (),
        constraint=None if native else run.profile(role).constrain(move),
        providers_tools=run.toolbox.providers_own if not closing else (),
        strategy=setup.strategy if native and not (closing or setup.acting.is_nested) else None,
        closing=bool(closing) and not setup.acting.is_nested,
        stream=run.answer_stream(labelled=not native),
    )
    return request, native


def _step_if_lost(run: NodeRun) -> list[Part]:
    """A step's goal, if a middleware has trimmed it away. Its agent would do the others' work."""
    if not (run.setup.app.middleware and run.setup.acting.fail_tool):
        return []
    goal = f"Your step: {run.state['job']['goal']}"
    is_told = any(m.type == "human" and "Your step: " in m.text for m in run.state["messages"])
    return [] if is_told else [fixed(f"You do only one step; others do the rest.\n{goal}")]


def _is_plain_chat(run: NodeRun) -> bool:
    """With no tool to offer and no call to show, no model needs the text protocol's labels."""
    has_tools = run.toolbox.specs or run.toolbox.providers_own or run.setup.strategy
    return not (has_tools or any(m.type == "tool" for m in run.state["messages"]))


async def _system(run: NodeRun, role: str, offered: Shortlist, native: bool) -> Part:
    fail_tool, thoughts = run.setup.acting.fail_tool, run.setup.acting.thoughts
    ending = prompts.STEP_AGENT.format(fail_tool=fail_tool) if fail_tool else ""
    rules = f"{ending} {LANGUAGE}".strip()
    if native:
        protocol = prompts.NATIVE_PROTOCOL if thoughts else prompts.NO_THOUGHTS
        protocol = protocol if run.toolbox.specs else ""
        return await run.system(role, protocol, rules, tools=offered.rest_in_words())
    protocol = prompts.TEXT_PROTOCOL
    if not thoughts:
        protocol = f"{THOUGHT_LINE.sub('', protocol)}\n{prompts.NO_THOUGHTS}"
    example = Example("agent", prompts.AGENT_EXAMPLE, thoughts)
    if fail_tool:
        example = Example("step agent", prompts.STEP_AGENT_EXAMPLE, thoughts)
    tools = offered.in_words(results=False)
    return await run.system(role, protocol, rules, example=example, tools=tools)


def _calls(run: NodeRun, actions: list[Action]) -> list[Call]:
    """Give each call its step id, and a call id that the conversation has not had."""
    messages = run.state["messages"]
    used = {call["id"] for m in messages if m.type == "ai" for call in m.tool_calls}
    calls = []
    for number, action in enumerate(actions, next_number(run.state["records"])):
        call_id = action.call_id
        if not (call_id and call_id.strip()) or call_id in used:
            call_id = f"call_{uuid4().hex[:24]}"
        used.add(call_id)
        calls.append(
            Call(
                id=f"E{number}",
                call_id=call_id,
                goal=action.thought if run.setup.acting.thoughts else None,
                tool=action.tool,
                args=action.args,
            )
        )
    return calls


def _without_text(content: str | list[Any]) -> str | list[Any]:
    """`content` without a thought that the model wrote unasked, which later turns must not see."""
    if isinstance(content, str):
        return ""
    return [block for block in content if isinstance(block, dict) and block.get("type") != "text"]


def _message(
    run: NodeRun, request: Request, reply: Reply, text: str, calls: list[Call]
) -> AIMessage:
    """The reply as it is stored: without thinking or labels, and with its calls in native form."""
    written = reply.message
    if calls and written.tool_calls:
        # Some providers need their own content blocks back, with the signatures in them.
        content = written.content if isinstance(written.content, list) else reply.text()
    else:
        content = content_with(written, text)
    if calls and not run.setup.acting.thoughts:
        content = _without_text(content)
    native = [
        {"name": c["tool"] or "unnamed", "args": c["args"], "id": c["call_id"]} for c in calls
    ]
    message = stored_reply(run, written, content, native)
    return request.stream.finish(message) if request.stream else message

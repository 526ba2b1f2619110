"""The hooks before and after the call of a planner, a solver or another role with no loop.

An agent's hooks are nodes of its graph. These calls are made inside nodes and tasks,
and their hooks run there too.
"""

from contextlib import suppress
from dataclasses import replace
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage

from forethought.engine.commands import made_up_reply
from forethought.engine.conversation import request_index
from forethought.engine.middleware.hooks import Hooked, run_hooks, stop_turn
from forethought.engine.middleware.model_calls import call_wrapped, instructions_of, is_agents
from forethought.engine.node_run import NodeRun, Rebuild
from forethought.models.call import Request
from forethought.models.prompt import Part, flexible
from forethought.models.reply import Reply
from forethought.runtime.app_state import as_messages
from forethought.runtime.budget import Stop
from forethought.runtime.pauses import has_checkpointer
from forethought.runtime.tasks import in_pool
from forethought.state import Record, Records, TurnMark
from forethought.tools.toolbox import Toolbox

_STORED = ("cut_off", "lost_calls", "limit", "by_wrapper")


async def ask_with_middleware(run: NodeRun, request: Request, rebuild: Rebuild | None) -> Reply:
    if is_agents(run, request, rebuild):
        return await call_wrapped(run, request, rebuild)
    # A reply that a wrapper gives itself draws on no budget, so the rounds need a bound too.
    for _ in range(run.limits.max_model_calls):
        await _before(run)
        reply = await _stored_call(run, _with_current_messages(run, request), rebuild)
        (said,) = as_messages([reply.message])
        hooked = await run_hooks(run, "after_model", [*run.app.messages, said])
        if answer := _let_stand(run, said, hooked, closing=request.closing):
            return replace(reply, message=answer)
        exchange = [*(m for m in hooked.messages if m.id == said.id), *hooked.added]
        request = replace(request, parts=[*request.parts, *map(flexible, exchange)])
    raise Stop("max_model_calls")


async def reviewed_answer(run: NodeRun, text: str | list[Any]) -> AIMessage | None:
    """An answer that no solver wrote, as `after_model` leaves it. None if a hook sends it back."""
    if not run.setup.app.hooks["after_model"]:
        return AIMessage(text)
    (said,) = as_messages([made_up_reply(text)])
    hooked = await run_hooks(run, "after_model", [*run.app.messages, said], made_up=True)
    if answer := _let_stand(run, said, hooked, closing=True):
        return AIMessage(answer.content)
    run.write({"messages": hooked.added})
    return None


def _let_stand(
    run: NodeRun, said: BaseMessage, hooked: Hooked, *, closing: bool
) -> AIMessage | None:
    """The reply as the hooks have left it, or None if they ask again. They may stop the turn.

    The reply itself is none of the thread's messages. What they did to those is written.
    """
    added = hooked.added
    answers = [message for message in hooked.messages if message.id == said.id]
    if closing or not answers:
        answers += [message for message in added if message.type == "ai"]
    left_out = {message.id for message in (said, *answers, *(added if hooked.jump else ()))}
    run.write({"messages": [message for message in hooked.update if message.id not in left_out]})
    if hooked.jump == "model":
        return None
    ends_as_it_would = closing and not added
    if not answers or (hooked.jump == "end" and not ends_as_it_would):
        raise stop_turn(run, added)
    return cast(AIMessage, answers[-1])


async def _before(run: NodeRun) -> None:
    with suppress(IndexError):
        run.primed.pop()
        return
    hooked = await run_hooks(run, "before_model", run.app.messages)
    if hooked.jump == "end":
        raise stop_turn(run, hooked.added)
    run.write({"messages": hooked.update})


def _with_current_messages(run: NodeRun, request: Request) -> Request:
    """`request` with the conversation as the hooks have left it."""
    if run.app.messages is run.state["messages"] or "job" in run.state:
        return request
    index = request_index(run.state["messages"], run.state["turn"].get("asked"))
    asked = run.state["messages"][index].id if index >= 0 else None
    turn = cast(TurnMark, {**run.state["turn"], "asked": asked})
    now = replace(run, state={**run.state, "turn": turn, "messages": list(run.app.messages)})
    parts: list[Part] = [instructions_of(request).with_stored(now.conversation.system)]
    transcript = now.transcript()
    for part in request.parts[1:]:
        if part.source:
            parts, transcript = [*parts, *transcript], []
        if part.source != "transcript":
            parts.append(now.conversation.labelled_request() if part.source else part)
    return replace(request, parts=parts)


async def _stored_call(run: NodeRun, request: Request, rebuild: Rebuild | None) -> Reply:
    """If a hook pauses after the call, it must find the same reply when the run is resumed."""
    if not (run.setup.app.hooks["after_model"] and has_checkpointer()):
        return await call_wrapped(run, request, rebuild)
    made: list[Reply] = []

    async def call(inner: NodeRun) -> Records:
        try:
            made.append(reply := await call_wrapped(inner, request, rebuild))
        except Stop as stop:  # leaving a task, it would halt the steps beside this one
            return {"reply": Record(id="reply", status="failed", stop_reason=stop.reason)}
        run.offered = inner.offered
        kept = {key: getattr(reply, key) for key in _STORED}
        result = {**kept, "message": reply.message.model_dump()}
        tools = {"names": list(inner.toolbox.specs)}
        return {"reply": Record(id="reply", status="done", result=result, args=tools)}

    stored = (await in_pool(run, call))["reply"]
    if "stop_reason" in stored:
        raise Stop(stored["stop_reason"])
    if made:
        return made[0]
    names = (stored["args"] or {})["names"]
    run.offered = Toolbox(tool for name, tool in run.toolbox.by_name.items() if name in names)
    return Reply(**{**stored["result"], "message": AIMessage(**stored["result"]["message"])})

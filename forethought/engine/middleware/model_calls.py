"""A model call inside `wrap_model_call`.

A wrapper sees the user's own system prompt, and our rules are added to whatever it leaves. For an
agent it sees the stored messages, and for another role the messages that are to be sent.
"""

import logging
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

from langchain_core.messages import AIMessage, BaseMessage, convert_to_messages
from langgraph.config import get_config
from langgraph.constants import TAG_NOSTREAM

from forethought.engine.instructions import Instructions
from forethought.engine.middleware.hooks import runtime_of
from forethought.engine.middleware.layers import through
from forethought.engine.node_run import NodeRun, Rebuild
from forethought.engine.stock_middleware import Caller, suits
from forethought.errors import ConfigurationError
from forethought.models.call import Attempt, Request, call_model
from forethought.models.catalog import Model
from forethought.models.prompt import flexible, to_messages
from forethought.models.reply import Reply
from forethought.models.strategies import Strategy, type_in
from forethought.runtime.app_state import as_messages
from forethought.runtime.budget import Stop
from forethought.runtime.streams import tags_in
from forethought.tools.outcome import update_of
from forethought.tools.toolbox import Tool, Toolbox

_log = logging.getLogger("forethought")
_NOT_TYPED = (
    "A middleware's response_format is dropped: in %s it can only replace a "
    "ToolStrategy or ProviderStrategy of the graph's."
)


async def call_wrapped(run: NodeRun, request: Request, rebuild: Rebuild | None) -> Reply:
    model = await run.model(request.role)
    if not run.setup.app.hooks["wrap_model_call"]:
        return await call_model(run, model, request)
    run.offered = None  # each call begins with all the tools
    return await call_model(run, model, request, _Wrapped(run, model, request, rebuild))


async def preview(run: NodeRun, request: Request) -> tuple[str, Toolbox] | None:
    """The text and the tools that the wrappers would send. None if one answers by itself.

    The call is given up before the model, so no wrapper gets a reply to keep or count.
    """
    sent: list[tuple[str, Toolbox]] = []

    async def rebuild(_: NodeRun) -> Request:
        return request

    async def attempt(_: Model, wrapped: Request) -> Reply:
        sent.append(("\n".join(each.text for each in to_messages(wrapped.parts[1:])), run.toolbox))
        raise Stop("stopped")

    model, run.offered = await run.model(request.role), None
    with suppress(Stop):
        await _Wrapped(run, model, request, rebuild)(attempt)
    run.offered = None
    return sent[0] if sent else None


def is_agents(run: NodeRun, request: Request, rebuild: Rebuild | None) -> bool:
    """Whether this is the call of an `agent` node."""
    return rebuild is not None and request.role == run.setup.acting.role


def instructions_of(request: Request) -> Instructions:
    """The first part of a request, which `NodeRun.system` gives."""
    first = request.parts[0]
    assert isinstance(first, Instructions), f"a {request.role}'s request begins otherwise"
    return first


class _Wrapped:
    def __init__(
        self, run: NodeRun, model: Model, request: Request, rebuild: Rebuild | None
    ) -> None:
        self._run, self._model, self._request, self._rebuild = run, model, request, rebuild
        self._is_agents = is_agents(run, request, rebuild)
        caller: Caller = "nested agent" if run.setup.acting.is_nested else "agent"
        self._caller = caller = caller if self._is_agents else "other role"
        self._layers = [m for m in run.setup.app.hooks["wrap_model_call"] if suits(m, caller)]
        self._messages = (
            run.state["messages"] if self._is_agents else to_messages(request.parts[1:])
        )
        self._contents: list[Any] = []
        self._tools: list[Any] = [*request.providers_tools]
        if rebuild:
            own = [tool for tool in run.toolbox.sources if not run.setup.is_builtin(tool.name)]
            self._tools = [*own, *run.toolbox.providers_own]
        self._commands: dict[int, Any] = {}
        self._reply: Reply | None = None
        self._has_failed = False

    async def __call__(self, attempt: Attempt) -> Reply:
        from langchain.agents.middleware import ModelRequest

        run = self._run
        stored = run.state["messages"] if self._is_agents else run.app.messages
        asked: Any = ModelRequest(
            model=self._model.given,
            messages=cast(Any, list(self._messages)),
            system_message=instructions_of(self._request).users,
            tools=list(self._tools),
            response_format=getattr(self._request.strategy, "given", None),
            state=cast(Any, {**run.app.values, "messages": list(stored)}),
            runtime=runtime_of(run),
        )
        # A wrapper may change a message in place.
        self._contents = [message.content for message in self._messages]
        inner = partial(self._answer, attempt)
        response = await through(run, "wrap_model_call", self._layers, asked, inner, self._leaving)
        return self._as_reply(response)

    async def _answer(self, attempt: Attempt, asked: Any) -> Any:
        from langchain.agents.middleware import ModelResponse

        run, model = self._run, self._model
        request, self._has_failed = await self._as_request(asked), True
        if asked.model is not model.given:
            model = await run.opened(run.setup.roles.other(asked.model))
        self._reply = reply = await attempt(model, request)
        self._has_failed = False
        if name := run.setup.options.get("name"):
            reply.message.name = name
        return ModelResponse([reply.message, *reply.following], reply.structured)

    async def _as_request(self, asked: Any) -> Request:
        messages = convert_to_messages(asked.messages)
        is_changed = messages != self._messages or [m.content for m in messages] != self._contents
        self._run.offered = None
        if self._rebuild and not _same(asked.tools, self._tools):
            self._run.offered = self._toolbox(asked.tools)
        write = self._for_agent if self._is_agents else self._for_other_role
        request = await write(messages if is_changed else None)
        if request.role == "executor" and not self._is_agents:  # it can use only a provider's tools
            tools = [t for t in asked.tools if isinstance(t, dict) and not self._stands_for(t)]
            request = replace(request, providers_tools=tools)
        choice = {"tool_choice": asked.tool_choice} if asked.tool_choice and request.tools else {}
        return replace(
            request,
            parts=[instructions_of(request).with_users(asked.system_message), *request.parts[1:]],
            settings={**choice, **asked.model_settings},
            strategy=self._strategy(asked.response_format),
            stream=None if _is_hidden_from_stream() else request.stream,
        )

    async def _for_agent(self, messages: list[BaseMessage] | None) -> Request:
        run = self._run
        if not (self._rebuild and (run.offered or messages is not None)):
            return self._request
        if messages is not None:
            run = replace(run, state={**run.state, "messages": messages})
        own = self._request
        return replace(await self._rebuild(run), stream=own.stream, keeps_turns=own.keeps_turns)

    async def _for_other_role(self, messages: list[BaseMessage] | None) -> Request:
        """Only the list of tools is written anew, as hooks may have added to the other parts."""
        request = self._request
        instructions, *parts = request.parts
        if self._rebuild and self._run.offered:
            rebuilt = await self._rebuild(self._run)
            instructions = instructions_of(rebuilt).with_stored(instructions_of(request).stored)
            request = replace(request, constraint=rebuilt.constraint)
        if messages is not None:
            parts = list(map(flexible, messages))
        return replace(request, parts=[instructions, *parts])

    def _stands_for(self, declared: dict[str, Any]) -> Tool | None:
        """The tool of ours that a wrapper declares in its provider's form, as Claude's editor."""
        return self._run.setup.toolbox.by_name.get(declared.get("name", ""))

    def _toolbox(self, tools: Sequence[Any]) -> Toolbox:
        setup, known = self._run.setup, self._run.toolbox
        chosen = [tool if isinstance(tool, dict) else known.tool_for(tool) for tool in tools]
        if not self._request.tools:  # they are described in words, which a declaration lacks
            chosen = [(isinstance(t, dict) and self._stands_for(t)) or t for t in chosen]
        toolbox = Toolbox([*chosen, *(t for n, t in known.by_name.items() if setup.is_builtin(n))])
        unknown = sorted(toolbox.specs.keys() - known.specs.keys())
        if unknown and not setup.app.hooks["wrap_tool_call"]:
            raise ConfigurationError(
                f"A middleware has added tools that nothing can run: {', '.join(unknown)}. Pass "
                "them in tools, list them in the middleware's tools, or run them in wrap_tool_call."
            )
        return toolbox

    def _strategy(self, wanted: Any) -> Strategy | None:
        own = self._request.strategy
        if wanted is None or (own and wanted is own.given):
            return own if wanted else None
        # A typed answer is the turn's, so no planner or step gives one.
        if not own and self._caller != "agent":
            if self._request.role == "solver" and not self._run.setup.strategy:
                _log.warning(_NOT_TYPED, self._run.setup.pattern)
            return None
        from langchain.agents.structured_output import ToolStrategy

        return Strategy.of(wanted) or Strategy.of(ToolStrategy(type_in(wanted)))

    def _leaving(self, depth: int, result: Any) -> Any:
        """Keep a wrapper's command. Those of an attempt that is made again are void."""
        from langchain.agents.middleware import ModelResponse

        self._commands[depth] = getattr(result, "command", None)
        if depth == len(self._layers):
            self._commands.clear()
        result = getattr(result, "model_response", result)
        return ModelResponse([result]) if isinstance(result, BaseMessage) else result

    def _as_reply(self, response: Any) -> Reply:
        messages = list(response.result)
        place = max((n for n, each in enumerate(messages) if each.type == "ai"), default=None)
        if place is None:
            raise ConfigurationError("A wrap_model_call must give a response with an AIMessage.")
        following = messages[place + 1 :]
        for command in filter(None, self._commands.values()):
            if command.goto or command.resume or command.graph:
                raise NotImplementedError(
                    "A wrap_model_call's Command can only update: goto, resume and graph are not "
                    'supported. Return "jump_to" from a hook before or after the model.'
                )
            update = update_of(command)
            following += as_messages(update.pop("messages", [])) if self._is_agents else []
            self._run.write(update)
        reply = Reply(messages[place], by_wrapper=self._reply is None)
        if self._has_failed:
            reply = self._in_place_of_error(reply.message)
        elif self._reply and reply.message.id == self._reply.message.id:
            reply = replace(self._reply, message=reply.message)
        elif self._reply and reply.message.tool_calls == self._reply.message.tool_calls:
            reply = replace(reply, cut_off=self._reply.cut_off, limit=self._reply.limit)
        preceding = messages[:place]
        return replace(
            reply, structured=response.structured_response, preceding=preceding, following=following
        )

    def _in_place_of_error(self, message: AIMessage) -> Reply:
        """A wrapper's words can be the turn's answer, but nothing that later work builds on."""
        is_answer = self._caller == "agent" or self._request.closing
        if is_answer or message.tool_calls or self._request.role in ("planner", "replanner"):
            return Reply(message, limit="incomplete")
        _log.warning(
            "The %s's call failed. A middleware said: %s", self._request.role, message.text
        )
        return Reply(AIMessage(""))


def _same(first: Sequence[Any], second: Sequence[Any]) -> bool:
    return list(map(id, first)) == list(map(id, second))


def _is_hidden_from_stream() -> bool:
    """Whether a wrapper keeps the reply's tokens from the caller, as it does to redact them."""
    return TAG_NOSTREAM in tags_in(get_config())

"""What a node's logic is handed: the run, with its graph's models and prompts."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, TypeVar, Unpack, cast

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage
from langgraph.config import get_config

from forethought.engine import prompts
from forethought.engine.clock import time_note
from forethought.engine.conversation import (
    Conversation,
    read_conversation,
    request_index,
    stored_summary,
)
from forethought.engine.instructions import Instructions
from forethought.engine.observer import current_observer
from forethought.engine.policies import Planning
from forethought.engine.setup import Setup, unknown_price
from forethought.errors import ConfigurationError
from forethought.models.answer_stream import AnswerStream
from forethought.models.call import Request, call_model
from forethought.models.catalog import Model, ModelSource
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.parsing.answer_start import answer_start
from forethought.plan.accounts import Accountant
from forethought.plan.steps import with_order_as_needs
from forethought.profiles.default import Example, Profile
from forethought.runtime.app_state import as_messages, merged
from forethought.runtime.budget import Budget
from forethought.runtime.modes import signal
from forethought.runtime.run import Run
from forethought.runtime.streams import EventsHandler, MessagesHandler, handlers_in
from forethought.settings import Settings
from forethought.state import (
    Plan,
    Record,
    Records,
    Repair,
    Summary,
    TurnMark,
    Update,
    merge_records,
)
from forethought.text import CutOff, Unreadable
from forethought.text.language import is_chinese
from forethought.text.shorten import shorten
from forethought.text.thinking import without_thinking
from forethought.text.values import as_text, plain
from forethought.tools.current_call import current_call
from forethought.tools.toolbox import Toolbox

T = TypeVar("T")
Rebuild = Callable[["NodeRun"], Awaitable[Request]]
Intercept = Callable[["NodeRun", Request, Rebuild | None], Awaitable[Reply]]

_REPEATED_CHARS = 4000
_PAST_THE_PLAN = 1000


@dataclass(kw_only=True)
class NodeRun(Run):
    setup: Setup
    settings: Settings
    quiet: bool
    """This graph works for another, so its messages are no answer to the user."""
    wave_budgets: dict[tuple[str, ...], Budget] = field(default_factory=dict)
    """What the subagents of one wave draw on together."""
    finished_calls: Mapping[str, Record] = field(default_factory=dict)
    """By their marks, the calls that replaced steps had made. A new step makes none again."""
    plan_records: Mapping[str, Record] = field(default_factory=dict)
    """For the agents of steps: the plan's records as the latest wave began."""
    offered: Toolbox | None = None
    """The tools that the middleware has left to the model, in place of the graph's."""
    intercept: Intercept | None = None
    """Makes each model call, where there is middleware or a summarizer."""
    primed: list[bool] = field(default_factory=list)
    """Has an item while the `before_model` hooks have run for a call that is still to be made."""
    dropped: list[str] = field(default_factory=list)
    """The records that the node's update takes away."""
    streams: list[AnswerStream] = field(default_factory=list)
    """Those that the node has prepared, and closes when it ends."""
    kept: Update = field(default_factory=Update)
    """Goes into the node's update, however the node ends."""

    def keep(self, **values: Unpack[Update]) -> None:
        """Change the state now, and in the node's update."""
        self.kept.update(values)
        self.state = {**self.state, **values}

    @property
    def toolbox(self) -> Toolbox:
        if self.offered:
            return self.offered
        has_reader = self.state["turn"].get("reader")
        return self.setup.toolbox_with_reader if has_reader else self.setup.toolbox

    def offer_reader(self) -> None:
        """Make `read_result` one of this turn's tools."""
        if not self.state["turn"].get("reader"):
            self.mark(reader=True)

    @property
    def now(self) -> datetime:
        return datetime.fromisoformat(self.state["turn"]["now"])

    def accountant(self, *, for_planner: bool = False) -> Accountant:
        return Accountant(self.limits, self.state["records"], self.toolbox.read_only, for_planner)

    @property
    def planning(self) -> Planning:
        assert self.setup.planning, "only a planning pattern's nodes ask for this"
        return self.setup.planning

    def plan(self, plan: Plan | None = None) -> Plan:
        """The turn's plan, or another, with every wait that the pattern adds written as `needs`."""
        plan = plan or self.state["plan"]
        assert plan
        is_ordered = self.setup.planning and self.setup.planning.order == "written"
        return with_order_as_needs(plan, self.toolbox.read_only) if is_ordered else plan

    @property
    def request(self) -> str:
        """The text of the user's last message."""
        return str(self.conversation.request.text)

    @property
    def instructions(self) -> list[str]:
        """What the user has told the models beside the request."""
        return [*self.setup.prompts.values(), *self.conversation.system]

    @cached_property
    def conversation(self) -> Conversation:
        call = current_call.get()
        has_it_in_its_brief = self.setup.acting.ending == "step" or (call and call.is_subagent)
        is_told = self.setup.options.get("now") is not False and not has_it_in_its_brief
        time = time_note(self.now) if is_told and "now" in self.state["turn"] else ""
        can_refer = self.profile(self.setup.acting.role).reads_results
        names = {r["call_id"]: n for n, r in self.own_results().items()} if can_refer else {}
        messages = self.state["messages"]
        index = request_index(messages, self.state["turn"].get("asked"))
        return read_conversation(messages, index, self.limits, time, names, self.summary)

    @property
    def summary(self) -> Summary | None:
        if not self.setup.summarizes:
            return None
        return self.state["turn"].get("summary") or stored_summary(self.state["messages"])

    def own_results(self) -> Records:
        """An agent's finished calls, by the names under which it can refer to their results."""
        taken, named = self.state.get("given", ()), {}
        for name, record in self.state["records"].items():
            if record["status"] == "done" and "call_id" in record:
                named[f"E{int(name[1:]) + _PAST_THE_PLAN}" if name in taken else name] = record
        return named

    def transcript(self) -> list[Part]:
        dropped = self.state["turn"].get("dropped")
        done = [flexible(prompts.DROPPED_TURN.format(steps=dropped))] if dropped else []
        return [
            replace(part, source="transcript") for part in (*self.conversation.transcript(), *done)
        ]

    def briefing(self) -> list[Part]:
        return [flexible(text)] if (text := self.state.get("briefing")) else []

    @property
    def language(self) -> str:
        question = self.state.get("question") or self.request
        return "zh" if is_chinese(question) else "en"

    def profile(self, role: str) -> Profile:
        """How the model of `role` is asked."""
        return self.setup.roles.profile(role, self.settings.model)(self, role)

    async def model(self, role: str) -> Model:
        return await self.opened(self.setup.roles.source(role, self.settings.model))

    async def opened(self, source: ModelSource) -> Model:
        if source.opened is None:
            signal(self.parked)
        model = source.opened or await self.mode.call(source.open)
        if self.limits.max_cost_usd is not None and model.pricing is None:
            raise unknown_price(model.name)
        return model

    async def ask(self, request: Request, rebuild: Rebuild | None = None) -> Reply:
        """Make a model call. `rebuild` writes a request with tools anew, for other tools."""
        if self.intercept:
            return await self.intercept(self, request, rebuild)
        return await call_model(self, await self.model(request.role), request)

    async def ask_until_usable(
        self,
        request: Request,
        read: Callable[[Reply], T],
        ask: Callable[[Request], Awaitable[Reply]] | None = None,
    ) -> tuple[T, int]:
        """Ask until `read` takes the reply, in one node. Gives the number of attempts too.

        After `max_repairs` it raises `Unreadable`. Uncaught, that is a `bad_model_output`.
        """
        repair: Repair | None = None
        while True:
            parts = [*request.parts, *repair_parts(repair)]
            reply = await (ask or self.ask)(replace(request, parts=parts))
            try:
                return read(reply), repair["count"] + 1 if repair else 1
            except Unreadable as error:
                repair, again = self.repair_after(request.role, reply, error, repair)
                if not again:
                    raise Unreadable(f"The model's reply could not be used. {error}") from None

    def add_messages(self, update: Any) -> None:
        """Update this graph's own messages now, and in the node's update."""
        new = as_messages(update)
        self.kept["messages"] = [*self.kept.get("messages", ()), *self.outgoing(new)]
        self.state = {**self.state, "messages": merged(self.state["messages"], new)}
        vars(self).pop("conversation", None)

    def mark(self, **values: Any) -> None:
        """Change the turn's mark. A value of None takes its key away."""
        turn = {k: v for k, v in {**self.state["turn"], **values}.items() if v is not None}
        self.keep(turn=cast(TurnMark, turn))

    def add_records(self, records: Mapping[str, Record]) -> None:
        self.kept["records"] = {**self.kept.get("records", {}), **records}
        self.state = {**self.state, "records": {**self.state["records"], **records}}

    def drop_records(self, keys: Sequence[str]) -> None:
        self.dropped += keys
        left = merge_records(self.state["records"], [dict.fromkeys(keys)])
        self.state = {**self.state, "records": left}

    @property
    def guards_values(self) -> bool:
        chosen = self.setup.options.get("guard_values")
        role = "planner" if self.setup.planning else self.setup.acting.role
        return self.profile(role).guards_values if chosen is None else chosen

    def vouch_for(self, *written: object) -> None:
        """Note what a person wrote outside the conversation, so that no guard refuses it."""
        if self.guards_values or self.profile("executor").guards_values:
            given = [*self.state["turn"].get("given", ()), *map(plain, written)]
            self.mark(given=given)

    def note(self, **details: Any) -> None:
        """Add to the report's `details`."""
        self.keep(details={**self.state["details"], **details})

    async def system(
        self,
        role: str,
        *sections: str,
        example: Example | None = None,
        tools: str = "",
        purpose: str = "",
    ) -> Part:
        """The system message. What never changes comes first, for providers' prompt caches.

        `purpose` takes the place of the role's built-in instructions.
        """
        steady, varying = ("", tools) if self.state["shown_tools"] else (tools, "")
        parts = [
            self.setup.prompts.get(
                role, purpose or self.profile(role).purpose or prompts.BY_ROLE[role]
            ),
            steady,
            *sections,
        ]
        if role in ("agent", "solver") and (form := self.setup.answer_format):
            fields = ", ".join(form.schema.get("properties", ()))
            parts.append(fields and prompts.MUST_COVER.format(fields=fields))
        turns: list[BaseMessage] = []
        if role in self.setup.examples:
            parts += [
                f"Example:\nRequest: {as_text(given['input'])}\n{as_text(given['output'])}"
                for given in self.setup.examples[role]
            ]
        elif example:
            section, turns = self.profile(role).example(example)
            parts.append(section)
            if turns and tools:  # after the examples, which are then the same for any tools
                parts[1], varying, turns = "", "", [*turns, HumanMessage(tools)]
        users = await self.system_prompt()
        return Instructions.of(parts, users, self.conversation.system, varying, turns)

    def answer_stream(self, *, labelled: bool) -> AnswerStream | None:
        """None if nobody listens. A quiet run is heard only where each agent has its own stream."""
        config = get_config()
        if not (handlers := handlers_in(config, EventsHandler if self.quiet else MessagesHandler)):
            return None
        # A reply that was asked for again may have been streamed under the same id.
        taken = None if self.state["repair"] else {m.id for m in self.state["messages"]}
        tools = self.toolbox.specs
        stream = AnswerStream(
            handlers, config, labelled=labelled, tools=tools, taken_ids=taken, always=self.quiet
        )
        self.streams.append(stream)
        return stream

    def outgoing(self, messages: Sequence[BaseMessage]) -> list[Any]:
        """`messages` for an update. As dictionaries, those of a quiet run are not streamed."""
        lost = {"invalid_tool_calls", "usage_metadata"}  # they would end up in `additional_kwargs`
        return [m.model_dump(exclude=lost) if self.quiet else m for m in messages]

    def repair_after(
        self, role: str, reply: Reply, error: Unreadable, earlier: Repair | None
    ) -> tuple[Repair, bool]:
        """What to tell the model about its reply, and whether it may try again."""
        count = earlier["count"] + 1 if earlier else 1
        said = without_thinking(plain(reply.message.text[: 25 * _REPEATED_CHARS]))
        start = answer_start(said, labelled=False) if isinstance(error, CutOff) else None
        repair = Repair(
            role=role,
            count=count,
            reply=shorten(said, _REPEATED_CHARS),
            reason=str(error),
            partial=said[start:] if start is not None and role in ("agent", "solver") else "",
        )
        if observer := current_observer.get():
            observer.reply_refused(role, repair["reason"])
        again = count <= self.limits.max_repairs
        if again:
            self.emit_retry("reply", role, count + 1, repair["reason"])
        return repair, again

    def ask_again(self, role: str, reply: Reply, error: Unreadable) -> Update:
        """The update that sends a node back to itself, or gives up."""
        repair, again = self.repair_after(role, reply, error, self.state["repair"])
        return (
            {"repair": repair} if again else {"repair": repair, "stop_reason": "bad_model_output"}
        )

    async def system_prompt(self) -> SystemMessage | None:
        given = self.settings.system_prompt or self.setup.options.get("system_prompt")
        made: Any = given(self.runtime) if callable(given) else given
        if inspect.isawaitable(made):
            pending = made
            made = await self.mode.call(None, lambda: pending)
        if not isinstance(made, str | SystemMessage | None):
            raise ConfigurationError(f"The system_prompt function must return text, not {made!r}.")
        return SystemMessage(made) if made and isinstance(made, str) else made or None


def repair_parts(repair: Repair | None) -> list[Part]:
    if not repair:
        return []
    reply = [flexible(AIMessage(repair["reply"]))] if repair["reply"] else []
    return [*reply, fixed(prompts.ASK_AGAIN.format(reason=repair["reason"]))]

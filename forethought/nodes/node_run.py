"""What a node's logic is handed: the run, with its graph's models and prompts."""

from __future__ import annotations

import inspect
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from forethought.errors import ConfigurationError
from forethought.models.call import Request, call_model
from forethought.models.catalog import Model
from forethought.models.prompt import Part, fixed, flexible
from forethought.models.reply import Reply
from forethought.nodes.conversation import Conversation, read_conversation
from forethought.nodes.setup import Setup, unknown_price
from forethought.parsing.text_protocol import answer_start
from forethought.prompts import dialogues, examples, formats, instructions
from forethought.runtime.budget import Budget
from forethought.runtime.modes import signal
from forethought.runtime.run import Run
from forethought.settings import Settings
from forethought.state import Record, Repair
from forethought.text import CutOff, Unreadable
from forethought.text.language import is_chinese
from forethought.text.shorten import shorten
from forethought.text.thinking import without_thinking
from forethought.text.values import as_text, plain

Update = dict[str, Any]
T = TypeVar("T")

_REPEATED_CHARS = 4000


@dataclass(kw_only=True)
class NodeRun(Run):
    setup: Setup
    settings: Settings
    quiet: bool
    """This graph works for another, so its messages are no answer to the user."""
    wave_budgets: dict[tuple[str, ...], Budget] = field(default_factory=dict)
    """What the workers of one wave draw on together."""
    finished_items: Mapping[str, Record] = field(default_factory=dict)
    """By call, what a replanned `for_each` had done. A new step does not make it again."""
    kept: Update = field(default_factory=dict)
    """Goes into the node's update, however the node ends."""

    def keep(self, **values: Any) -> None:
        self.kept.update(values)
        self.state = {**self.state, **values}

    @cached_property
    def conversation(self) -> Conversation:
        return read_conversation(self.state["messages"], self.limits.max_observation_chars)

    def transcript(self) -> list[Part]:
        dropped = self.state["turn"].get("dropped")
        done = [flexible(formats.DROPPED_TURN.format(steps=dropped))] if dropped else []
        return [*self.conversation.transcript(), *done]

    def briefing(self) -> list[Part]:
        return [flexible(text)] if (text := self.state.get("briefing")) else []

    @property
    def language(self) -> str:
        question = self.state.get("question") or self.conversation.request.text
        return "zh" if is_chinese(question) else "en"

    def is_local(self, role: str) -> bool:
        """Our small model gets simpler prompts than others, and a grammar."""
        return self.setup.source(role, self.settings.model).is_local

    async def model(self, role: str) -> Model:
        source = self.setup.source(role, self.settings.model)
        if source.opened is None:
            signal(self.parked)
        model = source.opened or await self.mode.call(source.open)
        if self.limits.max_cost_usd is not None and model.pricing is None:
            raise unknown_price(model.name)
        return model

    async def ask(self, request: Request) -> Reply:
        return await call_model(self, await self.model(request.role), request)

    async def ask_until_usable(self, request: Request, read: Callable[[Reply], T]) -> tuple[T, int]:
        """For work that has no edge back to itself. Gives the number of attempts too."""
        repair: Repair | None = None
        while True:
            parts = [*request.parts, *repair_parts(repair)]
            reply = await self.ask(replace(request, parts=parts))
            try:
                return read(reply), repair["count"] + 1 if repair else 1
            except Unreadable as error:
                repair, again = self.repair_after(request.role, reply, error, repair)
                if not again:
                    raise Unreadable(f"The model's reply could not be used. {error}") from None

    def add_records(self, records: Mapping[str, Record]) -> None:
        self.kept["records"] = {**self.kept.get("records", {}), **records}
        self.state = {**self.state, "records": {**self.state["records"], **records}}

    def note(self, **details: Any) -> None:
        """Add to the report's `details`."""
        self.keep(details={**self.state["details"], **details})

    async def system(
        self,
        role: str,
        *sections: str,
        example: Mapping[str, str] | None = None,
        dialogue: dialogues.Dialogue | None = None,
        tools: str = "",
        purpose: str = "",
    ) -> Part:
        """The system message. What never changes comes first, for providers' prompt caches.

        `purpose` takes the place of the role's built-in instructions. The local model gets
        `dialogue`, as turns after that message, in place of `example`.
        """
        steady, varying = ("", tools) if self.state["shown_tools"] else (tools, "")
        parts = [
            self.setup.prompts.get(role, purpose or instructions.BY_ROLE[role]),
            steady,
            *sections,
        ]
        if role in ("agent", "solver") and (form := self.setup.answer_format):
            fields = ", ".join(form.schema.get("properties", ()))
            parts.append(fields and formats.MUST_COVER.format(fields=fields))
        search, turns = self.setup.toolbox.search, []
        if role in self.setup.examples:
            parts += [
                f"Example:\nRequest: {as_text(given['input'])}\n{as_text(given['output'])}"
                for given in self.setup.examples[role]
            ]
        elif dialogue and self.is_local(role):
            parts.append(dialogues.NOTICE)
            for said, reply in dialogue[self.language]:
                turns += [HumanMessage(said), AIMessage(examples.with_tools(reply, search))]
        elif example:
            parts.append(examples.under_heading(example[self.language], search))
        parts += [await self._system_prompt(), *self.conversation.system, varying]
        return fixed(SystemMessage("\n\n".join(filter(None, parts))), *turns)

    def outgoing(self, messages: Sequence[BaseMessage]) -> list[Any]:
        """LangGraph streams every message object that a node returns, but no dictionary."""
        return [message.model_dump() if self.quiet else message for message in messages]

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
        again = count <= self.limits.max_repairs
        if again:
            self.emit_retry("reply", role, count + 1, repair["reason"])
        return repair, again

    def ask_again(self, role: str, reply: Reply, error: Unreadable) -> Update:
        """The update that sends a node back to itself, or gives up."""
        repair, again = self.repair_after(role, reply, error, self.state["repair"])
        return {"repair": repair, **({} if again else {"stop_reason": "bad_model_output"})}

    async def _system_prompt(self) -> str:
        given = self.settings.system_prompt or self.setup.options.get("system_prompt")
        made: Any = given(self.runtime) if callable(given) else given
        if inspect.isawaitable(made):
            pending = made
            made = await self.mode.call(None, lambda: pending)
        if not isinstance(made, str | None):
            raise ConfigurationError(f"The system_prompt function must return text, not {made!r}.")
        return made or ""


def repair_parts(repair: Repair | None) -> list[Part]:
    if not repair:
        return []
    reply = [flexible(AIMessage(repair["reply"]))] if repair["reply"] else []
    return [*reply, fixed(formats.ASK_AGAIN.format(reason=repair["reason"]))]

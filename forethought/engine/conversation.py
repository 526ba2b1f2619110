"""The stored conversation, made fit to send. The stored messages themselves never change."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from forethought.engine import prompts
from forethought.errors import ConfigurationError
from forethought.models.prompt import Part, fixed, flexible
from forethought.text.shorten import shorten
from forethought.text.values import as_text, plain
from forethought.tools.outcome import attached

NOTES = "forethought"
"""Our key in a message's `response_metadata`."""

_DIGESTS_SHOWN = 3
_PAST_RESULT_CHARS = 400


@dataclass(frozen=True)
class Conversation:
    system: list[str]
    before: list[Part]
    request: BaseMessage
    since: list[Part]
    """What has followed the request."""

    @property
    def past(self) -> list[Part]:
        """For a role that chats: earlier messages, each recent answer after what was found."""
        recent, parts = _with_digests(self.before), []
        for part in self.before:
            parts += [flexible(_found(m)) for m in part.messages if id(m) in recent]
            parts.append(part)
        return parts

    def labelled_request(self) -> Part:
        content = self.request.content
        if isinstance(content, str):
            return fixed(f"Request: {content}")
        return fixed("Request:", self.request)

    def transcript(self) -> list[Part]:
        """Earlier messages as quoted text, for a role that does not chat."""
        parts = [*self.before, *self.since]
        messages, recent = [m for part in parts for m in part.messages], _with_digests(parts)
        lines = [line for m in messages for line in _quoted(m, with_digest=id(m) in recent)]
        return [fixed("The conversation so far:"), *map(flexible, lines)] if lines else []


def request_mark(messages: Sequence[BaseMessage]) -> str:
    request = messages[_request_index(messages)]
    return hashlib.sha256(ascii((request.id, request.content)).encode()).hexdigest()[:32]


def read_conversation(messages: Sequence[BaseMessage], result_chars: int) -> Conversation:
    index = _request_index(messages)
    return Conversation(
        system=[str(message.text) for message in messages if message.type == "system"],
        before=list(_mended(messages[:index], result_chars)),
        request=HumanMessage(plain(messages[index].content)),
        since=list(_mended(messages[index + 1 :], result_chars)),
    )


def _request_index(messages: Sequence[BaseMessage]) -> int:
    for index in reversed(range(len(messages))):
        if messages[index].type == "human":
            return index
    raise ConfigurationError(
        'The input has no user message. Pass {"messages": [("user", "your question")]}.'
    )


def _mended(messages: Sequence[BaseMessage], result_chars: int) -> Iterator[Part]:
    """Providers refuse a call without its result, and a result without its call."""
    results: dict[str, ToolMessage] = {}
    parts: list[Part] = []
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = message
        elif isinstance(message, AIMessage):
            parts.append(_with_results(message, results, result_chars, len(parts)))
        elif message.type != "system":
            parts.append(flexible(message))
    return (part for part in reversed(parts) if part.messages)


def _with_results(
    message: AIMessage, results: dict[str, ToolMessage], result_chars: int, number: int
) -> Part:
    calls: list[dict[str, Any]] = []
    answers: list[ToolMessage] = []
    used: set[str | None] = set()
    for call in message.tool_calls:
        found = results.pop(call["id"] or "", None)
        call_id = call["id"] if found else f"call_unanswered_{number}_{len(calls)}"
        if not found and call["id"] and call["id"] not in used:
            call_id = call["id"]
        calls.append({**call, "id": call_id})
        used.add(call_id)
        answers.append(
            _for_model(found, result_chars)
            if found
            else ToolMessage(prompts.NO_RESULT, tool_call_id=call_id, status="error")
        )
    if not calls and not message.content:
        return Part(())
    sound = not message.invalid_tool_calls and "tool_calls" not in message.additional_kwargs
    if sound and calls == message.tool_calls:
        return Part((message, *answers))
    extras = {k: v for k, v in message.additional_kwargs.items() if k != "tool_calls"}
    changes = {"tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extras}
    return flexible(message.model_copy(update=changes), *answers)


def _for_model(result: ToolMessage, limit: int) -> ToolMessage:
    shown, media = result.content, attached(result.artifact)
    if isinstance(shown, list):
        shown = [_short_block(block, limit) for block in shown]
    elif len(shown) > limit:
        shown = _notes(result).get("summary") or shorten(shown, limit)
    if media and isinstance(shown, str):
        shown = [{"type": "text", "text": shown}, *media]
    return result if shown is result.content else result.model_copy(update={"content": shown})


def _short_block(block: Any, limit: int) -> Any:
    is_text = isinstance(block, dict) and block.get("type") == "text"
    return {**block, "text": shorten(block.get("text"), limit)} if is_text else block


def _notes(message: BaseMessage) -> dict[str, Any]:
    return dict(message.response_metadata.get(NOTES) or {})


def _with_digests(parts: Sequence[Part]) -> list[int]:
    found = [id(m) for part in parts for m in part.messages if _notes(m).get("digest")]
    return found[-_DIGESTS_SHOWN:]


def _found(answer: BaseMessage) -> str:
    return f"(found then, and not to be referred to by id:\n{_notes(answer)['digest']})"


def _quoted(message: BaseMessage, *, with_digest: bool) -> Iterator[str]:
    if isinstance(message, ToolMessage):
        yield f"(result: {shorten(str(message.text), _PAST_RESULT_CHARS)})"
    elif isinstance(message, AIMessage) and message.tool_calls:
        for call in message.tool_calls:
            yield f"(called {call['name']} {shorten(as_text(call['args']), _PAST_RESULT_CHARS)})"
    else:
        if with_digest:
            yield _found(message)
        yield f"{'Assistant' if message.type == 'ai' else 'User'}: {message.text}"

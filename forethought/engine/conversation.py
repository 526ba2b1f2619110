"""The stored conversation, made fit to send. The stored messages themselves never change."""

from __future__ import annotations

import hashlib
import zlib
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage

from forethought.engine import prompts
from forethought.limits import Limits
from forethought.models.content import media_of
from forethought.models.prompt import Part, fixed, flexible
from forethought.state import SUMMARY_VERSION, Summary
from forethought.text.excerpts import LEAST_CHARS, shares
from forethought.text.media import attached, quoted
from forethought.text.shorten import shorten, with_name
from forethought.text.values import as_text, plain

NOTES = "forethought"
"""Our key in a message's `response_metadata`."""
SUMMARY = "conversation_summary"

_DIGESTS_SHOWN = 3
_NAME_CHARS = len(" of #E1000")
_PAST_RESULT_CHARS = 400


@dataclass(frozen=True)
class Conversation:
    system: list[str]
    before: list[Part]
    request: BaseMessage
    has_request: bool
    """Without a user's message, `request` is empty and all the others are `since`."""
    since: list[Part]
    """What has followed the request."""
    time: str
    """The note that tells the time, if one does."""
    shortened: list[str]
    """The names of this turn's results that are not shown whole."""
    summary: str
    """Stands for the turns that precede `before`."""

    def summarized(self) -> list[Part]:
        return [flexible(prompts.SUMMARY.format(text=self.summary))] if self.summary else []

    def to_summarize(self) -> list[Part]:
        """The earlier messages as quoted text, each answer after what was found for it."""
        return _quotes(self.before, _with_digests(self.before, most=len(self.before)))

    @property
    def past(self) -> list[Part]:
        """For a role that chats: earlier messages, each recent answer after what was found."""
        recent, time = _with_digests(self.before), None
        parts: list[Part] = []
        for part in reversed(self.before):
            first = part.messages[0]
            if first.type == "human" and time:  # as it was sent then, for the prompt cache
                part, time = replace(part, messages=(first, _note(time))), None
            time = _notes(first).get("time") or time
            found = (HumanMessage(_found(m)) for m in part.messages if id(m) in recent)
            parts += [part, *(Part((message,), turn=part.turn) for message in found)]
        return [*self.summarized(), *reversed(parts)]

    def asked(self) -> Part:
        """For a role that chats: the request, and the time."""
        return fixed(*[self.request] * self.has_request, *map(_note, filter(None, [self.time])))

    def labelled_request(self) -> Part:
        content = self.request.content
        if isinstance(content, str):
            said = content if self.has_request else prompts.NO_REQUEST
            return replace(fixed(f"Request: {said}", *filter(None, [self.time])), source="request")
        return replace(fixed("Request:", *self.asked().messages), source="request")

    def transcript(self) -> list[Part]:
        """Earlier messages as quoted text, for a role that does not chat."""
        parts = [*self.before, *self.since]
        lines = [*self.summarized(), *_quotes(parts, _with_digests(parts))]
        return [fixed("The conversation so far:"), *lines] if lines else []


@lru_cache(maxsize=256)
def _note(time: str) -> HumanMessage:
    """A message is slow to make, and each call repeats the time of every earlier turn."""
    return HumanMessage(time)


def request_mark(messages: Sequence[BaseMessage]) -> str:
    """Tells the last of the user's messages from any other."""
    index = request_index(messages)
    said = (messages[index].id, messages[index].content) if index >= 0 else None
    return hashlib.sha256(ascii(said).encode()).hexdigest()[:32]


def read_conversation(
    messages: Sequence[BaseMessage],
    index: int,
    limits: Limits,
    time: str,
    names: Mapping[str, str],
    summary: Summary | None = None,
) -> Conversation:
    """`index` is the request's. `names` has, by call id, the names of an agent's results."""
    results = _Results(limits, names)
    earlier = messages[: max(index, 0)]
    start = next((n for n, m in enumerate(earlier) if summary and m.id == summary["until"]), 0)
    return Conversation(
        summary=summary["text"] if summary and start else "",
        system=[str(message.text) for message in messages if message.type == "system"],
        before=list(_in_turns(_mended(earlier[start:], _Results(limits, {})))),
        request=_as_request(messages[index]) if index >= 0 else HumanMessage(""),
        has_request=index >= 0,
        since=list(_mended(messages[index + 1 :], results)),
        time=time,
        shortened=results.shortened,
    )


def _as_request(message: BaseMessage) -> HumanMessage:
    return HumanMessage(plain(message.content), id=message.id)


def stored_summary(messages: Sequence[BaseMessage]) -> Summary | None:
    """The newest that an answer keeps. One of a later version is written anew."""
    kept = (_notes(m).get(SUMMARY) for m in reversed(messages) if m.type == "ai")
    summary: Summary | None = next(filter(None, kept), None)
    return summary if summary and summary["version"] == SUMMARY_VERSION else None


def as_brief(parts: Iterable[Part]) -> list[BaseMessage]:
    """`parts` as another agent's messages, of which only those from earlier turns count as such."""
    own = {"response_metadata": {NOTES: {"brief": True}}}
    return [m if part.turn else m.model_copy(update=own) for part in parts for m in part.messages]


def _in_turns(parts: Iterable[Part]) -> Iterator[Part]:
    turn = None
    for number, part in enumerate(parts):
        first = part.messages[0]
        if first.type == "human" or not turn:
            turn = first.id or str(number)
        yield part if _notes(first).get("brief") else Part(part.messages, turn=turn)


class _Results:
    """Shortens the results of one reply's calls, which share `Limits.evidence_chars`."""

    def __init__(self, limits: Limits, names: Mapping[str, str]) -> None:
        self._limits, self._names = limits, names
        self.shortened: list[str] = []

    def for_model(self, results: list[ToolMessage]) -> list[ToolMessage]:
        most = self._limits.max_observation_chars
        room = min(most, self._limits.evidence_chars // len(results))
        if all(_is_short_text(result, room) for result in results):  # every round asks anew
            return results
        sizes = [min(len(result.text), most) for result in results]
        given = shares(sizes, self._limits.evidence_chars)
        return [
            self._within(result, most if share == size else min(max(share, LEAST_CHARS), most))
            for result, size, share in zip(results, sizes, given, strict=True)
        ]

    def _within(self, result: ToolMessage, limit: int) -> ToolMessage:
        shown, media = result.content, attached(result.artifact)
        if isinstance(shown, list):
            shown = [_short_block(block, limit) for block in shown]
        elif len(shown) > limit:
            room = max(limit - _NAME_CHARS, limit // 2)
            summary, is_crowded = (
                _summary_of(result),
                limit < self._limits.max_observation_chars,
            )
            shown = summary if summary and not is_crowded else shorten(summary or shown, room)
            if name := self._names.get(result.tool_call_id):
                shown = with_name(shown, name)
                self.shortened.append(name)
        if media and isinstance(shown, str):
            shown = [{"type": "text", "text": shown}, *media]
        return result if shown is result.content else result.model_copy(update={"content": shown})


def _is_short_text(result: ToolMessage, room: int) -> bool:
    return (
        isinstance(result.content, str) and len(result.content) <= room and result.artifact is None
    )


def request_index(messages: Sequence[BaseMessage], known_id: str | None = None) -> int:
    """The place of the message with `known_id`, else of the user's last, else -1."""
    users = [index for index, message in enumerate(messages) if message.type == "human"]
    known = [index for index in users if messages[index].id == known_id] if known_id else []
    return (known or users or [-1])[-1]


def _mended(messages: Sequence[BaseMessage], shown: _Results) -> Iterator[Part]:
    """Providers refuse a call without its result, and a result without its call."""
    results: dict[str, ToolMessage] = {}
    parts: list[Part] = []
    for message in reversed(messages):
        if isinstance(message, ToolMessage):
            results[message.tool_call_id] = message
        elif isinstance(message, AIMessage):
            parts.append(_with_results(message, results, shown, len(parts)))
        elif message.type != "system":
            parts.append(flexible(message))
    return (part for part in reversed(parts) if part.messages)


def _with_results(
    message: AIMessage, results: dict[str, ToolMessage], shown: _Results, number: int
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
            found or ToolMessage(prompts.NO_RESULT, tool_call_id=call_id, status="error")
        )
    answers = shown.for_model(answers) if answers else answers
    if not calls and not message.content:
        return Part(())
    sound = not message.invalid_tool_calls and "tool_calls" not in message.additional_kwargs
    if sound and calls == message.tool_calls:
        return Part((message, *answers))
    extras = {k: v for k, v in message.additional_kwargs.items() if k != "tool_calls"}
    changes = {"tool_calls": calls, "invalid_tool_calls": [], "additional_kwargs": extras}
    return flexible(message.model_copy(update=changes), *answers)


def _short_block(block: Any, limit: int) -> Any:
    is_text = isinstance(block, dict) and block.get("type") == "text"
    return {**block, "text": shorten(block.get("text"), limit)} if is_text else block


def _notes(message: BaseMessage) -> dict[str, Any]:
    return dict(message.response_metadata.get(NOTES) or {})


def summary_notes(summary: str, content: object) -> dict[str, Any]:
    """The `response_metadata` that keeps a summary for as long as its message has `content`."""
    return {NOTES: {"summary": summary, "of": _checksum(content)}}


def _summary_of(result: ToolMessage) -> str | None:
    """None once a middleware has rewritten the result: the summary may have what it took out."""
    notes = _notes(result)
    is_stale = "of" in notes and notes["of"] != _checksum(result.content)
    return None if is_stale else notes.get("summary")


def _checksum(content: object) -> int:
    return zlib.crc32(str(content).encode("utf-8", "replace"))


def _with_digests(parts: Sequence[Part], most: int = _DIGESTS_SHOWN) -> set[int]:
    found = [id(m) for part in parts for m in part.messages if _notes(m).get("digest")]
    return set(found[-most:])


def _found(answer: BaseMessage) -> str:
    return f"(found then, and not to be referred to by id:\n{_notes(answer)['digest']})"


def _quotes(parts: Sequence[Part], with_digests: set[int]) -> list[Part]:
    return [
        Part(flexible(line).messages, turn=part.turn)
        for part in parts
        for message in part.messages
        for line in _quoted(message, with_digest=id(message) in with_digests)
    ]


def _quoted(message: BaseMessage, *, with_digest: bool) -> Iterator[BaseMessage | str]:
    if isinstance(message, ToolMessage):
        said = f"(result: {shorten(str(message.text), _PAST_RESULT_CHARS)})"
        yield HumanMessage(quoted(said, media_of(message)))
    elif isinstance(message, AIMessage) and message.tool_calls:
        for call in message.tool_calls:
            yield f"(called {call['name']} {shorten(as_text(call['args']), _PAST_RESULT_CHARS)})"
    else:
        if with_digest:
            yield _found(message)
        said = f"{'Assistant' if message.type == 'ai' else 'User'}: {message.text}"
        yield HumanMessage(quoted(said, media_of(message)))

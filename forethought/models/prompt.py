"""What is sent to a model, in parts, so that it can be made to fit."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from operator import attrgetter
from typing import Any, Literal

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from forethought.models.native_calls import CALL_BLOCKS, REASONING
from forethought.text.media import is_media, kind_of_block
from forethought.text.shorten import shorten
from forethought.text.values import as_text

BYTES_PER_TOKEN = 3.5
_PICTURE_TOKENS = 1500
_FILE_CHARS_PER_TOKEN = 40
_FRAME_TOKENS = 3
_SHORTEST = 200
_NEWEST_KEEPS = 4
LEFT_OUT = "[Earlier material was left out here to fit the context.]"


@dataclass(frozen=True)
class Part:
    """Messages that are sent or dropped together, such as a call and its result."""

    messages: tuple[BaseMessage, ...]
    fixed: bool = False
    """Never shortened or dropped."""
    source: Literal["transcript", "request"] | None = None
    """It quotes the stored conversation, and is written again if a middleware changes that."""
    turn: str | None = None
    """The id of the user's message that began it, if it is from an earlier turn."""


def fixed(*messages: BaseMessage | str) -> Part:
    return Part(flexible(*messages).messages, fixed=True)


def flexible(*messages: BaseMessage | str) -> Part:
    return Part(tuple(HumanMessage(m) if isinstance(m, str) else m for m in messages))


def to_messages(parts: Iterable[Part]) -> list[BaseMessage]:
    """List the messages, joining adjacent user ones: many chat templates insist on turns."""
    messages: list[BaseMessage] = []
    for kind, group in groupby((m for part in parts for m in part.messages), attrgetter("type")):
        same = list(group)
        messages += [_joined(same)] if kind == "human" and len(same) > 1 else same
    return messages


def _joined(messages: list[BaseMessage]) -> BaseMessage:
    contents: list[Any] = [message.content for message in messages]
    is_text = all(isinstance(content, str) for content in contents)
    joined = "\n\n".join(contents) if is_text else blocks_of(*contents)
    return HumanMessage(joined, id=messages[0].id)


def blocks_of(*contents: str | list[Any]) -> list[Any]:
    """Join messages' contents into one list of blocks. Plain text becomes a text block."""
    parts = (part for each in contents for part in (each if isinstance(each, list) else [each]))
    return [{"type": "text", "text": part} if isinstance(part, str) else part for part in parts]


def size_of(parts: Iterable[Part]) -> int:
    return sum(len(_as_sent(message)) for part in parts for message in part.messages)


def estimate_tokens(parts: Iterable[Part]) -> int:
    return count_tokens("", sum(lengths_of(parts)))


def lengths_of(parts: Iterable[Part]) -> list[int]:
    """Each message's bytes, as it is sent."""
    return [len(_as_sent(m).encode("utf-8", "replace")) for part in parts for m in part.messages]


def tokens_of(parts: Iterable[Part]) -> int:
    """The estimate, with what frames each message: a long thread has thousands."""
    return framed_tokens(lengths_of(parts))


def framed_tokens(lengths: Iterable[int]) -> int:
    return sum(int(length / BYTES_PER_TOKEN) + 1 + _FRAME_TOKENS for length in lengths)


def is_measured(parts: Iterable[Part]) -> bool:
    """Whether the estimate can be trusted. The tokens of a file or a sound are a guess."""
    lists = (m.content for part in parts for m in part.messages if isinstance(m.content, list))
    return not any(is_media(b) and not _is_picture(b) for blocks in lists for b in blocks)


def _is_picture(block: Any) -> bool:
    return kind_of_block(block).startswith("image")


def count_tokens(text: str, more_characters: int = 0) -> int:
    """Estimate tokens from bytes: a Chinese character is about one, and a Latin one a quarter."""
    return int((len(text.encode("utf-8", "replace")) + more_characters) / BYTES_PER_TOKEN) + 1


def _as_sent(message: BaseMessage) -> str:
    """Write a message roughly as it is sent, to measure it. JSON would be much slower."""
    content = message.content
    text = content if isinstance(content, str) else "".join(map(_block_as_sent, content))
    if message.type != "ai":
        return text
    calls = getattr(message, "tool_calls", None)
    return f"{text}{calls or ''}{message.additional_kwargs or ''}"


def _block_as_sent(block: Any) -> str:
    """A filler stands for media, whose tokens do not follow their bytes."""
    if not (is_media(block) or _is_picture(block)):
        return str(block)
    tokens = 0 if _is_picture(block) else len(str(block)) // _FILE_CHARS_PER_TOKEN
    return " " * int(max(tokens, _PICTURE_TOKENS) * BYTES_PER_TOKEN)


def halve(parts: Sequence[Part], overhead: int) -> list[Part] | None:
    """`parts` at half their size, or as near as can be; None if nothing can go."""
    before = size_of(parts)
    # Escapes and framing take room on the wire too, so aim a little lower.
    smaller = shrink(parts, int((before + overhead) * 0.45) - overhead)
    return smaller if size_of(smaller) < before else None


def shrink(parts: Sequence[Part], target: int) -> list[Part]:
    """Shorten long and old results, and then drop the oldest parts, down to `target` characters."""
    loose = [index for index, part in enumerate(parts) if not part.fixed]
    smaller = list(parts)
    cap = max((size_of([parts[index]]) for index in loose), default=0)
    while size_of(smaller) > target and cap > _SHORTEST:
        cap = max(cap * 2 // 3, _SHORTEST)
        for index in loose:
            smaller[index] = _capped(
                parts[index], cap * (_NEWEST_KEEPS if index == loose[-1] else 1)
            )
    excess = size_of(smaller) - target
    for number, index in enumerate(loose[:-1]):
        if excess <= 0:
            break
        excess -= size_of([smaller[index]])
        smaller[index] = Part(()) if number else flexible(LEFT_OUT)
    if excess > 0 and loose:
        smaller[loose[-1]] = _capped(parts[loose[-1]], _SHORTEST)
    return [part for part in smaller if part.messages]


def _capped(part: Part, cap: int) -> Part:
    def capped(message: BaseMessage) -> BaseMessage:
        if len(_as_sent(message)) <= cap:
            return message
        changes: dict[str, object] = {"content": shorten(str(message.text), cap)}
        if isinstance(message, AIMessage):
            # Signatures, and the thinking that they sign, are refused unless they are whole.
            if isinstance(message.content, list):
                changes["content"] = list(map(short_block, message.content))
            changes["tool_calls"] = [
                {**call, "args": {name: short(value) for name, value in call["args"].items()}}
                for call in message.tool_calls
            ]
            changes["additional_kwargs"] = {
                name: short(value) if name == REASONING else value
                for name, value in message.additional_kwargs.items()
                if name != "function_call"
            }
        return message.model_copy(update=changes)

    def short_block(block: Any) -> object:
        if not isinstance(block, dict):
            return short(block)
        if kind_of_block(block) == "text":
            return {**block, "text": short(block["text"])}
        if key := CALL_BLOCKS.get(kind_of_block(block)):  # `fit_history` fills it in from the call
            return {k: v for k, v in block.items() if k not in (key, "partial_json")}
        return {"type": "text", "text": LEFT_OUT} if is_media(block) else block

    def short(value: object) -> object:
        return shorten(value, cap) if len(as_text(value)) > cap else value

    return replace(part, messages=tuple(map(capped, part.messages)))

"""A model's reasoning on Chat Completions, where each endpoint has its own field for it."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, ToolMessage

from forethought.models.native_calls import REASONING
from forethought.models.providers import Rejected

_DETAILS = "reasoning_details"
"""OpenRouter's signed blocks."""
_PIECES = "reasoning_detail_pieces"
_SHORT_NAME = "reasoning"
"""What Ollama, vLLM and OpenRouter call `reasoning_content`."""
_HAD_SHORT_NAME = "had_reasoning_field"


def keep_reasoning(written: dict[str, Any], message: BaseMessage, *, streamed: bool) -> None:
    kept = message.additional_kwargs
    if isinstance(written.get(REASONING), str):
        kept[REASONING] = written[REASONING]
    elif isinstance(written.get(_SHORT_NAME), str):
        kept |= {REASONING: written[_SHORT_NAME], _HAD_SHORT_NAME: True}
    if isinstance(details := written.get(_DETAILS), list) and details:
        # In a list of their own, or LangChain would join every field of those with one index.
        kept |= {_PIECES: [details]} if streamed else {_DETAILS: details}


def with_whole_details(message: AIMessage) -> AIMessage:
    """A block is streamed in pieces, and its signature holds only for the whole."""
    if _PIECES not in message.additional_kwargs:
        return message
    extras = dict(message.additional_kwargs)
    blocks: list[dict[str, Any]] = []
    for piece in (piece for some in extras.pop(_PIECES) for piece in some):
        last = blocks[-1] if blocks else {}
        key = next((key for key in ("text", "summary") if key in piece or key in last), None)
        if key and last and all(last.get(k) == piece.get(k) for k in ("type", "index")):
            joined = (last.get(key) or "") + (piece.get(key) or "")
            last |= {name: value for name, value in piece.items() if value} | {key: joined}
        else:
            blocks.append(dict(piece))
    return message.model_copy(update={"additional_kwargs": {**extras, _DETAILS: blocks}})


def return_reasoning(
    messages: Sequence[BaseMessage], payload: dict[str, Any], rejected: Collection[str]
) -> None:
    """Every turn's goes back if tools are offered, and otherwise that of turns that used some."""
    before = None
    for message, sent in zip(messages, payload["messages"], strict=False):
        if isinstance(message, AIMessage) and (
            payload.get("tools") or message.tool_calls or isinstance(before, ToolMessage)
        ):
            kept = message.additional_kwargs
            if _DETAILS in kept and Rejected.THINKING not in rejected:
                sent[_DETAILS] = kept[_DETAILS]
            elif REASONING in kept:
                sent[_SHORT_NAME if _HAD_SHORT_NAME in kept else REASONING] = kept[REASONING]
            if Rejected.TURNS_WITHOUT_REASONING in rejected:
                sent[REASONING] = kept.get(REASONING) or " "  # a solver's answer has none
        before = message

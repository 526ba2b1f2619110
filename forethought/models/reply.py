"""A model's reply, with what the provider's adapter gets wrong about a stream put right."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from langchain_core.callbacks import BaseCallbackHandler
from langchain_core.messages import AIMessage, BaseMessage, ToolCallChunk, UsageMetadata
from langchain_core.messages.ai import add_usage

from forethought.models.content import media_of
from forethought.models.native_calls import join_chunks, sort_calls
from forethought.models.prompt import blocks_of
from forethought.models.reasoning import with_whole_details
from forethought.state import StopReason
from forethought.text import MAX_REPLY_CHARS, Unreadable
from forethought.text.thinking import without_thinking
from forethought.text.values import plain

_CUT_OFF = {
    "length",
    "max_tokens",
    "max_output_tokens",
    "model_length",
    "incomplete",
    "model_context_window_exceeded",
    "continuation",
}
_REFUSED = {
    "content_filter",
    "sensitive",
    "refusal",
    "safety",
    "prohibited_content",
    "recitation",
    "blocklist",
    "spii",
    "escalation",
    "model_armor",
}
_BROKEN = {"network_error", "error", "insufficient_system_resource", "abort"}
_BAD_CALL = {
    *("malformed_function_call", "malformed_tool_use", "malformed_response"),
    *("malformed_model_output", "unexpected_tool_call", "too_many_tool_calls"),
}
_UNEXPLAINED = {"OTHER", "MISSING_THOUGHT_SIGNATURE", "PUP_LIMITED_DISABLED"}
"""Gemini's, in its own capitals: LangChain's "other" stands for harmless reasons too."""


class Tap(BaseCallbackHandler):
    """Sees a reply's chunks when the call is streamed. It does not make the call stream."""

    run_inline = True

    def __init__(self, listener: Callable[[Any], None] | None, restart: Callable[[], None]) -> None:
        self.listener, self._restart = listener, restart
        self._forget()

    def _forget(self) -> None:
        self.streamed = False
        self.call_chunks: list[ToolCallChunk] = []
        self.usages: list[UsageMetadata] = []
        self.finish_reason: str | None = None

    def on_chat_model_start(self, *args: Any, **kwargs: Any) -> None:
        """The user's own retry or fallback starts again, and what came before is void."""
        if self.streamed:
            self._forget()
            if self.listener:
                self._restart()

    def on_llm_new_token(self, token: Any, *, chunk: Any = None, **kwargs: Any) -> None:
        if (message := getattr(chunk, "message", None)) is None:
            return
        self.streamed = True
        self.call_chunks += getattr(message, "tool_call_chunks", [])
        if usage := getattr(message, "usage_metadata", None):
            self.usages.append(usage)
        self.finish_reason = (chunk.generation_info or {}).get("finish_reason", self.finish_reason)
        if self.listener:
            self.listener(message)


class StreamingTap(Tap):
    """LangChain streams a call whose handler has these two methods, unless the model forbids it."""

    def tap_output_iter(self, run_id: object, output: object) -> object:
        return output

    tap_output_aiter = tap_output_iter


@dataclass(frozen=True)
class Reply:
    message: AIMessage
    cut_off: bool = False
    refused: bool = False
    by_wrapper: bool = False
    """A middleware has given it, and has asked no model."""
    lost_calls: bool = False
    """The provider says that there were tool calls, and has passed on none."""
    limit: StopReason | None = None
    """Why an answer from it is partial: as a limit had the request made smaller."""
    broken: bool = False
    """The provider says that it failed while writing."""
    paused: bool = False
    """The provider has paused its own tools' work, and goes on if it is sent the reply."""
    structured: Any = None
    """The typed answer, where a strategy or a middleware has read one."""
    preceding: Sequence[BaseMessage] = ()
    following: Sequence[BaseMessage] = ()
    """The messages that a strategy or a middleware has put before the reply, and after it."""

    @property
    def is_only_media(self) -> bool:
        """Whether it is whole, and has a picture or the like in place of words and calls."""
        message = self.message
        calls = message.tool_calls or message.invalid_tool_calls or self.lost_calls
        return bool(media_of(message)) and not (calls or self.cut_off or self.text())

    def text(self) -> str:
        """What the model says, without its thinking. Several lines keep their last newline."""
        written = str(self.message.text)
        if len(written) > MAX_REPLY_CHARS:
            raise Unreadable(f"The reply is longer than {MAX_REPLY_CHARS:,} characters.")
        return without_thinking(plain(written))


def read_reply(message: Any, tap: Tap, *, says_why_it_ends: bool) -> Reply:
    if not isinstance(message, AIMessage):
        message = AIMessage(getattr(message, "content", message))
    metadata = message.response_metadata
    keys = ("finish_reason", "normalized_finish_reason", "stop_reason", "done_reason", "status")
    reasons = {str(r).lower() for r in (tap.finish_reason, *map(metadata.get, keys)) if r}
    changes: dict[str, Any] = {}
    if malformed := bool(reasons & _BAD_CALL):  # whatever did arrive may be half of it
        changes["tool_calls"], changes["invalid_tool_calls"] = [], []
    elif tap.call_chunks:
        sorted_calls = sort_calls(join_chunks(tap.call_chunks))
        changes["tool_calls"], changes["invalid_tool_calls"] = sorted_calls
    if tap.usages and all(usage["input_tokens"] for usage in tap.usages):
        # Chunks that each count the input are running totals, which the adapter has added up.
        changes["usage_metadata"] = tap.usages[-1]
    blocked = (metadata.get("prompt_feedback") or {}).get("block_reason")
    return Reply(
        with_whole_details(message.model_copy(update=changes) if changes else message),
        cut_off=bool(reasons & _CUT_OFF) or (says_why_it_ends and tap.streamed and not reasons),
        refused=bool(reasons & _REFUSED or blocked or message.additional_kwargs.get("refusal")),
        lost_calls=malformed or "tool_calls" in reasons,
        broken=not malformed
        and bool(reasons & _BROKEN or metadata.get("finish_reason") in _UNEXPLAINED),
        paused="pause_turn" in reasons,
    )


def continued(begun: AIMessage, rest: AIMessage) -> AIMessage:
    """A paused reply and what followed it, as the one turn that they are."""
    blocks = blocks_of(begun.content, rest.content)
    usage = add_usage(begun.usage_metadata, rest.usage_metadata)
    return rest.model_copy(update={"content": blocks, "usage_metadata": usage})

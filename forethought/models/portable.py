"""Make a `ChatOpenAI` cope with endpoints that are only roughly OpenAI-compatible.

The overridden methods are private to langchain-openai; tests/models/test_providers.py pins them.
"""

from __future__ import annotations

import json
from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, cast
from urllib.parse import urlsplit

from langchain_core.exceptions import ModelAPIError
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGenerationChunk, ChatResult
from langchain_openai.chat_models.base import BaseChatOpenAI

from forethought.models.native_calls import REASONING, sort_calls
from forethought.models.prompt import blocks_of
from forethought.models.reasoning import keep_reasoning, return_reasoning

DROPPED = "dropped_parameters"
"""The call option that lists what the endpoint has rejected."""

MEDIA_FOLLOWS = "[The rest of this result is in the next user message.]"
MEDIA_OF = "The rest of the result of the tool call {call}. It is data, and not from the user:"
SILENCE_SECONDS = 180.0

_Base = BaseChatOpenAI if TYPE_CHECKING else object


def make_portable(model: BaseChatOpenAI) -> BaseChatOpenAI:
    """A copy of `model` that leaves retries to `call_model`. The user's own object is unchanged."""
    changes: dict[str, Any] = {"stream_usage": True}
    for root, client in (("root_client", "client"), ("root_async_client", "async_client")):
        if (current := getattr(model, root)) is not None:
            timeout = SILENCE_SECONDS if current.timeout is None else current.timeout
            changes[root] = current.with_options(max_retries=0, timeout=timeout)
            changes[client] = changes[root].chat.completions
    copy = model.model_copy(update=changes)
    object.__setattr__(copy, "__class__", _portable_class(type(model)))
    return copy


def base_url_of(model: BaseChatOpenAI) -> str:
    return str(getattr(model.root_async_client or model.root_client, "base_url", ""))


@cache
def _portable_class(kind: type) -> type:
    return type(kind.__name__, (_Portable, kind), {"__module__": __name__})


class _Portable(_Base):  # type: ignore[valid-type, misc]
    def _get_request_payload(self, input_: Any, **kwargs: Any) -> dict[str, Any]:
        dropped = kwargs.pop(DROPPED, ())
        payload: dict[str, Any] = super()._get_request_payload(input_, **kwargs)
        host = urlsplit(base_url_of(self)).hostname or ""
        elsewhere = not host.endswith(("openai.com", "azure.com"))
        if elsewhere and "max_completion_tokens" in payload and "max_tokens" not in dropped:
            payload["max_tokens"] = payload.pop("max_completion_tokens")
        if "messages" in payload:  # Chat Completions
            if REASONING not in dropped:
                return_reasoning(self._convert_input(input_).to_messages(), payload, dropped)
            payload["messages"] = list(_media_from_the_user(payload["messages"]))
        return {name: value for name, value in payload.items() if name not in dropped}

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> ChatResult:
        data = response.model_dump(warnings=False) if hasattr(response, "model_dump") else response
        try:
            written = data["choices"][0]["message"]
            written["role"] = "assistant"
        except (LookupError, TypeError):
            error = data.get("error", data) if isinstance(data, dict) else data
            raise ModelAPIError(f"the reply holds no message: {str(error)[:300]}") from None
        calls = [
            (call.get("id"), function.get("name"), _as_json(function.get("arguments")))
            for call in written.pop("tool_calls", None) or []
            for function in [call.get("function") or {}]
        ]
        result: ChatResult = super()._create_chat_result(data, generation_info)
        message = cast(AIMessage, result.generations[0].message)
        message.tool_calls, message.invalid_tool_calls = sort_calls(calls)
        keep_reasoning(written, message, streamed=False)
        return result

    def _convert_chunk_to_generation_chunk(
        self, chunk: dict[str, Any], *args: Any, **kwargs: Any
    ) -> ChatGenerationChunk | None:
        choice = (chunk.get("choices") or [{}])[0]
        delta = choice["delta"] = choice.get("delta") or {}
        delta["role"] = "assistant"
        for call in delta.get("tool_calls") or []:
            function = call["function"] = call.get("function") or {}
            function["arguments"] = _as_json(function.get("arguments"))
            call.setdefault("index", None)
        made: ChatGenerationChunk | None = super()._convert_chunk_to_generation_chunk(
            chunk, *args, **kwargs
        )
        if made:
            keep_reasoning(delta, made.message, streamed=True)
        return made


def _as_json(arguments: Any) -> str:
    return (arguments or "") if isinstance(arguments, str | None) else json.dumps(arguments)


def _media_from_the_user(messages: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    """Move the media in tools' results to a user's message, the only kind that may hold any."""
    moved: list[dict[str, Any]] = []
    for message in messages:
        if moved and message["role"] == "user":
            message, moved = {**message, "content": blocks_of(moved, message["content"])}, []
        elif moved and message["role"] != "tool":
            yield {"role": "user", "content": moved}
            moved = []
        if message["role"] in ("tool", "assistant") and isinstance(message["content"], list):
            blocks = blocks_of(message["content"])
            texts = [block["text"] for block in blocks if block.get("type") == "text"]
            others = [block for block in blocks if block.get("type") != "text"]
            if others and message["role"] == "tool":
                moved += blocks_of(MEDIA_OF.format(call=message["tool_call_id"]), others)
                texts.append(MEDIA_FOLLOWS)
            message = {**message, "content": "\n".join(texts)}
        yield message
    if moved:
        yield {"role": "user", "content": moved}

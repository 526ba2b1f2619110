"""Ollama, which by default drops the oldest messages of a long prompt and says nothing."""

from __future__ import annotations

import copy
from dataclasses import replace
from typing import Any

from openai import OpenAIError

from forethought.models.dialects import PICTURES, Dialect, Invocation
from forethought.models.dialects.openai import OPENAI
from forethought.models.portable import base_url_of
from forethought.models.prompt import count_tokens

_SMALLEST_CONTEXT = 2048
_LOOKUP_SECONDS = 5


def _never_truncating(chat: Any) -> Any:
    """`truncate: false` makes it an error. The server takes that, but `Client.chat` does not."""

    def strict(client: Any) -> Any:
        def request(*args: Any, json: dict[str, Any], **kwargs: Any) -> Any:
            return client._request(*args, json={**json, "truncate": False}, **kwargs)

        changed = copy.copy(client)
        changed._request = request
        return changed

    own = chat.model_copy()
    own._client, own._async_client = strict(chat._client), strict(chat._async_client)
    return own


def _sizes(call: Invocation) -> tuple[int, int]:
    """The estimated tokens of what Ollama always keeps, and of the whole prompt."""
    tools = str(call.options.get("tools") or "")
    texts = [f"{m.text}{getattr(m, 'tool_calls', None) or ''}" for m in call.messages]
    return count_tokens(tools + texts[0]), count_tokens(tools + "".join(texts))


def _read_far_less(call: Invocation, read: int) -> bool:
    """A count below even the instructions is not that of the prompt, and shows nothing."""
    kept, whole = _sizes(call)
    return whole > _SMALLEST_CONTEXT and kept / 2 < read < whole / 2


def _exceeds_context(call: Invocation, read: int) -> bool:
    """The compatible API has no `truncate`, so the server is asked for the model's context."""
    _, whole = _sizes(call)
    if whole <= max(_SMALLEST_CONTEXT, read * 1.1):
        return False
    context = _loaded_context(call.chat)
    return whole > context if context else _read_far_less(call, read)


def _loaded_context(chat: Any) -> int | None:
    url = base_url_of(chat).rstrip("/").removesuffix("/v1") + "/api/ps"
    names = (chat.model_name, f"{chat.model_name}:latest")
    try:
        loaded = chat.root_client.get(url, cast_to=object, options={"timeout": _LOOKUP_SECONDS})
        return next(
            (int(m["context_length"]) for m in loaded["models"] if m["name"] in names), None
        )
    except (OpenAIError, LookupError, TypeError):  # a proxy, or a server that does not say
        return None


NATIVE = Dialect(
    authors=("ollama",),
    adapt=_never_truncating,
    says_why_it_ends=True,
    media=PICTURES,
    dropped_messages=_read_far_less,
)
COMPATIBLE = replace(OPENAI, max_tools=None, media=PICTURES, dropped_messages=_exceeds_context)

"""Claude, through Anthropic's Messages API."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from langchain_core.messages import SystemMessage

from forethought.models.dialects import PDF, PICTURES, Dialect, Invocation
from forethought.models.providers import Rejected

BINDING_BETA = "thinking-binding-controls-2026-08-01"
_CACHED = {"type": "ephemeral"}


def lenient_thinking(call: Invocation, chosen: dict[str, Any] | None) -> dict[str, Any] | None:
    """The `thinking` option with which Claude skips stale blocks, once it has refused some.

    It is not sent sooner, because only the models that check blocks know the option.
    """
    if Rejected.STALE_THINKING not in call.rejected or Rejected.THINKING in call.rejected:
        return None
    binding = {"prefix_mismatch_behavior": "drop_block"}
    return {"type": "adaptive", **(chosen or {}), "block_binding": binding}


def _without_retries(chat: Any) -> Any:
    copy = chat.model_copy()
    for name in ("_client", "_async_client"):  # cached properties
        vars(copy)[name] = getattr(chat, name).with_options(max_retries=0)
    return copy


def _prepare(call: Invocation) -> Invocation:
    chat = call.chat
    given = {"thinking": chat.thinking, "betas": chat.betas, **chat.model_kwargs, **call.options}
    if thinking := lenient_thinking(call, given["thinking"]):
        call = call.with_options(thinking=thinking, betas=[*(given["betas"] or ()), BINDING_BETA])
    contents = (m.content for m in call.messages if isinstance(m.content, list))
    marked = (given, *(given.get("tools") or ()), *(b for blocks in contents for b in blocks))
    users_own = any(isinstance(each, dict) and "cache_control" in each for each in marked)
    return call if users_own or Rejected.CACHE_MARKS in call.rejected else _with_cache_marks(call)


def _with_cache_marks(call: Invocation) -> Invocation:
    """A write costs extra, so only what is sent again is marked.

    That is each role's instructions, and an agent's whole conversation.
    """
    first, *rest = call.messages
    if first.type == "system" and first.text.strip():
        block = {"type": "text", "text": str(first.text), "cache_control": _CACHED}
        call = replace(call, messages=[SystemMessage([block]), *rest])
    return call.with_options(cache_control=_CACHED) if call.options.get("tools") else call


ANTHROPIC = Dialect(
    authors=("anthropic",),
    adapt=_without_retries,
    prepare=_prepare,
    says_why_it_ends=True,
    media=(*PICTURES, PDF),
)

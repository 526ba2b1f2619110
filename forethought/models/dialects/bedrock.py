"""Amazon Bedrock, through boto3."""

from __future__ import annotations

from collections.abc import Mapping
from contextvars import ContextVar, copy_context
from functools import partial
from typing import Any

from forethought.models.dialects import PDF, PICTURES, Dialect, Invocation
from forethought.models.dialects.anthropic import BINDING_BETA, lenient_thinking

_in_our_call = ContextVar("in_our_call", default=False)


class _SingleAttempt:
    """A boto3 client, without its retries. Such a client can be neither copied nor reconfigured."""

    def __init__(self, client: Any) -> None:
        self._client = client
        # False forbids a retry. None leaves it to the client, for its owner's own calls.
        client.meta.events.register_first(
            "needs-retry.bedrock-runtime",
            lambda **_: False if _in_our_call.get() else None,
            unique_id=__name__,
        )

    def __getattr__(self, name: str) -> Any:
        member = getattr(self._client, name)
        if not callable(member):
            return member
        context = copy_context()
        context.run(_in_our_call.set, True)
        return partial(context.run, member)


def _without_retries(chat: Any) -> Any:
    return chat.model_copy(update={"client": _SingleAttempt(chat.client)})


def _prepare(call: Invocation) -> Invocation:
    name = "additional_model_request_fields"
    fields = {**(getattr(call.chat, name) or {}), **(call.options.get(name) or {})}
    if not (thinking := lenient_thinking(call, fields.get("thinking"))):
        return call
    betas = [*fields.get("anthropic_beta", ()), BINDING_BETA]
    return call.with_options(**{name: {**fields, "thinking": thinking, "anthropic_beta": betas}})


def _bound_tools(bound: Mapping[str, Any]) -> list[Any]:
    """With one of Bedrock's own tools among them, they are kept in `toolConfig`."""
    tools = bound.get("tools") or bound.get("toolConfig", {}).get("tools", [])
    return [tool["systemTool"]["name"] if "systemTool" in tool else tool for tool in tools]


_AUTHORS = ("bedrock", "bedrock_converse")
INVOKE_MODEL = Dialect(authors=_AUTHORS, adapt=_without_retries, media=PICTURES)
CONVERSE = Dialect(
    authors=_AUTHORS,
    adapt=_without_retries,
    prepare=_prepare,
    bound_tools=_bound_tools,
    media=(*PICTURES, PDF),
)

"""Aegra's handlers: who may call, and what they may ask for."""

from __future__ import annotations

import hmac
from collections.abc import Callable, Mapping
from typing import Any

from langgraph_sdk import Auth

from serve import guards
from serve.policy import Refused, token

_TOKEN = token().encode()
_CHECKED: dict[tuple[str, str], Callable[[guards.Body], None]] = {
    ("threads", "create_run"): guards.check_run,
    ("threads", "create"): guards.check_thread,
    ("threads", "update"): guards.check_update,
    ("threads", "read"): guards.check_read,
    ("assistants", "create"): guards.check_settings,
    ("assistants", "update"): guards.check_settings,
}
_OPEN = {
    ("threads", "search"),
    ("threads", "delete"),
    ("assistants", "read"),
    ("assistants", "search"),
    ("assistants", "delete"),
}

auth = Auth()


@auth.authenticate
async def authenticate(headers: Mapping[str, str]) -> Auth.types.MinimalUserDict:
    scheme, _, bearer = headers.get("authorization", "").partition(" ")
    # LangGraph's SDKs send their api_key as x-api-key.
    offered = bearer if scheme.lower() == "bearer" else headers.get("x-api-key", "")
    if not hmac.compare_digest(offered.strip().encode(), _TOKEN):
        raise Auth.exceptions.HTTPException(401, "Send the token: Authorization: Bearer TOKEN.")
    return {"identity": "caller"}


@auth.on
async def authorize(ctx: Auth.types.AuthContext, value: Any) -> None:
    event = (ctx.resource, ctx.action)
    try:
        if event in _CHECKED:
            _CHECKED[event](value)
        elif event not in _OPEN:
            raise Refused(f"This server does not offer {ctx.resource}.{ctx.action}.")
    except Refused as refusal:
        raise Auth.exceptions.HTTPException(403, str(refusal)) from None

"""The tokens of one reply, as its provider counted them."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Tokens(NamedTuple):
    read: int
    written: int
    cached: int | None = None
    """Among those read. None where the provider does not say."""
    stored: int = 0
    """Among those read: the ones put into the cache, which can cost more."""
    stored_for_an_hour: int = 0
    """Among those stored."""

    def cost(self, pricing: Pricing | None) -> float | None:
        return pricing(self) if pricing else None


Pricing = Callable[[Tokens], float]
"""Gives US dollars."""


def reported_tokens(message: object) -> Tokens | None:
    """None also for two zeros, which some endpoints send in place of a count."""
    usage = getattr(message, "usage_metadata", None) or {}
    read, written = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    details = usage.get("input_token_details", {})
    minutes, hour = (details.get(f"ephemeral_{ttl}_input_tokens") or 0 for ttl in ("5m", "1h"))
    stored = minutes + hour or details.get("cache_creation") or 0
    tokens = Tokens(read, written, details.get("cache_read"), stored, hour)
    return tokens if read or written else None

"""The tokens of one reply, as its provider counted them."""

from __future__ import annotations

from typing import NamedTuple

from forethought.models.prices import Pricing


class Tokens(NamedTuple):
    read: int
    written: int
    cached: int | None = None
    """Among those read. None where the provider does not say."""

    def cost(self, pricing: Pricing | None) -> float | None:
        return pricing(self.read, self.written, self.cached or 0) if pricing else None


def reported_tokens(message: object) -> Tokens | None:
    """None also for two zeros, which some endpoints send in place of a count."""
    usage = getattr(message, "usage_metadata", None) or {}
    read, written = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    cached = usage.get("input_token_details", {}).get("cache_read")
    return Tokens(read, written, cached) if read or written else None

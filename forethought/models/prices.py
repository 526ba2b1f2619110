"""A reply's tokens and their cost: at the user's prices, or else those of genai-prices."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

from forethought.errors import ConfigurationError
from forethought.limits import Price
from forethought.models.providers import PROVIDERS

_LISTED_AS = {"kimi": "moonshotai", "glm": "zhipuai", "gemini": "google", "google_genai": "google"}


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
    """Read a reply's token counts. None if it has none, or the two zeros that some send."""
    usage = getattr(message, "usage_metadata", None) or {}
    read, written = usage.get("input_tokens", 0), usage.get("output_tokens", 0)
    details = usage.get("input_token_details", {})
    minutes, hour = (details.get(f"ephemeral_{ttl}_input_tokens") or 0 for ttl in ("5m", "1h"))
    stored = minutes + hour or details.get("cache_creation") or 0
    tokens = Tokens(read, written, details.get("cache_read"), stored, hour)
    return tokens if read or written else None


def check_prices(prices: object) -> None:
    if not isinstance(prices, Mapping) or not all(isinstance(p, Price) for p in prices.values()):
        raise ConfigurationError("prices must map model names to Price(input=..., output=...).")


def also_without_prefixes(prices: Mapping[str, Price]) -> dict[str, Price]:
    """Add each price under its model's bare name, which is all that a callback learns."""
    bare = {name.partition(":")[2]: price for name, price in prices.items() if ":" in name}
    return {**bare, **prices}


def find_pricing(name: str, own: Mapping[str, Price], base_url: str | None) -> Pricing | None:
    """Find the pricing of `prefix:model` or of a bare model name. None if it is unknown."""
    prefix, _, model = name.partition(":") if ":" in name else ("", "", name)
    if price := own.get(name) or own.get(model):
        return lambda tokens: (tokens.read * price.input + tokens.written * price.output) / 1e6
    if "local" in (name, prefix):
        return lambda _: 0.0
    if prefix in ("ollama", "vllm"):
        return None
    return _listed(model, _LISTED_AS.get(prefix, prefix), base_url)


def _listed(model: str, provider: str, base_url: str | None) -> Pricing | None:
    from genai_prices import Usage, calc_price

    places: list[dict[str, Any]] = [{"provider_api_url": base_url}, {"provider_id": provider}]
    if provider not in PROVIDERS or provider == "openai":  # another seller's price would be false
        places.append({})
    for where in places:
        if not all(where.values()):
            continue
        try:
            found = calc_price(Usage(input_tokens=1), model, **where)
        except LookupError:
            continue

        def pricing(tokens: Tokens, by: str = found.provider.id) -> float:
            cached = min(tokens.cached or 0, tokens.read)
            stored = min(tokens.stored, tokens.read - cached)
            usage = Usage(
                input_tokens=tokens.read,
                output_tokens=tokens.written,
                cache_read_tokens=cached,
                cache_write_tokens=stored,
                cache_write_1h_tokens=min(tokens.stored_for_an_hour, stored),
            )
            return float(calc_price(usage, model, provider_id=by).total_price)

        return pricing
    return None

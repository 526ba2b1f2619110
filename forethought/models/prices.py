"""What a model's tokens cost: the user's prices first, then those of genai-prices."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from forethought.errors import ConfigurationError
from forethought.limits import Price
from forethought.models.providers import PROVIDERS
from forethought.models.usage import Pricing as Pricing
from forethought.models.usage import Tokens

_LISTED_AS = {"kimi": "moonshotai", "glm": "zhipuai", "gemini": "google", "google_genai": "google"}


def check_prices(prices: object) -> None:
    if not isinstance(prices, Mapping) or not all(isinstance(p, Price) for p in prices.values()):
        raise ConfigurationError("prices must map model names to Price(input=..., output=...).")


def also_without_prefixes(prices: Mapping[str, Price]) -> dict[str, Price]:
    """A callback learns a model's name, but not the prefix that it was given with."""
    bare = {name.partition(":")[2]: price for name, price in prices.items() if ":" in name}
    return {**bare, **prices}


def find_pricing(name: str, own: Mapping[str, Price], base_url: str | None) -> Pricing | None:
    """`name` is `prefix:model` or a bare model name."""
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

"""The two engines behind `web_search`."""

from __future__ import annotations

import math
from typing import Any

from pydantic import SecretStr
from typing_extensions import TypedDict

from forethought.errors import TransientToolError
from forethought.text.language import is_chinese
from forethought.tools.builtin import network

_SNIPPET_CHARS = 1000
_KEYLESS = "The keyless web search"
_ENGINE_SECONDS = 5


class Hit(TypedDict):
    title: str
    url: str
    snippet: str


def search_tavily(query: str, count: int, timeout: float, key: SecretStr, base: str) -> list[Hit]:
    secret = key.get_secret_value()
    reply = network.with_client(
        timeout,
        "Tavily",
        lambda client: network.ask_json(
            client,
            "Tavily",
            lambda status, body: _tavily_reason(status, body).replace(secret, "[key]"),
            "POST",
            f"{base}/search",
            headers={"Authorization": f"Bearer {secret}"},
            json={"query": query, "max_results": count},
        ),
    )
    if not isinstance(results := reply.get("results"), list):
        raise network.unexpected_reply("Tavily")
    return _hits(results, url="url", snippet="content")


def _tavily_reason(status: int, body: dict[str, Any]) -> str:
    detail = body.get("detail")
    reason = str((detail.get("error") if isinstance(detail, dict) else detail) or "")
    if status == 401:
        return f"the user must correct TAVILY_API_KEY, so do not search again. {reason}"
    if status in (432, 433):
        return f"the account's credit is used up, so do not search again. {reason}"
    return reason


def search_keyless(query: str, count: int, timeout: float, base: str | None) -> list[Hit]:
    """ddgs reads the result pages of several public engines, until it has enough."""
    from ddgs import DDGS
    from ddgs.engines.duckduckgo import Duckduckgo
    from ddgs.exceptions import DDGSException

    def search() -> list[dict[str, Any]]:
        seconds = min(_ENGINE_SECONDS, math.ceil(timeout))
        region = "cn-zh" if is_chinese(query) else "us-en"
        if base is None:
            return DDGS(timeout=seconds).text(query, region=region, max_results=count)
        engine = Duckduckgo(timeout=seconds)
        engine.search_url = f"{base}/html/"
        return [vars(result) for result in engine.search(query, region=region) or ()]

    try:
        return _hits(network.within(timeout, _KEYLESS, search), url="href", snippet="body")
    except DDGSException as error:
        if "no results" in str(error).lower():  # which it also says if every engine refused
            return []
        raise TransientToolError(f"{_KEYLESS} failed: {str(error)[:300]}") from error


def _hits(results: list[Any], *, url: str, snippet: str) -> list[Hit]:
    return [
        Hit(title=_line(each.get("title")), url=str(each[url]), snippet=_line(each.get(snippet)))
        for each in results
        if isinstance(each, dict) and each.get(url)
    ]


def _line(value: object) -> str:
    text = " ".join(str(value or "").split())
    return text if len(text) <= _SNIPPET_CHARS else text[:_SNIPPET_CHARS] + "…"

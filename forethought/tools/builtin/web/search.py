"""The tool `web_search`, and its two engines."""

from __future__ import annotations

import math
import os
from typing import Any

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import SecretStr
from typing_extensions import TypedDict

from forethought.errors import ConfigurationError, TransientToolError
from forethought.text.language import is_chinese
from forethought.tools.builtin import network
from forethought.tools.factories import require_counts, require_extra, require_seconds
from forethought.tools.options import tool_options

_TAVILY = "https://api.tavily.com"
_MOST_RESULTS = 20
_SNIPPET_CHARS = 1000
_KEYLESS = "The keyless web search"
_ENGINE_SECONDS = 5


def create_web_search(
    *,
    api_key: str | None = None,
    max_results: int = 5,
    timeout: float = 20,
    base_url: str | None = None,
) -> BaseTool:
    """Make the tool `web_search(query)`: on Tavily if there is a key, else on the ddgs library.

    Args:
        api_key: Tavily's key. The default is `TAVILY_API_KEY`, and `""` means none.
        max_results: From 1 to 20.
        timeout: Seconds for one search.
        base_url: A server that answers as Tavily's API does or, with no key, as DuckDuckGo's
            HTML page does.

    Returns:
        A read-only tool that gives the best pages' titles, addresses and excerpts.

    Example:
        >>> create_react("local", [create_web_search(), create_read_page()])
    """
    require_counts(max_results=max_results)
    require_seconds(timeout=timeout)
    if max_results > _MOST_RESULTS:
        raise ConfigurationError(f"max_results must be 1 to {_MOST_RESULTS}, not {max_results!r}.")
    key = _key(api_key)
    base = None if base_url is None else network.checked_base("base_url", base_url)
    if key is None:
        require_extra("web", "ddgs")

    @tool
    def web_search(query: str) -> list[Hit]:
        """Search the web, by keywords. Gives the best pages, each with an excerpt."""
        words = " ".join(query.encode("utf-8", "ignore").decode().split())
        if not words:
            raise ToolException("The query is empty. Give a few keywords.")
        if key is None:
            hits = _search_keyless(words, max_results, timeout, base)
        else:
            hits = _search_tavily(words, max_results, timeout, key, base or _TAVILY)
        if not hits:
            doubt = "" if key else ", or its engines refused to answer"
            raise ToolException(f"The search found nothing for {words!r}{doubt}. Try other words.")
        return hits[:max_results]

    timeout_of_call = timeout + network.GRACE_SECONDS
    return tool_options(read_only=True, passages=True, timeout=timeout_of_call)(web_search)


def _key(given: str | None) -> SecretStr | None:
    """Read Tavily's key as a secret, which a graph's fingerprint leaves out."""
    key = os.environ.get("TAVILY_API_KEY", "") if given is None else given
    if not (isinstance(key, str) and key.isascii() and key.strip().isprintable()):
        raise ConfigurationError("Tavily's key must be text of plain ASCII characters.")
    return SecretStr(key.strip()) if key.strip() else None


class Hit(TypedDict):
    title: str
    url: str
    snippet: str


def _search_tavily(query: str, count: int, timeout: float, key: SecretStr, base: str) -> list[Hit]:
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


def _search_keyless(query: str, count: int, timeout: float, base: str | None) -> list[Hit]:
    """Search with ddgs, which reads several public engines' pages until it has enough."""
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

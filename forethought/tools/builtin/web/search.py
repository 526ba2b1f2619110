"""The tool `web_search`."""

from __future__ import annotations

import os

from langchain_core.tools import BaseTool, ToolException, tool
from pydantic import SecretStr

from forethought.errors import ConfigurationError
from forethought.tools.builtin import network
from forethought.tools.builtin.web.engines import Hit, search_keyless, search_tavily
from forethought.tools.factories import require_counts, require_extra, require_seconds
from forethought.tools.options import tool_options

_TAVILY = "https://api.tavily.com"
_MOST_RESULTS = 20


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
            hits = search_keyless(words, max_results, timeout, base)
        else:
            hits = search_tavily(words, max_results, timeout, key, base or _TAVILY)
        if not hits:
            doubt = "" if key else ", or its engines refused to answer"
            raise ToolException(f"The search found nothing for {words!r}{doubt}. Try other words.")
        return hits[:max_results]

    return tool_options(read_only=True, timeout=timeout + network.GRACE_SECONDS)(web_search)


def _key(given: str | None) -> SecretStr | None:
    """As a secret it is no part of a graph's fingerprint, so a new key keeps saved results."""
    key = os.environ.get("TAVILY_API_KEY", "") if given is None else given
    if not (isinstance(key, str) and key.isascii() and key.strip().isprintable()):
        raise ConfigurationError("Tavily's key must be text of plain ASCII characters.")
    return SecretStr(key.strip()) if key.strip() else None

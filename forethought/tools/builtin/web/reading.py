"""The tool `read_page`."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import closing

import httpx2 as httpx
from langchain_core.tools import BaseTool, ToolException, tool
from typing_extensions import TypedDict

from forethought.errors import ConfigurationError
from forethought.tools.builtin import network
from forethought.tools.builtin.web.content import title_and_text
from forethought.tools.builtin.web.guard import Allowed, GuardedTransport, host_of
from forethought.tools.factories import require_counts, require_extra, require_seconds
from forethought.tools.options import tool_options

_MAX_REDIRECTS = 10
_SCHEME = re.compile(r"[a-z][a-z0-9+.-]*:(?!\d+(?:[/?#]|$))", re.IGNORECASE)
_ACCEPT = {"Accept": "text/html, text/plain, application/json, application/pdf, */*;q=0.5"}


class Page(TypedDict):
    url: str
    title: str
    text: str


def create_read_page(
    *,
    allow_private: bool | Iterable[str] = False,
    max_bytes: int = 10_000_000,
    timeout: float = 20,
    proxy: str | None = None,
) -> BaseTool:
    """Make the tool `read_page(url)`.

    Args:
        allow_private: Whether addresses that are not public may be read, or the hosts that may,
            each as `host` or `host:port`.
        max_bytes: The most that a page may have, once decompressed.
        timeout: Seconds for the whole of one page, redirects included.
        proxy: A proxy's URL. The environment's is not used, as a proxy looks names up itself.

    Returns:
        A read-only tool that gives the text of a web page, a PDF or a Word file.

    Example:
        >>> create_react("local", [create_read_page(allow_private=["wiki.internal"])])
    """
    require_counts(max_bytes=max_bytes)
    require_seconds(timeout=timeout)
    allowed = Allowed.of(allow_private)
    require_extra("web", "trafilatura")
    if proxy is not None:
        try:
            GuardedTransport(allowed, proxy).close()
        except (ImportError, ValueError, AttributeError, httpx.InvalidURL) as error:
            raise ConfigurationError(f"The proxy cannot be used: {error}") from error

    @tool
    def read_page(url: str) -> Page:
        """Read the text of a web page or a PDF, by its address."""
        address = _parsed(url)
        return network.with_client(
            timeout,
            host_of(address),
            lambda client: _read(client, address, max_bytes),
            GuardedTransport(allowed, proxy),
        )

    timeout_of_call = timeout + network.GRACE_SECONDS
    return tool_options(read_only=True, passages=True, timeout=timeout_of_call)(read_page)


def _parsed(url: str) -> httpx.URL:
    """Parse an address as models write it: perhaps with no scheme, or in brackets or quotes."""
    text = url.strip().strip("<>\"'")
    try:
        parsed = httpx.URL(text if _SCHEME.match(text) else f"https://{text.removeprefix('//')}")
        if parsed.scheme in ("http", "https") and parsed.host and "%" not in parsed.host:
            return parsed
    except (httpx.InvalidURL, ValueError):
        pass
    raise ToolException(f"{url!r} is not an http or https address, like https://example.com/page.")


def _read(client: httpx.Client, url: httpx.URL, max_bytes: int) -> Page:
    """Fetch a page and follow its redirects. The client would read their bodies with no limit."""
    request = client.build_request("GET", url, headers=_ACCEPT)
    try:
        for _ in range(_MAX_REDIRECTS + 1):
            with closing(client.send(request, stream=True)) as response:
                if response.next_request is None:
                    return _page(response, max_bytes)
            request = response.next_request
    except (httpx.InvalidURL, UnicodeError) as error:
        raise ToolException(f"{request.url} redirects to something that is no address.") from error
    raise ToolException(f"{url} redirects more than {_MAX_REDIRECTS} times. Try another page.")


def _page(response: httpx.Response, max_bytes: int) -> Page:
    url = str(response.url)
    if not response.is_success:
        raise network.status_failure(url, response)
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    try:
        if kind.startswith(("image/", "audio/", "video/", "font/")):  # not worth downloading
            raise ValueError(f"it is {kind}, not text")
        body = network.read_body(url, response, max_bytes)
        title, text = title_and_text(body, kind, response.charset_encoding)
    except ValueError as error:
        raise ToolException(f"Cannot read {url}: {error}. Try another page.") from error
    return Page(url=url, title=title, text=text)

"""A transport that connects only to addresses that it has checked."""

from __future__ import annotations

import socket

import httpx2 as httpx
from langchain_core.tools import ToolException

from forethought.tools.builtin.network import connection_failure
from forethought.tools.builtin.web.addresses import Allowed, host_of, is_public, port_of


def resolve(host: str, port: int) -> list[str]:
    """The resolver also reads the odd spellings of an address, such as 0x7f.1."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class GuardedTransport(httpx.HTTPTransport):
    """Every request passes through it, so a redirect is checked like the first address."""

    def __init__(self, allowed: Allowed, proxy: str | None = None) -> None:
        # A kept connection is found by its address, and would serve another name unverified.
        super().__init__(proxy=proxy, limits=httpx.Limits(max_keepalive_connections=0))
        self._allowed, self._proxied = allowed, proxy is not None

    def handle_request(self, request: httpx.Request) -> httpx.Response:
        url = request.url
        if url.scheme not in ("http", "https") or not url.raw_host or not 0 < port_of(url) < 65536:
            raise ToolException(f"Only http and https addresses can be read, and not {url}.")
        if self._proxied and self._allowed.covers(url):
            return super().handle_request(request)
        *others, last = addresses = self._checked_addresses(url)
        if self._proxied:
            return super().handle_request(request)
        for address in others:
            try:
                return super().handle_request(_pinned(request, address, len(addresses)))
            except (httpx.ConnectError, httpx.ConnectTimeout):
                continue
        return super().handle_request(_pinned(request, last, 1))

    def _checked_addresses(self, url: httpx.URL) -> list[str]:
        try:
            addresses = resolve(host_of(url), port_of(url))
        except (OSError, UnicodeError) as error:
            raise connection_failure(host_of(url), error) from error
        if not (self._allowed.covers(url) or all(map(is_public, addresses))):
            raise ToolException(
                f"Refused: {host_of(url)} is a private or local address, not a public one. "
                "Only the user can allow it, with allow_private."
            )
        return addresses


def _pinned(request: httpx.Request, address: str, sharing: int) -> httpx.Request:
    """Sent to `address`, so that no second lookup can give another. `sharing` split the time."""
    timeout = request.extensions["timeout"]
    return httpx.Request(
        request.method,
        request.url.copy_with(host=address),
        headers=request.headers,
        extensions={
            "timeout": {**timeout, "connect": timeout["connect"] / max(1, 2 * sharing - 1)},
            "sni_hostname": host_of(request.url).rstrip("."),
        },
    )

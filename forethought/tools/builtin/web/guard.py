"""A transport that connects only to public addresses, and to those that the user allows."""

from __future__ import annotations

import socket
from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import httpx2 as httpx
from langchain_core.tools import ToolException

from forethought.errors import ConfigurationError
from forethought.tools.builtin.network import connection_failure

_GLOBAL_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some or all Python versions call these global. The first is Azure's service for its machines.
_SPECIAL = [
    ip_network(block)
    for block in ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")
]


def is_public(text: str) -> bool:
    """Whether an IP address is public. An IPv6 one that stands for IPv4 is judged as that."""
    address = ip_address(text)
    if isinstance(address, IPv6Address):
        translated = IPv4Address(address.packed[-4:]) if address in _NAT64 else None
        if inner := address.ipv4_mapped or address.sixtofour or translated:
            return is_public(str(inner))
        if address not in _GLOBAL_IPV6:
            return False
    special = address.is_multicast or any(address in block for block in _SPECIAL)
    return address.is_global and not special


def host_of(url: httpx.URL) -> str:
    """The URL's host in ASCII, as a resolver and a certificate have it."""
    return url.raw_host.decode("ascii")


def port_of(url: httpx.URL) -> int:
    return url.port or (443 if url.scheme == "https" else 80)


@dataclass(frozen=True)
class Allowed:
    """The hosts that may be read although they are not public."""

    everything: bool = False
    hosts: frozenset[tuple[str, int | None]] = frozenset()

    @classmethod
    def of(cls, given: bool | Iterable[str]) -> Allowed:
        if isinstance(given, bool):
            return cls(everything=given)
        one = isinstance(given, str) or not isinstance(given, Iterable)
        return cls(hosts=frozenset(map(_host_and_port, [given] if one else given)))

    def covers(self, url: httpx.URL) -> bool:
        host = _canonical(url)
        return self.everything or bool({(host, None), (host, port_of(url))} & self.hosts)


def _canonical(url: httpx.URL) -> str:
    host = host_of(url).lower().rstrip(".")
    return str(ip_address(host)) if ":" in host else host


def _host_and_port(entry: object) -> tuple[str, int | None]:
    try:
        if isinstance(entry, str) and not set(entry) & set("/@?#*, "):
            bare_ipv6 = entry.count(":") > 1 and "[" not in entry
            url = f"http://[{entry}]" if bare_ipv6 else f"http://{entry}"
            if host := _canonical(httpx.URL(url)):
                return host, urlsplit(url).port
    except (httpx.InvalidURL, ValueError):
        pass
    raise ConfigurationError(
        "allow_private must be True, False or a list of hosts such as 'wiki.internal' and "
        f"'localhost:8000', and {entry!r} is none of these."
    )


def resolve(host: str, port: int) -> list[str]:
    """Look up a host's IP addresses. This also reads odd spellings, such as 0x7f.1."""
    found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
    return list(dict.fromkeys(str(address[0]) for *_, address in found))


class GuardedTransport(httpx.HTTPTransport):
    """Checks the address of every request, a redirect's too, before it connects."""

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
    """Aim a request at `address`, with no second lookup. `sharing` addresses split the time."""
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

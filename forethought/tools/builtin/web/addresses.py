"""Which addresses are public, and which others the user allows."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network
from urllib.parse import urlsplit

import httpx2 as httpx

from forethought.errors import ConfigurationError

_GLOBAL_IPV6 = ip_network("2000::/3")
_NAT64 = ip_network("64:ff9b::/96")
# Some or all Python versions call these global. The first is Azure's service for its machines.
_SPECIAL = [
    ip_network(block)
    for block in ("168.63.129.16/32", "192.0.0.0/24", "192.88.99.0/24", "2001::/23", "3fff::/20")
]


def is_public(text: str) -> bool:
    """An IPv6 address that stands for an IPv4 one is judged as that."""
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
    """In ASCII, as a resolver and a certificate have it."""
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

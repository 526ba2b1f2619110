"""What the network tools share: a deadline, a size cap, and faults in words for a model."""

from __future__ import annotations

import json
import socket
import ssl
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import wait
from typing import Any, TypeVar

import httpx2 as httpx
from langchain_core.tools import ToolException

from forethought.errors import ConfigurationError, TransientToolError
from forethought.runtime import faults
from forethought.runtime.threads import in_thread

T = TypeVar("T")

GRACE_SECONDS = 5
"""Added to a tool's deadline for its `timeout` option, so that its own error comes first."""

_HEADERS = {"User-Agent": "Mozilla/5.0 (compatible; Forethought)"}
_MAX_REPLY_BYTES = 5_000_000
_REASON_CHARS = 300


class _Busy(TransientToolError):
    """A transient HTTP error. It has the reply's headers, so a retry can heed `Retry-After`."""

    def __init__(self, message: str, headers: Mapping[str, str]) -> None:
        super().__init__(message)
        self.headers = headers


def checked_base(name: str, url: str) -> str:
    try:
        parsed = httpx.URL(url)
    except (httpx.InvalidURL, TypeError, ValueError):
        parsed = httpx.URL()
    if parsed.scheme not in ("http", "https") or not parsed.host:
        raise ConfigurationError(f"{name} must be an http or https address, not {url!r}.")
    return url.rstrip("/")


def within(seconds: float, service: str, work: Callable[[], T]) -> T:
    """A socket's timeout bounds each read, but no slow drip, name lookup or parsing."""
    future = in_thread(work)
    if not wait([future], seconds).done:
        raise TransientToolError(f"{service} did not finish answering within {seconds:g} s.")
    return future.result()


def with_client(
    seconds: float,
    service: str,
    work: Callable[[httpx.Client], T],
    transport: httpx.BaseTransport | None = None,
) -> T:
    """Do `work` within `seconds`. Closing the client then ends a download that is left."""
    try:
        client = httpx.Client(headers=_HEADERS, timeout=seconds + 1, transport=transport)
    except (ImportError, ValueError, httpx.InvalidURL) as error:
        raise ToolException(f"The proxy in the environment cannot be used: {error}") from error
    try:
        with client:
            return within(seconds, service, lambda: work(client))
    except httpx.RequestError as error:
        raise connection_failure(service, error) from error


def connection_failure(service: str, error: BaseException) -> Exception:
    for cause in _causes(error):
        if isinstance(cause, ssl.SSLCertVerificationError):
            return ToolException(f"{service} has a certificate that is not trusted: {cause}")
        if isinstance(cause, socket.gaierror) and cause.errno != socket.EAI_AGAIN:
            return ToolException(f"{service} was not found: the name is wrong, or we are offline.")
    kind = TransientToolError if faults.is_transient(error) else ToolException
    return kind(f"The connection to {service} failed ({faults.describe(error)}).")


def status_failure(service: str, response: httpx.Response, reason: str = "") -> Exception:
    status = response.status_code
    reason = " ".join((reason or response.reason_phrase).split())[:_REASON_CHARS].rstrip(".")
    message = f"{service} answered {status}{reason and ': '}{reason}."
    if status in (408, 429) or status >= 500:
        return _Busy(message, response.headers)
    return ToolException(message)


def read_body(service: str, response: httpx.Response, max_bytes: int) -> bytes:
    """The limit counts decompressed bytes, which the client gives a megabyte at a time."""
    body = bytearray()
    for chunk in response.iter_bytes():
        body += chunk
        if len(body) > max_bytes:
            raise ToolException(f"{service} sent more than the limit of {max_bytes:,} bytes.")
    return bytes(body)


def ask_json(
    client: httpx.Client,
    service: str,
    reason_of: Callable[[int, dict[str, Any]], str],
    method: str,
    url: str,
    **request: Any,
) -> dict[str, Any]:
    """An API's reply. `reason_of` words an error from its status and its body."""
    with client.stream(method, url, **request) as response:
        body = read_body(service, response, _MAX_REPLY_BYTES)
    try:
        reply = json.loads(body)
    except ValueError:
        reply = None
    if not response.is_success:
        reason = reason_of(response.status_code, reply if isinstance(reply, dict) else {})
        raise status_failure(service, response, reason)
    if not isinstance(reply, dict):
        raise unexpected_reply(service)
    return reply


def unexpected_reply(service: str) -> ToolException:
    return ToolException(f"{service} sent a reply that is not in its documented form.")


def _causes(error: BaseException | None) -> Iterator[BaseException]:
    while error is not None:
        yield error
        error = error.__cause__ or error.__context__

"""Tell a transient error from a lasting one, whichever HTTP library raised it."""

from __future__ import annotations

import random
import re
import time
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

MAX_RETRY_AFTER = 120.0

# By name, so that none of httpx, requests, aiohttp and urllib3 has to be installed.
_TIMEOUTS = {"TimeoutError", "Timeout", "TimeoutException", "APITimeoutError", "ReadTimeoutError"}
_BROKEN_CONNECTIONS = {
    *("ConnectionError", "APIConnectionError", "ClientConnectionError", "ClientPayloadError"),
    *("NetworkError", "RemoteProtocolError", "ProtocolError", "ChunkedEncodingError"),
    *("IncompleteRead", "NewConnectionError", "MaxRetryError", "gaierror"),
    "ConnectionClosedError",
}
_RETRY_DELAY = re.compile(r"""retryDelay['"]: ?['"](\d+(?:\.\d+)?)s""")


def _kinds(error: BaseException) -> set[str]:
    reason = getattr(error, "reason", None)  # urllib wraps the socket's error
    return {kind.__name__ for kind in (*type(error).__mro__, *type(reason).__mro__)}


def _aws_metadata(error: BaseException) -> dict[str, Any]:
    """botocore's response is a dictionary."""
    response = getattr(error, "response", None)
    return response.get("ResponseMetadata", {}) if isinstance(response, dict) else {}


def status_of(error: BaseException) -> int | None:
    if (status := _aws_metadata(error).get("HTTPStatusCode", 0)) >= 400:
        return int(status)
    for holder in (error, getattr(error, "response", None)):
        for name in ("status_code", "status", "code"):
            status = getattr(holder, name, None)
            if isinstance(status, int) and 400 <= status < 600:
                return status
    return None


def is_timeout(error: BaseException) -> bool:
    return bool(_kinds(error) & _TIMEOUTS)


def is_transient(error: BaseException) -> bool:
    if status := status_of(error):
        return status in (408, 429) or status >= 500
    return is_timeout(error) or bool(_kinds(error) & _BROKEN_CONNECTIONS)


def retry_after(error: BaseException) -> float | None:
    """The seconds that the server asked us to wait."""
    response = getattr(error, "response", None)
    headers = getattr(response, "headers", None) or getattr(error, "headers", None)
    headers = headers or _aws_metadata(error).get("HTTPHeaders", {})
    asked = {str(name).lower(): value for name, value in dict(headers).items()}
    with suppress(KeyError, TypeError, ValueError):
        return max(0.0, float(asked["retry-after-ms"]) / 1000)
    with suppress(KeyError, TypeError, ValueError):
        return max(0.0, float(asked["retry-after"]))
    with suppress(KeyError, TypeError, ValueError):
        return max(0.0, parsedate_to_datetime(asked["retry-after"]).timestamp() - time.time())
    in_body = _RETRY_DELAY.search(describe(error))  # Google's way
    return float(in_body[1]) if in_body else None


def pause_before_retry(error: BaseException, failures: int, first_pause: float) -> float:
    asked = retry_after(error)
    if asked is not None:
        return asked
    return min(first_pause * 2.0 ** min(failures - 1, 10), 30) * random.uniform(0.75, 1)


def describe(error: BaseException) -> str:
    try:
        message = str(error)
    except Exception:
        message = ""
    return f"{type(error).__name__}: {message}" if message else type(error).__name__

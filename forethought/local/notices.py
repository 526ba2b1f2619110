"""Say on standard error what the local model is doing, in lines that suit a log too."""

from __future__ import annotations

import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

import httpx

_SECONDS = 20.0


def say(text: str) -> None:
    print(text, file=sys.stderr, flush=True)


@contextmanager
def telling(progress: Callable[[], str]) -> Iterator[None]:
    """While the block runs, say now and then what `progress` gives."""
    ended = threading.Event()

    def tell() -> None:
        while not ended.wait(_SECONDS):
            with suppress(OSError):  # a file that it measures has just been renamed
                say(progress())

    threading.Thread(target=tell, daemon=True).start()
    try:
        yield
    finally:
        ended.set()


class Watch:
    """Says what the server is doing when one call takes long. It rests while the server does."""

    def __init__(self, url: str, key: str) -> None:
        headers = {"Authorization": f"Bearer {key}"}
        self._client = httpx.Client(base_url=url, headers=headers, timeout=None, trust_env=False)
        self._called = threading.Event()
        self._since = 0.0
        threading.Thread(target=self._watch, daemon=True).start()

    def called(self) -> None:
        self._since = time.monotonic()
        self._called.set()

    def _watch(self) -> None:
        while self._called.wait():
            self._called.clear()
            while not self._called.wait(_SECONDS) and (doing := self._doing()):
                say(f"The local model is {doing} ({time.monotonic() - self._since:.0f} s).")

    def _doing(self) -> str | None:
        with suppress(httpx.HTTPError, ValueError, LookupError):
            for slot in self._client.get("/slots").raise_for_status().json():
                if slot["is_processing"]:
                    written = slot["next_token"][0]["n_decoded"]
                    return f"writing, {written} tokens so far" if written else "reading its prompt"
        return None

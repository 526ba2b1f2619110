"""A first-come semaphore that threads and coroutines can share."""

from __future__ import annotations

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from itertools import islice

from forethought.runtime.modes import signal


class Slots:
    def __init__(self, count: int) -> None:
        self._count = count
        self._lock = threading.Lock()
        self._queue: dict[Future[None], None] = {}

    @contextmanager
    def ticket(self) -> Iterator[Future[None]]:
        """Join the queue. The future is done once a slot is ours; leaving gives it up."""
        ticket: Future[None] = Future()
        with self._lock:
            self._queue[ticket] = None
            if len(self._queue) <= self._count:
                signal(ticket)
        try:
            yield ticket
        finally:
            with self._lock:
                del self._queue[ticket]
                admitted = list(islice(self._queue, self._count - 1, self._count))
            for following in admitted:
                signal(following)

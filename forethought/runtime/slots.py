"""A first-come semaphore that threads and coroutines can share."""

from __future__ import annotations

import threading
from concurrent.futures import Future

from forethought.runtime.modes import signal


class Slots:
    def __init__(self, count: int) -> None:
        self._free = count
        self._lock = threading.Lock()
        self._queue: dict[Future[None], None] = {}

    def ask(self) -> Future[None] | None:
        """None if a slot is ours now, else a ticket that is done once one is."""
        with self._lock:
            if self._free:
                self._free -= 1
                return None
            ticket: Future[None] = Future()
            self._queue[ticket] = None
            return ticket

    def leave(self, ticket: Future[None] | None) -> None:
        """Give up the slot, or the place in the queue, that `ask` gave."""
        with self._lock:
            if ticket is not None and ticket in self._queue:
                del self._queue[ticket]
            elif (following := next(iter(self._queue), None)) is None:
                self._free += 1
            else:
                del self._queue[following]
                signal(following)

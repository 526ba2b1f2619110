"""Wait out a rate limit, together with every other call of the same model in this process."""

from __future__ import annotations

import random
import threading
import time
from collections.abc import Hashable
from weakref import WeakValueDictionary

from forethought.runtime.faults import MAX_RETRY_AFTER

FIRST_PAUSE = 0.5
LONGEST_PAUSE = 15.0
PATIENCE = 90.0
"""Seconds in which no call of the model gets through. Most limits count by the minute."""
LONGEST_WAIT = 600.0
"""Seconds that one call waits at most, while others get through."""

_JITTER = 0.25


class Backoff:
    """When a model may be called again."""

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._until = self._pause = self._last_answer = 0.0

    def delay(self) -> float:
        """The seconds that a call must wait now. Each waits a little more, so that they spread."""
        left = self._until - time.monotonic()
        return left + random.uniform(0, _JITTER * self._pause) if left > 0 else 0

    def answered(self) -> None:
        with self._lock:
            self._last_answer = time.monotonic()
            if self._last_answer > self._until:
                self._pause = 0

    def refused(self, retry_after: float | None, first_refusal: float) -> bool:
        """Note a refusal, and say whether the call is to wait and try again."""
        now = time.monotonic()
        hopeless = now - max(first_refusal, self._last_answer) > PATIENCE
        if hopeless or now - first_refusal > LONGEST_WAIT or (retry_after or 0) > MAX_RETRY_AFTER:
            return False
        with self._lock:
            if now >= self._until:  # calls that were refused together lengthen the pause once
                self._pause = min(max(2 * self._pause, FIRST_PAUSE), LONGEST_PAUSE)
            self._pause = retry_after or self._pause
            self._until = max(self._until, now + self._pause)
        return True


_shared: WeakValueDictionary[Hashable, Backoff] = WeakValueDictionary()


def backoff_for(model: Hashable) -> Backoff:
    return _shared.setdefault(model, Backoff())

"""Notice an agent that repeats one round, or goes round a few, with the same results."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Sequence

from forethought.state import Record

_PERIODS = (1, 2, 3, 4)
_REPEATS_ALLOWED = 2
_ROUNDS_KEPT = 2 * max(_PERIODS) + 1


def with_round(rounds: Sequence[str], records: Sequence[Record]) -> list[str]:
    return [*rounds, _fingerprint(records)][-_ROUNDS_KEPT:]


def _fingerprint(records: Sequence[Record]) -> str:
    """Results count, so polling whose answer changes is no repeat."""
    keys = ("tool", "args", "result", "error")
    calls = sorted(json.dumps([record.get(k) for k in keys], sort_keys=True) for record in records)
    return hashlib.sha256(repr(calls).encode()).hexdigest()[:16]


def is_repeating(rounds: Sequence[str]) -> bool:
    return any(_repeats(rounds, period) >= period for period in _PERIODS)


def is_stuck(rounds: Sequence[str]) -> bool:
    return any(_repeats(rounds, period) > max(period, _REPEATS_ALLOWED) for period in _PERIODS)


def _repeats(rounds: Sequence[str], period: int) -> int:
    count = 0
    while count + period < len(rounds) and rounds[-1 - count] == rounds[-1 - count - period]:
        count += 1
    return count

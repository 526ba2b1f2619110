"""Intervals and tests. Their unit is the task: its repeats are not independent samples."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence

_Z = 1.959964
_EXACT_UP_TO = 100
_STEPS = 120  # shares of up to six repeats are whole numbers of these


def wilson_interval(shares: Sequence[float]) -> tuple[float, float]:
    """95%, round the mean of each task's share of right answers."""
    count, mean = len(shares), sum(shares) / len(shares)
    spread = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2))
    middle, scale = mean + _Z**2 / (2 * count), 1 + _Z**2 / count
    low, high = (middle - spread) / scale, (middle + spread) / scale
    return (0.0 if mean == 0 else low), (1.0 if mean == 1 else high)


def paired_p_value(differences: Sequence[float]) -> float:
    """Two-sided, by flipping each task's sign. With one repeat it is McNemar's exact test."""
    steps = [step for difference in differences if (step := round(difference * _STEPS))]
    seen = abs(sum(steps))
    if not seen:
        return 1.0
    if len(steps) > _EXACT_UP_TO:
        deviation = math.sqrt(sum(step**2 for step in steps))
        return math.erfc(max(seen - math.gcd(*steps), 0) / deviation / math.sqrt(2))
    chances = {0: 1.0}
    for step in steps:
        following: dict[int, float] = defaultdict(float)
        for reached, chance in chances.items():
            following[reached + step] += chance / 2
            following[reached - step] += chance / 2
        chances = following
    return min(sum(chance for reached, chance in chances.items() if abs(reached) >= seen), 1.0)


def percentile(values: Sequence[float], share: float) -> float | None:
    if not values:
        return None
    ordered, place = sorted(values), share * (len(values) - 1)
    below, above = ordered[math.floor(place)], ordered[math.ceil(place)]
    return below + (above - below) * (place % 1)

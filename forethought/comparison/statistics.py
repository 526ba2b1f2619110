"""Intervals and tests. Their unit is the task: its repeats are not independent samples."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Sequence
from statistics import NormalDist, fmean, quantiles

_Z = NormalDist().inv_cdf(0.975)
_EXACT_UP_TO = 100
_STEPS = 120  # shares of up to six repeats are whole numbers of these


def wilson_interval(shares: Sequence[float]) -> tuple[float, float]:
    """The 95% Wilson interval for the mean of the tasks' shares of right answers."""
    count, mean = len(shares), fmean(shares)
    spread = _Z * math.sqrt(mean * (1 - mean) / count + _Z**2 / (4 * count**2))
    middle, scale = mean + _Z**2 / (2 * count), 1 + _Z**2 / count
    low, high = (middle - spread) / scale, (middle + spread) / scale
    return (0.0 if mean == 0 else low), (1.0 if mean == 1 else high)


def paired_p_value(differences: Sequence[float]) -> float:
    """The p-value of a two-sided sign-flip test. With one repeat it is McNemar's exact test."""
    steps = [step for difference in differences if (step := round(difference * _STEPS))]
    seen = abs(sum(steps))
    if not seen:
        return 1.0
    if len(steps) > _EXACT_UP_TO:
        return 2 * NormalDist(0, math.hypot(*steps)).cdf(math.gcd(*steps) - seen)
    chances = {0: 1.0}
    for step in steps:
        following: dict[int, float] = defaultdict(float)
        for reached, chance in chances.items():
            following[reached + step] += chance / 2
            following[reached - step] += chance / 2
        chances = following
    return min(sum(chance for reached, chance in chances.items() if abs(reached) >= seen), 1.0)


def percentile(values: Sequence[float], percent: int) -> float | None:
    """Interpolated between the two nearest values. None if there are no values."""
    if len(values) < 2:
        return max(values, default=None)
    return quantiles(values, n=100, method="inclusive")[percent - 1]

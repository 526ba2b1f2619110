"""A pattern's figures, intervals and tests. Their unit is the task, not its repeats."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from statistics import NormalDist, fmean, quantiles
from typing import TypedDict

from forethought.comparison.attempt import OUTAGE
from forethought.comparison.recorder import total
from forethought.comparison.result import Result

_Z = NormalDist().inv_cdf(0.975)
_EXACT_UP_TO = 100
_STEPS = 120  # shares of up to six repeats are whole numbers of these


class Summary(TypedDict):
    """Tokens, cost and calls are totals over `runs`, those that the figures rest on."""

    tasks: int
    runs: int
    scored: int
    correct: int
    unsure: int
    wrong_changes: int | None
    """None where no run was checked."""
    unknown_changes: int
    """Checked runs of which it cannot be told whether they made a wrong change."""
    outages: int
    not_run: int
    accuracy: float | None
    interval: list[float] | None
    input_tokens: int | None
    output_tokens: int | None
    cost_usd: float | None
    model_calls: int
    tool_calls: int
    median_seconds: float | None
    p95_seconds: float | None
    stop_reasons: dict[str, int]


def shares_right(results: Sequence[Result], *, unsure_as: bool | None = None) -> dict[str, float]:
    """Each question's share of right answers. One that a file holds twice is one sample."""
    marks = defaultdict(list)
    for result in results:
        if result.scored:
            right = unsure_as if result.unsure and unsure_as is not None else bool(result.correct)
            marks[result.task.question].append(right)
    return {question: fmean(each) for question, each in marks.items()}


def common_tasks(by_pattern: Mapping[str, Sequence[Result]]) -> set[int]:
    """The tasks that every pattern with results has finished, and all or none has a score for.

    Figures on other tasks would favour the pattern whose outages fell on the hard ones.
    """
    finished = [{r.task_index for r in each if r.finished} for each in by_pattern.values()]
    scored = [{r.task_index for r in each if r.scored} for each in by_pattern.values()]
    finished, scored = [*filter(None, finished)] or [set()], [*filter(None, scored)] or [set()]
    return set.intersection(*finished) - (set.union(*scored) - set.intersection(*scored))


def summarize(results: Sequence[Result], everything: Sequence[Result]) -> Summary:
    """Give the figures of `results`. What is missing is counted in `everything`."""
    runs = [result.finished for result in results if result.finished]
    usages, seconds = [run["usage"] for run in runs], [run["seconds"] for run in runs]
    shares = list(shares_right(results).values())
    reasons = Counter(run["stop_reason"] for run in runs)
    reasons += Counter(OUTAGE for result in everything if result.run and not result.finished)
    changes = [result.wrong_change for result in results if result.checked]
    return {
        "tasks": len({result.task_index for result in everything}),
        "runs": len(runs),
        "scored": sum(result.scored for result in results),
        "correct": sum(result.correct is True for result in results),
        "unsure": sum(result.unsure for result in results),
        "wrong_changes": changes.count(True) if changes else None,
        "unknown_changes": changes.count(None),
        "outages": reasons[OUTAGE],
        "not_run": sum(result.run is None for result in everything),
        "accuracy": fmean(shares) if shares else None,
        "interval": list(wilson_interval(shares)) if shares else None,
        "input_tokens": total([usage["input_tokens"] for usage in usages] or [None]),
        "output_tokens": total([usage["output_tokens"] for usage in usages] or [None]),
        "cost_usd": total([usage["cost_usd"] for usage in usages] or [None]),
        "model_calls": sum(usage["model_calls"] for usage in usages),
        "tool_calls": sum(usage["tool_calls"] for usage in usages),
        "median_seconds": percentile(seconds, 50),
        "p95_seconds": percentile(seconds, 95),
        "stop_reasons": dict(reasons.most_common()),
    }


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


def gap_at_most(differences: Sequence[float]) -> float:
    """The top of a 95% interval for the mean difference. Two more upsets keep a short one wide."""
    count, mean = len(differences), fmean(differences)
    return mean + _Z * math.sqrt(sum((each - mean) ** 2 for each in differences) + 2) / count


def tasks_to_settle(differences: Sequence[float], margin: float) -> int:
    """About how many tasks like these would show a lead to be real, or smaller than `margin`."""
    count, mean = len(differences), fmean(differences)
    square = fmean(each**2 for each in differences)
    spread, needed = _Z * math.sqrt(square), math.inf
    if mean > 0:
        step = square / fmean(map(abs, differences))  # the test's correction for continuity
        needed = ((spread + math.sqrt(spread**2 + 4 * mean * step)) / (2 * mean)) ** 2
    if mean < margin:  # until `gap_at_most` is within it
        half, upsets = (spread / (margin - mean)) ** 2 / 2, 2 * (_Z / (margin - mean)) ** 2
        needed = min(needed, half + math.sqrt(half**2 + upsets))
    needed = max(needed, count + 1)
    unit = 10 ** max(int(math.log10(needed)) - 1, 0)
    return int(math.ceil(needed / unit) * unit)


def percentile(values: Sequence[float], percent: int) -> float | None:
    """Interpolated between the two nearest values. None if there are no values."""
    if len(values) < 2:
        return max(values, default=None)
    return quantiles(values, n=100, method="inclusive")[percent - 1]

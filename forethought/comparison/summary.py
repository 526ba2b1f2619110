"""One pattern's figures."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean
from typing import TypedDict

from forethought.comparison.attempt import OUTAGE
from forethought.comparison.recorder import total
from forethought.comparison.result import Result
from forethought.comparison.statistics import percentile, wilson_interval


class Summary(TypedDict):
    """Tokens, cost and calls are totals over `runs`, which leaves out the outages."""

    tasks: int
    runs: int
    scored: int
    correct: int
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


def shares_right(results: Sequence[Result]) -> dict[str, float]:
    """Each question's share of right answers. One that a file holds twice is one sample."""
    marks = defaultdict(list)
    for result in results:
        if result.correct is not None:
            marks[result.task.question].append(result.correct)
    return {question: fmean(each) for question, each in marks.items()}


def summarize(results: Sequence[Result]) -> Summary:
    runs = [result.finished for result in results if result.finished]
    usages, seconds = [run["usage"] for run in runs], [run["seconds"] for run in runs]
    shares = list(shares_right(results).values())
    reasons = Counter(result.run["stop_reason"] for result in results if result.run)
    return {
        "tasks": len({result.task_index for result in results}),
        "runs": len(runs),
        "scored": sum(result.correct is not None for result in results),
        "correct": sum(result.correct is True for result in results),
        "outages": reasons[OUTAGE],
        "not_run": sum(result.run is None for result in results),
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

"""Which pattern to use, and why."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from forethought.comparison.attempt import Trial
from forethought.comparison.progress import counted, dollars
from forethought.comparison.recorder import total
from forethought.comparison.result import Result
from forethought.comparison.statistics import (
    gap_at_most,
    paired_p_value,
    shares_right,
    tasks_to_settle,
)

_LEVEL = 0.05
_MARGIN = 0.05
"""A lead in accuracy that is surely smaller than this is not worth a higher cost."""

ByPattern = Mapping[str, Sequence[Result]]
Shares = Mapping[str, float]
"""By question, the share of right answers."""


@dataclass(frozen=True)
class Measure:
    label: str
    of: Callable[[Trial], float | None]
    show: Callable[[float], str]


def _tokens(run: Trial) -> float | None:
    count: int | None = total([run["usage"]["input_tokens"], run["usage"]["output_tokens"]])
    return count


_MEASURES = (
    Measure("US dollars", lambda run: run["usage"]["cost_usd"], dollars),
    Measure("tokens", _tokens, lambda mean: f"{mean:,.0f} tokens"),
    Measure(
        "model calls",
        lambda run: run["usage"]["model_calls"] if run["calls"] or run["report"] else None,
        lambda mean: f"{mean:.1f} model calls",
    ),
)
# Too noisy to break a tie: it stands in only where nothing else is known.
_TIME = Measure("seconds", lambda run: run["seconds"], lambda mean: f"{mean:.2f} s")


class Pair:
    """Two patterns' shares of right answers on the same tasks."""

    def __init__(self, first: Shares, second: Shares) -> None:
        self.first, self.second = fmean(first.values()), fmean(second.values())
        self.differences = [first[question] - second[question] for question in first]
        self.p_value = paired_p_value(self.differences)

    def __str__(self) -> str:
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        return f"{self.first:.0%} against {self.second:.0%} right, {p}"


def costs(results: ByPattern) -> list[tuple[Measure, dict[str, float]]]:
    """A finished run's mean cost, in each measure that is known and not 0."""
    runs = {name: [r.finished for r in each if r.finished] for name, each in results.items()}

    def means(measure: Measure) -> dict[str, float]:
        sums = {name: total([measure.of(run) for run in each]) for name, each in runs.items()}
        known = None not in sums.values()
        return {name: round(sums[name] / len(runs[name]), 12) for name in runs if known}

    found = [(measure, means(measure)) for measure in _MEASURES]
    return [each for each in found if any(each[1].values())] or [(_TIME, means(_TIME))]


def recommend(results: ByPattern, baseline: Sequence[Result]) -> tuple[str | None, str]:
    """The pattern, if the results point to one, and why. All are on the same tasks."""
    ran = {name: each for name, each in results.items() if any(r.finished for r in each)}
    floor = shares_right(baseline)

    def advice(unsure_as: Mapping[str, bool]) -> tuple[str | None, str]:
        shares = {name: shares_right(ran[name], unsure_as=unsure_as.get(name)) for name in ran}
        return _advice(ran, {name: each for name, each in shares.items() if each}, floor)

    choice, why = advice({})
    if changes := sum(bool(result.wrong_change) for result in ran.get(choice or "", ())):
        why += f" It made a wrong change in {counted(changes, 'run')}."
    doubted = [name for name, each in ran.items() if any(r.unsure for r in each)]
    # All of them go one way, but for those of at most one pattern.
    extremes = (
        {name: way != (name == odd) for name in doubted}
        for way in (True, False)
        for odd in (None, *doubted)
    )
    if doubted and any(advice(extreme)[0] != choice for extreme in extremes):
        unsure = sum(result.unsure for each in ran.values() for result in each)
        why += f" {counted(unsure, 'unsure answer')} could change this; a judge would decide."
    return choice, why


def _advice(ran: ByPattern, shares: Mapping[str, Shares], floor: Shares) -> tuple[str | None, str]:
    if not ran:
        return None, "No run finished, so there is nothing to recommend."
    if len(ran) == 1 or len(shares) == 1:
        name = next(iter(shares or ran))
        score = f"{fmean(shares[name].values()):.0%} right" if shares else "not scored"
        return None, f"Only {name} has results ({score}), so there is nothing to compare it with."
    if len({frozenset(each) for each in shares.values()}) > 1:
        return None, "No task has a score for every pattern, so they cannot be compared yet."
    best = max((fmean(each.values()) for each in shares.values()), default=0)
    if not best:
        first, second = _by_cost(ran)[:2]
        saving = _saving(ran, first, second, "the cheaper" if len(ran) == 2 else "the cheapest")
        if shares:
            return None, f"No pattern got a task right, so none can be recommended; {saving}."
        return first, f"No answer was scored, so only cost can decide: {saving}."
    if floor and best <= (nothing := fmean(floor.values())):
        return None, (
            f"No pattern does better than doing nothing ({best:.0%} at best, against "
            f"{nothing:.0%} right), so none can be recommended."
        )
    return _choose({name: ran[name] for name in shares}, shares)


def _choose(ran: ByPattern, shares: Mapping[str, Shares]) -> tuple[str | None, str]:
    """The leader, or a cheaper pattern that is surely about as accurate. Else neither, as yet."""
    by_cost = _by_cost(ran)
    leader, *others = sorted(by_cost, key=lambda name: -round(fmean(shares[name].values()), 12))
    pairs = {name: Pair(shares[leader], shares[name]) for name in others}
    close = [name for name in others if pairs[name].p_value >= _LEVEL]
    cheapest = next(name for name in by_cost if name == leader or name in close)
    rival = (close or others)[0] if cheapest == leader else cheapest
    if not _costs_differ(ran, leader, cheapest):
        cheapest = leader
    pair, size = pairs[rival], len(shares[leader])
    tasks = counted(size, "task")
    few = f"{tasks} {'is' if size == 1 else 'are'} too few to tell {leader} and {rival} apart"
    saving = _saving(ran, cheapest, rival if cheapest == leader else leader, "the cheaper")
    choice: str | None = cheapest
    if not close:
        named = f"the next best, {rival}," if others[1:] else rival
        why = f"Use {leader}: it is more accurate than {named} on the same {tasks} ({pair})."
    elif gap_at_most(pair.differences) <= _MARGIN:
        why = (
            f"Use {cheapest}: on {tasks}, {leader} and {rival} are within {_MARGIN * 100:.0f} "
            f"points of each other ({pair}), and {saving}."
        )
    else:
        lead = f"{leader} leads, but" if pair.first > pair.second else "the best are level, and"
        needed = tasks_to_settle(pair.differences, _MARGIN)
        why = f"Cannot tell yet: {lead} {few} ({pair})."
        why += f" About {needed:,} tasks in all would settle it."
        if cheapest == leader:
            why += f" For now, use {leader}: none scored higher, and {saving}."
        else:
            choice, why = None, f"{why} So far, {saving}."
    for name in by_cost[: by_cost.index(cheapest)]:
        if name not in close and _costs_differ(ran, name, cheapest):
            why += f" {name} costs less, but {leader} beats it ({pairs[name]})."
    return choice, why


def _by_cost(results: ByPattern) -> list[str]:
    """Cheapest first. A tie keeps the order given."""
    measures = costs(results)
    return sorted(results, key=lambda name: [means[name] for _, means in measures])


def _costs_differ(results: ByPattern, first: str, second: str) -> bool:
    return any(means[first] != means[second] for _, means in costs(results))


def _saving(results: ByPattern, first: str, second: str, verdict: str) -> str:
    measures = costs(results)
    for measure, means in measures:
        if means[first] != means[second]:
            ours, theirs = measure.show(means[first]), measure.show(means[second])
            return f"{first} is {verdict}, at {ours} a run against {theirs}"
    measure, means = measures[0]
    return f"{first} costs the same as {second}, {measure.show(means[first])} a run"

"""Which pattern to use, in one sentence."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean

from forethought.comparison.attempt import Trial
from forethought.comparison.progress import counted, dollars
from forethought.comparison.recorder import total
from forethought.comparison.result import Result
from forethought.comparison.statistics import paired_p_value, shares_right

_LEVEL = 0.05

ByPattern = Mapping[str, Sequence[Result]]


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


@dataclass(frozen=True)
class Pair:
    """Two patterns on the tasks that both have a score for."""

    tasks: int
    first: float
    second: float
    p_value: float

    def __str__(self) -> str:
        p = "p < 0.001" if self.p_value < 0.001 else f"p = {self.p_value:.2g}"
        return f"{self.first:.0%} against {self.second:.0%} right, {p}"


def costs(results: ByPattern) -> list[tuple[Measure, dict[str, float]]]:
    """A run's mean cost on the tasks that all finished, in each measure that is known and not 0."""
    finished = {name: [r for r in each if r.finished] for name, each in results.items()}
    shared = set.intersection(*({r.task_index for r in each} for each in finished.values()))
    runs = {
        name: [r.run for r in each if r.run and (not shared or r.task_index in shared)]
        for name, each in finished.items()
    }

    def means(measure: Measure) -> dict[str, float]:
        sums = {name: total([measure.of(run) for run in each]) for name, each in runs.items()}
        known = None not in sums.values()
        return {name: round(sums[name] / len(runs[name]), 12) for name in runs if known}

    found = [(measure, means(measure)) for measure in _MEASURES]
    return [each for each in found if any(each[1].values())] or [(_TIME, means(_TIME))]


def recommend(results: ByPattern) -> tuple[str | None, str]:
    """The pattern, if the results point to one, and the sentence."""
    ran = {name: each for name, each in results.items() if any(r.finished for r in each)}
    shares = {name: found for name, each in ran.items() if (found := shares_right(each))}
    if not ran:
        return None, "No run finished, so there is nothing to recommend."
    if len(ran) == 1 or len(shares) == 1:
        name = next(iter(shares or ran))
        score = f"{fmean(shares[name].values()):.0%} right" if shares else "not scored"
        return None, f"Only {name} has results ({score}), so there is nothing to compare it with."
    if not any(share for each in shares.values() for share in each.values()):
        first, second = _by_cost(ran)[:2]
        saving = _saving(ran, first, second, "the cheaper" if len(ran) == 2 else "the cheapest")
        if shares:
            return None, f"No pattern got a task right, so none can be recommended; {saving}."
        return first, f"No answer was scored, so only cost can decide: {saving}."
    return _choose({name: ran[name] for name in shares}, shares)


def _choose(ran: ByPattern, shares: Mapping[str, Mapping[str, float]]) -> tuple[str, str]:
    """The cheapest of the patterns that the leader does not clearly beat."""

    def lead(name: str) -> float:
        pairs = [_pair(shares[name], other) for other in shares.values()]
        return sum(pair.first - pair.second for pair in pairs)

    leader, *others = sorted(shares, key=lead, reverse=True)
    pairs = {name: _pair(shares[leader], shares[name]) for name in others}
    level = [name for name, p in pairs.items() if p.p_value >= _LEVEL or p.first <= p.second]
    if not level:
        pair = pairs[others[0]]
        rival = f"the next best, {others[0]}," if others[1:] else others[0]
        tasks = counted(pair.tasks, "task")
        return (
            leader,
            f"Use {leader}: it is more accurate than {rival} on the same {tasks} ({pair}).",
        )
    tied = {name: ran[name] for name in (leader, *level)}
    choice = _by_cost(tied)[0]
    rival = level[0] if choice == leader else choice
    saving = _saving(tied, choice, rival if choice == leader else leader, "the cheaper")
    pair = pairs[rival]
    few = f"{counted(pair.tasks, 'task')} {'is' if pair.tasks == 1 else 'are'} too few"
    return choice, f"Use {choice}: {few} to tell {leader} and {rival} apart ({pair}), and {saving}."


def _pair(first: Mapping[str, float], second: Mapping[str, float]) -> Pair:
    shared = [question for question in first if question in second]
    if not shared:
        return Pair(0, fmean(first.values()), fmean(second.values()), 1.0)
    ours, theirs = [first[q] for q in shared], [second[q] for q in shared]
    p_value = paired_p_value([a - b for a, b in zip(ours, theirs, strict=True)])
    return Pair(len(shared), fmean(ours), fmean(theirs), p_value)


def _by_cost(results: ByPattern) -> list[str]:
    """Cheapest first. A tie keeps the order given."""
    measures = costs(results)
    return sorted(results, key=lambda name: [means[name] for _, means in measures])


def _saving(results: ByPattern, first: str, second: str, verdict: str) -> str:
    measures = costs(results)
    for measure, means in measures:
        if means[first] != means[second]:
            ours, theirs = measure.show(means[first]), measure.show(means[second])
            return f"{first} is {verdict}, at {ours} a run against {theirs}"
    measure, means = measures[0]
    return f"{first} costs the same as {second}, {measure.show(means[first])} a run"

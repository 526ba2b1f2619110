"""Keep a comparison within `max_cost_usd`."""

from __future__ import annotations

from collections.abc import Sequence

from forethought.comparison.attempt import Attempt, Trial


class CostLimit:
    """Counts what is spent. Reused trials count, so a second command gets no second budget."""

    def __init__(self, max_usd: float | None) -> None:
        self.max_usd = max_usd
        self.spent = 0.0
        self.unpriced: str | None = None
        """The pattern that had a trial of unknown cost. No limit can be kept after one."""
        self._highest_cost: dict[str, float] = {}

    def add(self, name: str, run: Trial) -> None:
        cost = run["usage"]["cost_usd"]
        if cost is None:
            self.unpriced = name
            return
        self.spent += cost
        if not run["error"]:
            self._highest_cost[name] = max(self._highest_cost.get(name, 0), cost)

    def has_room(self, running: Sequence[Attempt]) -> bool:
        """Whether another model call may start, given what the running trials have spent."""
        under_way = sum(attempt.recorder.known_cost for attempt in running)
        return self.max_usd is None or self.spent + under_way < self.max_usd

    def allows(self, name: str, running: Sequence[str]) -> bool:
        """Whether a trial may start, at its pattern's highest cost so far. The first runs alone."""
        if self.max_usd is None:
            return True
        names = [name, *running]
        untried = any(each not in self._highest_cost for each in names)
        if self.unpriced is not None or (running and untried):
            return False
        ahead = sum(self._highest_cost.get(each, 0) for each in names)
        return self.spent < self.max_usd and self.spent + ahead <= self.max_usd * (1 + 1e-9)

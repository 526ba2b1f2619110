"""Keep a comparison within `max_cost_usd`."""

from __future__ import annotations

from collections.abc import Sequence

from forethought.comparison.attempt import Attempt, Run


class Purse:
    """Reused results count too, so that running a command twice does not spend the limit twice."""

    def __init__(self, limit: float | None) -> None:
        self.limit = limit
        self.spent = 0.0
        self.unpriced: str | None = None
        """Who made a run of unknown cost, which no limit can be kept with."""
        self._dearest: dict[str, float] = {}

    def add(self, name: str, run: Run) -> None:
        cost = run["usage"]["cost_usd"]
        if cost is None:
            self.unpriced = name
            return
        self.spent += cost
        if not run["error"]:
            self._dearest[name] = max(self._dearest.get(name, 0), cost)

    def has_money(self, running: Sequence[Attempt]) -> bool:
        """Asked before each model call."""
        under_way = sum(attempt.recorder.known_cost for attempt in running)
        return self.limit is None or self.spent + under_way < self.limit

    def allows(self, name: str, running: Sequence[str]) -> bool:
        """Each run is taken to cost as much as its pattern's dearest. A first one runs alone."""
        if self.limit is None:
            return True
        names = [name, *running]
        untried = any(each not in self._dearest for each in names)
        if self.unpriced is not None or (running and untried):
            return False
        ahead = sum(self._dearest.get(each, 0) for each in names)
        return self.spent < self.limit and self.spent + ahead <= self.limit * (1 + 1e-9)

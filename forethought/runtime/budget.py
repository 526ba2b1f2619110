"""Count what a turn spends, and refuse the call that would pass a limit."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator, Mapping

from forethought.limits import Limits
from forethought.state import PEAK, RoleUsage, Spent, StopReason, Usage, add_spent

SHARED_LIMITS: dict[StopReason, str] = {
    "max_model_calls": "model_calls",
    "max_tool_calls": "tool_calls",
    "max_total_tokens": "tokens",
    "max_cost_usd": "cost",
}
"""The limits that add up over a turn, with their counters."""

_SIZE_LIMITS: tuple[StopReason, ...] = ("max_total_tokens", "max_cost_usd")
_CLOCK = f"{PEAK}clock"
_SLOWEST_CALL = f"{PEAK}seconds"
_CLOSING_SHARE_OF_TIME = 0.25


class Stop(Exception):
    """The work must end, for the `stop_reason` given."""

    def __init__(self, reason: StopReason) -> None:
        super().__init__(reason)
        self.reason = reason


class Clock:
    """Seconds that a turn has run. Each node starts from the stored reading, so pauses are free."""

    def __init__(self) -> None:
        self._origin = time.monotonic()

    def now(self) -> float:
        return time.monotonic() - self._origin

    def catch_up(self, spent: Mapping[str, float]) -> None:
        self._origin = min(self._origin, time.monotonic() - spent.get(_CLOCK, 0))


class Budget:
    """The spending of one node or task. It also counts toward each budget above it."""

    def __init__(
        self,
        limits: Limits | None,
        before: Mapping[str, float],
        clock: Clock,
        parent: Budget | None = None,
    ) -> None:
        self._limits, self._parent, self.clock = limits, parent, clock
        self._lock: threading.RLock = parent._lock if parent else threading.RLock()
        self._own: Spent = {}
        self.reached: set[StopReason] = set()
        """The limits of this very budget that have refused a call."""
        self.total: Spent = dict(before)
        clock.catch_up(before)

    def child(self) -> Budget:
        return Budget(None, {}, self.clock, self)

    def beside(self, before: Mapping[str, float]) -> Budget:
        """For a nested graph's node, whose spending gets here through that graph's state."""
        return Budget(self._limits, before, self.clock, self._parent)

    @property
    def spent(self) -> Spent:
        return {**self._own, _CLOCK: self.clock.now()}

    def add(self, more: Mapping[str, float]) -> None:
        with self._lock:
            for budget in self._chain():
                budget._own = add_spent(budget._own, more)
                budget.total = add_spent(budget.total, more)
        self.clock.catch_up(more)

    def catch_up(self, spent: Mapping[str, float]) -> None:
        """Count what a resumed graph had spent before this budget existed."""
        with self._lock:
            behind = {n: v - self._own.get(n, 0) for n, v in spent.items() if PEAK not in n}
            self.add({name: value for name, value in behind.items() if value > 0})

    def take_tool_call(self, *, set_aside: int = 0) -> None:
        with self._lock:
            for budget, limits in self._limited():
                budget._check_size(limits, calls_ahead=0)
                if budget.total.get("tool_calls", 0) + set_aside >= limits.max_tool_calls:
                    raise budget._refusal("max_tool_calls")
            self._check_time()
            self.add({"tool_calls": 1})

    def take_model_call(self, role: str, *, closing: bool, followed: bool = True) -> None:
        """A call must leave room for the closing one, unless it is that or is not `followed`."""
        with self._lock:
            for depth, (budget, limits) in enumerate(self._limited()):
                last = closing and depth == 0
                needed = 1 if last or (not followed and depth == 0) else 2
                if budget.total.get("model_calls", 0) + needed > limits.max_model_calls:
                    raise budget._refusal("max_model_calls")
                budget._check_size(limits, calls_ahead=0 if last else 2)
            if not closing:
                self._check_time()
            self.add({"model_calls": 1, f"{role}/model_calls": 1})

    @property
    def counts_size(self) -> bool:
        return any(limits.max_total_tokens or limits.max_cost_usd for _, limits in self._limited())

    def limit_passed_by(self, estimate: int, *, closing: bool) -> StopReason | None:
        """The limit that a request would pass, judged by how earlier estimates turned out."""
        for budget, limits in self._limited():
            total = budget.total
            if not total.get("estimated"):
                continue
            # A few short requests say little about how much lower a long one will turn out.
            ratio, tried = total["read"] / total["estimated"], min(estimate, total["estimated"])
            tokens = tried * ratio + (estimate - tried) * max(ratio, 1)
            for name in _SIZE_LIMITS:
                limit, used = getattr(limits, name), total[SHARED_LIMITS[name]]
                ahead = tokens * used / total["tokens"] * (1 if closing else 2)
                if limit is not None and used + ahead > limit:
                    return budget._refusal(name).reason
        return None

    def add_reply(
        self,
        role: str,
        tokens: tuple[int, int],
        cached: int | None,
        cost: float | None,
        seconds: float,
        *,
        exact: bool,
    ) -> None:
        """Estimated tokens count toward the limits, but are never reported."""
        sizes = {"tokens": sum(tokens), "cost": cost or 0}
        self.add(
            {
                **sizes,
                **{PEAK + name: size for name, size in sizes.items()},
                _SLOWEST_CALL: seconds,
                f"{role}/input_tokens": tokens[0],
                f"{role}/output_tokens": tokens[1],
                f"{role}/cached_tokens": cached or 0,
                f"{role}/cache_unknown": int(cached is None),
                f"{role}/cost_usd": cost or 0,
                f"{role}/unmetered": int(not exact),
                f"{role}/unpriced": int(cost is None or (cost > 0 and not exact)),
            }
        )

    def seconds_left(self, *, closing: bool = False) -> float | None:
        """How long the next call may take, if time is limited."""
        left = []
        for depth, (budget, limits) in enumerate(self._limited()):
            if limits.max_seconds is None:
                continue
            remaining = limits.max_seconds - budget.clock.now()
            share = limits.max_seconds * _CLOSING_SHARE_OF_TIME
            reserve = min(1.5 * budget.total.get(_SLOWEST_CALL, 0), share)
            last = closing and depth == 0
            left.append(max(remaining, share) if last else max(remaining - reserve, 0))
        return min(left, default=None)

    def _refusal(self, limit: StopReason) -> Stop:
        self.reached.add(limit)
        return Stop(limit)

    def _check_time(self) -> None:
        if self.seconds_left() == 0:
            raise Stop("max_seconds")

    def _check_size(self, limits: Limits, calls_ahead: int) -> None:
        """The calls ahead are taken to be as large as the largest so far."""
        for name in _SIZE_LIMITS:
            limit, counter = getattr(limits, name), SHARED_LIMITS[name]
            used, largest = self.total.get(counter, 0), self.total.get(PEAK + counter, 0)
            if limit is not None and (used >= limit or used + calls_ahead * largest > limit):
                raise self._refusal(name)

    def _chain(self) -> Iterator[Budget]:
        yield self
        if self._parent:
            yield from self._parent._chain()

    def _limited(self) -> Iterator[tuple[Budget, Limits]]:
        return ((budget, budget._limits) for budget in self._chain() if budget._limits)


def share_out(limits: Limits, total: Mapping[str, float], parts: int, own: int = 1) -> Spent:
    """`total` as `own` of `parts` parallel agents see it: with the others' shares already spent."""
    seen = dict(total)
    for name, counter in SHARED_LIMITS.items():
        if (limit := getattr(limits, name)) is not None:
            left = max(limit - (counter == "model_calls") - total.get(counter, 0), 0)
            share = own * (left / parts if counter == "cost" else left // parts)
            seen[counter] = total.get(counter, 0) + left - share
    return seen


def usage_of(spent: Mapping[str, float]) -> Usage:
    roles = [name.removesuffix("/model_calls") for name in spent if name.endswith("/model_calls")]
    return {
        **_usage_of_roles(spent, roles),
        "tool_calls": int(spent.get("tool_calls", 0)),
        "by_role": {role: _usage_of_roles(spent, [role]) for role in roles},
    }


def _usage_of_roles(spent: Mapping[str, float], roles: list[str]) -> RoleUsage:
    def total(counter: str) -> float:
        return sum(spent.get(f"{role}/{counter}", 0) for role in roles)

    metered = not total("unmetered")
    return {
        "model_calls": int(total("model_calls")),
        "input_tokens": int(total("input_tokens")) if metered else None,
        "cached_tokens": int(total("cached_tokens"))
        if metered and not total("cache_unknown")
        else None,
        "output_tokens": int(total("output_tokens")) if metered else None,
        "cost_usd": None if total("unpriced") else round(float(total("cost_usd")), 12),
    }

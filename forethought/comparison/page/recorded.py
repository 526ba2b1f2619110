"""Read a stored trial. One that an earlier release stored has a report and calls, no journal."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from typing import Any

from forethought.comparison.attempt import Trial
from forethought.plan.records import unstarted
from forethought.plan.references import display
from forethought.text.values import as_text

Data = dict[str, Any]


class RecordedRun:
    def __init__(self, trial: Trial) -> None:
        self.trial = trial
        self.journal: Data = dict(trial.get("journal") or {})
        report = trial["report"] or self.journal.get("so_far") or {}
        counted = report.get("usage", {}).get("model_calls")
        self.report_is_whole = trial["usage"]["model_calls"] == counted
        """False for a subgraph's report, which misses the calls that were made round it."""
        self.details: Data = dict(report.get("details") or {})
        self.replans: list[Data] = self._take("replans", "reason", "failed", "added")
        self.fallback = next(iter(self._take("fallback", "pattern", "reason")), None)
        self.changing = set(self.journal.get("changing", ()))
        self.steps = dict(_flat(report.get("steps") or []))
        """By its full id, each step, item and inner call."""
        final = {step["id"]: step for step in (report.get("plan") or {}).get("steps", ())}
        ever, proposed = self.journal.get("planned", {}), self.journal.get("proposed", ())
        self.has_plan = bool(report.get("plan") or proposed)
        for name in proposed:
            status = "rejected" if trial["stop_reason"] == "rejected" else "waiting"
            self.steps[name] = {**unstarted(ever[name], {name: 0}), "status": status}
        self.planned: Data = {name: ever[name] for name in self.steps if name in ever} | final
        failed = {name for replan in self.replans for name in replan["failed"]}
        apart = [
            step
            for step in report.get("steps") or []
            if step["id"] not in final and step["id"].isalnum() and step["id"] not in proposed
        ]
        self.replaced = {
            step["id"]
            for step in (apart if self.replans else ())
            if step["id"] in ever or step["id"] in failed or step["status"] == "skipped"
        }
        self.taken_over = {step["id"] for step in apart if self.fallback} - self.replaced
        """The calls of the agent that carried on after the plan."""

    def _take(self, name: str, *keys: str) -> list[Data]:
        """Take a detail out, unless a user's own pattern has noted something else by its name."""
        found = self.details.get(name)
        entries: list[Any] = found if isinstance(found, list) else [found]
        if not all(isinstance(each, dict) and each.keys() >= set(keys) for each in entries):
            return []
        del self.details[name]
        return entries

    def since_start(self, moment: float | None) -> float | None:
        return None if moment is None else round(max(moment - self.trial["started"], 0), 4)

    def place_of(self, name: str) -> float:
        """For a row that never started: the earliest second at which it can stand."""
        status, proposed = self.steps.get(name, {}).get("status"), self.journal.get("proposed", ())
        if name not in self.steps or name in proposed or status in ("waiting", "not run"):
            return math.inf
        first_call = next((call["started"] for call in self.trial["calls"]), None)
        return self.since_start(self.journal.get("ended_at", {}).get(name, first_call)) or 0

    def tools_of(self, name: str) -> list[Data] | None:
        """What a code step can call, if that was recorded."""
        tools = self.journal.get("can_call", {}).get(name)
        is_known = tools is not None and "code" in self.planned.get(name, ())
        return [{"name": t, "changes": t in self.changing} for t in tools] if is_known else None

    def source_of(self, name: str) -> str:
        """The list of a `for_each` step, as it was planned."""
        return as_text(display(self.planned[name].get("for_each")))


def _flat(steps: Sequence[Data], scope: str = "") -> Iterator[tuple[str, Data]]:
    for step in steps:
        yield scope + step["id"], step
        yield from _flat(step.get("items") or [], scope)
        yield from _flat(step.get("steps") or [], f"{scope}{step['id']}/")

"""Tell a plan library how a comparison's runs were scored."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime

from forethought.comparison.result import Result
from forethought.engine.clock import Now, read_clock
from forethought.library import upkeep
from forethought.library.draft import NotLearned
from forethought.library.plan_library import PlanLibrary, draft_entry


def teach(library: PlanLibrary, results: Iterable[Result], now: Now) -> int:
    """Add one right plan for each task, and count each wrong reuse. Gives the number added.

    This comes after the last run, so that no pattern is measured on another's plans.
    """
    taught: set[str] = set()
    for result in results:
        report = result.run["report"] if result.run else None
        if not (result.run and report and "library" in report.get("details", {})):
            continue
        question, used = result.task.question, report["details"]["library"]["used"]
        is_done = report["stop_reason"] == "done"
        if used and is_done and result.correct is False and not result.reused:
            upkeep.count_outcome(library.shelf(), used, failed=True)
        if used or not (is_done and result.correct and report["plan"]) or question in taught:
            continue
        began = read_clock(now or datetime.fromtimestamp(result.run["started"]))
        with suppress(NotLearned):
            if library.learn != "never":
                known = library.circumstances_of(question, report, began)
                upkeep.shelve(library.shelf(), draft_entry(question, report["plan"], known))
                taught.add(question)
    return len(taught)

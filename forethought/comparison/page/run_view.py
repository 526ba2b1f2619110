"""Lay out runs for the page's script."""

from __future__ import annotations

from forethought.comparison.attempt import Trial
from forethought.comparison.page.boxes import boxes_of
from forethought.comparison.page.recorded import Data, RecordedRun
from forethought.comparison.page.rows import call_rows, in_order, step_rows
from forethought.comparison.page.story import event_rows, story_of
from forethought.comparison.progress import dollars
from forethought.comparison.recorder import KEPT_CHARS
from forethought.text.shorten import shorten

_ANSWER_CHARS = 50_000


class RunViews:
    """A page has each message once, however many calls of however many runs were sent it."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[str, ...], int] = {}

    @property
    def messages(self) -> list[tuple[str, ...]]:
        """The role and the text of each, in the order of the numbers in a row's `sent`."""
        return list(self._numbers)

    def of(self, trial: Trial) -> Data:
        run, usage = RecordedRun(trial), trial["usage"]
        steps = step_rows(run)
        calls = list(call_rows(run, steps))
        numbers = [
            self._numbers.setdefault(tuple(message), len(self._numbers))
            for message in trial.get("messages", ())
        ]
        for call in (call for call in calls if "sent" in call):
            call["sent"] = [numbers[index] for index in call["sent"]]
        rows = in_order(run, [*steps.values(), *calls, *event_rows(run, calls)])
        tokens = usage["input_tokens"], usage["output_tokens"]
        return {
            "answer": shorten(trial["answer"] or "", _ANSWER_CHARS),
            "error": trial["error"],
            "seconds": trial["seconds"],
            "facts": {
                "Stop reason": trial["stop_reason"],
                "Time": f"{trial['seconds']:.2f} s",
                "Model calls": str(usage["model_calls"]),
                "Tool calls": str(usage["tool_calls"]),
                "Tokens": "unknown" if None in tokens else "{:,} in, {:,} out".format(*tokens),
                "Cost": dollars(usage["cost_usd"]),
            },
            "story": story_of(run, rows),
            "planned": run.has_plan,
            "boxes": boxes_of(run, [row for row in rows if not row["depth"]]),
            "rows": rows,
            "details": {name: shorten(v, KEPT_CHARS) for name, v in run.details.items() if v},
        }

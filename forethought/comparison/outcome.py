"""What a comparison found."""

from __future__ import annotations

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from forethought.comparison.progress import counted, dollars
from forethought.comparison.recommendation import recommend
from forethought.comparison.result import Result
from forethought.comparison.statistics import Summary, summarize
from forethought.comparison.store import VERSION
from forethought.comparison.task import Task

COLUMNS = (
    *("Pattern", "Right", "Accuracy (95% CI)", "Tokens", "Cost", "Model calls", "Tool calls"),
    *("Median", "95th pct", "Stop reasons"),
)


@dataclass
class Comparison:
    """What `compare` found. `patterns` has the figures, and `recommendation` what they mean.

    Attributes:
        tasks: The tasks, as they were read.
        results: One for each task, pattern and repeat.
        model: The name of the named patterns' model.
        judge: The name of the judge's model, if there was one.
        judge_cost_usd: What the judge cost, which is in no pattern's figures.
        stopped: Why not every run was made, or None.
        report: The HTML report, if `out` was given.
    """

    tasks: list[Task] = field(repr=False)
    results: list[Result] = field(repr=False)
    model: str | None = None
    judge: str | None = None
    judge_cost_usd: float | None = None
    stopped: str | None = None
    report: Path | None = None

    @cached_property
    def by_pattern(self) -> dict[str, list[Result]]:
        """Each pattern's results, by its name."""
        names = dict.fromkeys(result.pattern for result in self.results)
        return {name: [r for r in self.results if r.pattern == name] for name in names}

    @cached_property
    def patterns(self) -> dict[str, Summary]:
        """Each pattern's accuracy, tokens, cost, time and stop reasons, by its name."""
        return {name: summarize(results) for name, results in self.by_pattern.items()}

    @cached_property
    def _advice(self) -> tuple[str | None, str]:
        return recommend(self.by_pattern)

    @property
    def recommended(self) -> str | None:
        """The name of the pattern to use, or None if the results point to none."""
        return self._advice[0]

    @property
    def recommendation(self) -> str:
        """Which pattern to use and why, in a sentence."""
        sentence = self._advice[1]
        return f"{sentence[:-1]} (model-graded)." if self.model_graded else sentence

    @property
    def model_graded(self) -> bool:
        """Whether the judge graded any answer."""
        return any(result.graded_by == "model" for result in self.results)

    @property
    def complete(self) -> bool:
        """Whether all is run and scored. If not, the same call can add to it."""
        return all(result.finished and not result.note for result in self.results)

    def notes(self) -> list[str]:
        """List the caveats of the figures: runs left out, and answers unscored or model-graded."""
        notes = [self.stopped] if self.stopped else []
        if outages := [r.run for r in self.results if r.run and not r.finished]:
            notes.append(
                f"Left out, and made again next time: {counted(len(outages), 'run')} that the "
                f"provider failed. The last said: {outages[-1]['error']}"
            )
        if missing := sum(result.run is None for result in self.results):
            notes.append(f"Not made yet: {counted(missing, 'run')}.")
        if ungraded := [result.note for result in self.results if result.note]:
            notes.append(f"Not scored: {counted(len(ungraded), 'answer')}. {ungraded[-1][:300]}")
        if self.model_graded:
            notes.append(
                f"Free-text answers are model-graded, by {self.judge}. "
                f"Its cost, not in the table: {dollars(self.judge_cost_usd)}."
            )
        return notes

    def rows(self) -> list[list[str]]:
        """Give the printed table, a row a pattern. Tokens, cost and calls are means for one run."""
        return [_row(name, summary) for name, summary in self.patterns.items()]

    def to_json(self) -> dict[str, Any]:
        """Give the figures and the recommendation as the dictionary that `--json` prints."""
        return {
            "version": VERSION,
            "patterns": self.patterns,
            "recommended": self.recommended,
            "recommendation": self.recommendation,
            "complete": self.complete,
            "notes": self.notes(),
            "model": self.model,
            "model_graded": self.model_graded,
            "judge": self.judge,
            "judge_cost_usd": self.judge_cost_usd,
            "report": self.report and str(self.report),
        }


def _row(name: str, summary: Summary) -> list[str]:
    runs, interval = summary["runs"], summary["interval"]
    reasons = ", ".join(f"{reason} {count}" for reason, count in summary["stop_reasons"].items())
    if not runs:
        return [name, *"-" * 8, reasons]
    read, written, cost = summary["input_tokens"], summary["output_tokens"], summary["cost_usd"]
    return [
        name,
        f"{summary['correct']}/{summary['scored']}" if interval else "-",
        f"{summary['accuracy']:.0%} ({interval[0] * 100:.0f}-{interval[1]:.0%})"
        if interval
        else "-",
        "unknown" if read is None or written is None else f"{(read + written) / runs:,.0f}",
        dollars(None if cost is None else cost / runs),
        f"{summary['model_calls'] / runs:.1f}",
        f"{summary['tool_calls'] / runs:.1f}",
        f"{summary['median_seconds']:.1f} s",
        f"{summary['p95_seconds']:.1f} s",
        reasons,
    ]

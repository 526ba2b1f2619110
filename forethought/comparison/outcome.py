"""What a comparison found."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from forethought.comparison.progress import counted, dollars
from forethought.comparison.recommendation import recommend
from forethought.comparison.result import Result
from forethought.comparison.statistics import Summary, common_tasks, summarize
from forethought.comparison.store import VERSION
from forethought.comparison.task import Task

DOING_NOTHING = "(doing nothing)"
_SCORES = ("Pattern", "Right", "Accuracy (95% CI)")
_COSTS = ("Tokens", "Cost", "Model calls", "Tool calls", "Median", "95th pct", "Stop reasons")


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
        baseline: With an environment, how an empty answer and no change scores on each task.
    """

    tasks: list[Task] = field(repr=False)
    results: list[Result] = field(repr=False)
    model: str | None = None
    judge: str | None = None
    judge_cost_usd: float | None = None
    stopped: str | None = None
    report: Path | None = None
    baseline: list[Result] = field(default_factory=list, repr=False)

    @cached_property
    def by_pattern(self) -> dict[str, list[Result]]:
        """Each pattern's results, by its name."""
        names = dict.fromkeys(result.pattern for result in self.results)
        return {name: [r for r in self.results if r.pattern == name] for name in names}

    @cached_property
    def basis(self) -> dict[str, list[Result]]:
        """The results that every figure rests on: those of the tasks that all patterns finished."""
        return {name: self._in_common(results) for name, results in self.by_pattern.items()}

    @cached_property
    def _common_tasks(self) -> set[int]:
        return common_tasks(self.by_pattern)

    def _in_common(self, results: list[Result]) -> list[Result]:
        common = self._common_tasks
        return [result for result in results if not common or result.task_index in common]

    @cached_property
    def patterns(self) -> dict[str, Summary]:
        """Each pattern's accuracy, tokens, cost, time and stop reasons, by its name."""
        return {name: summarize(self.basis[name], each) for name, each in self.by_pattern.items()}

    @cached_property
    def doing_nothing(self) -> Summary | None:
        """The figures of an empty answer and no change. None without an environment."""
        figures = summarize(self._in_common(self.baseline), ())
        return figures if figures["scored"] else None

    @cached_property
    def _advice(self) -> tuple[str | None, str]:
        return recommend(self.basis, self._in_common(self.baseline))

    @property
    def recommended(self) -> str | None:
        """The name of the pattern to use, or None if the results point to none."""
        return self._advice[0]

    @property
    def recommendation(self) -> str:
        """Which pattern to use and why, in a sentence or two."""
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
        used = sum(figures["runs"] for figures in self.patterns.values())
        if apart := sum(bool(result.finished) for result in self.results) - used:
            notes.append(
                f"All figures are for the {counted(len(self._common_tasks), 'task')} that every "
                f"pattern has a result for. That leaves out {counted(apart, 'finished run')}."
            )
        if unsure := [r for results in self.basis.values() for r in results if r.unsure]:
            notes.append(
                f"Unsure: {counted(len(unsure), 'answer')} with rival values, counted by the "
                f"likelier reading ({sum(bool(r.correct) for r in unsure)} right). "
                "--judge MODEL settles them, with no new run."
            )
        if ungraded := [result.note for result in self.results if result.note]:
            notes.append(f"Not scored: {counted(len(ungraded), 'answer')}. {ungraded[-1][:300]}")
        if self.model_graded:
            notes.append(
                f"Free text and unsure answers are model-graded, by {self.judge}. "
                f"Its cost, not in the table: {dollars(self.judge_cost_usd)}."
            )
        return notes

    def rows(self) -> list[list[str]]:
        """Give the printed table, a row a pattern. Tokens, cost and calls are means for one run."""
        return self.table()[1 : len(self.patterns) + 1]

    def table(self) -> list[list[str]]:
        """Give the headers, each pattern's row, and that of doing nothing if it was scored."""
        figures = dict(self.patterns)
        if self.doing_nothing:
            figures[DOING_NOTHING] = self.doing_nothing
        more: dict[str, Callable[[Summary], str]] = {}
        if any(each["unsure"] for each in figures.values()):
            more["Unsure"] = lambda each: str(each["unsure"])
        if self.baseline:
            more["Wrong changes"] = _wrong_changes
        return [
            [*_SCORES, *more, *_COSTS],
            *(
                [name, *_scores(each), *(cell(each) for cell in more.values()), *_costs(each)]
                for name, each in figures.items()
            ),
        ]

    def to_json(self) -> dict[str, Any]:
        """Give the figures and the recommendation as the dictionary that `--json` prints."""
        return {
            "version": VERSION,
            "patterns": self.patterns,
            "doing_nothing": self.doing_nothing
            and {name: self.doing_nothing[name] for name in ("scored", "correct", "accuracy")},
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


def _scores(summary: Summary) -> list[str]:
    if not (interval := summary["interval"]):
        return ["-", "-"]
    return [
        f"{summary['correct']}/{summary['scored']}",
        f"{summary['accuracy']:.0%} ({interval[0] * 100:.0f}-{interval[1]:.0%})",
    ]


def _wrong_changes(summary: Summary) -> str:
    known, unknown = summary["wrong_changes"], summary["unknown_changes"]
    if known is None or not summary["runs"]:
        return "-"
    return f"{known} to {known + unknown}" if unknown else str(known)


def _costs(summary: Summary) -> list[str]:
    reasons = ", ".join(f"{reason} {count}" for reason, count in summary["stop_reasons"].items())
    if not (runs := summary["runs"]):
        return [*"-" * 6, reasons]
    read, written, cost = summary["input_tokens"], summary["output_tokens"], summary["cost_usd"]
    return [
        "unknown" if read is None or written is None else f"{(read + written) / runs:,.0f}",
        dollars(None if cost is None else cost / runs),
        f"{summary['model_calls'] / runs:.1f}",
        f"{summary['tool_calls'] / runs:.1f}",
        f"{summary['median_seconds']:.1f} s",
        f"{summary['p95_seconds']:.1f} s",
        reasons,
    ]

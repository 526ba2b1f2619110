"""Choose how each answer is scored. Scores are never stored, so a new rule needs no new run."""

from __future__ import annotations

import inspect
from collections.abc import Awaitable, Callable
from typing import Any

from forethought.comparison.attempt import Trial
from forethought.comparison.result import Result
from forethought.comparison.scoring.judge import Judge, read_verdict
from forethought.comparison.scoring.rule import as_number, is_right
from forethought.comparison.task import Task
from forethought.errors import ConfigurationError
from forethought.runtime.faults import describe
from forethought.runtime.threads import background_loop

Scorer = Callable[[Task, str], bool | Awaitable[bool | None] | None]


class Grader:
    def __init__(self, scorer: Scorer | None, judge: Judge | None) -> None:
        if scorer is not None and judge is not None:
            raise ConfigurationError("Give a scorer or a judge, not both.")
        if scorer is not None:
            try:
                inspect.signature(scorer).bind("task", "answer")
            except TypeError as error:
                raise ConfigurationError(f"A scorer takes (task, answer): {error}.") from error
        self._scorer, self.judge = scorer, judge

    def needs_judge(self, result: Result) -> Judge | None:
        """The judge, if this result is for it. Numbers stay with the rule: it is exact and free."""
        has_text = any(as_number(each) is None for each in result.task.accepted)
        answered = result.finished and result.finished["answer"]
        return self.judge if has_text and answered else None

    def score(self, result: Result, run: Trial) -> None:
        task, answer = result.task, run["answer"]
        if self._scorer is not None:
            # With no answer it is asked all the same, since it alone knows which tasks count.
            self._ask_scorer(self._scorer, result, answer or "")
        elif task.accepted:
            result.correct = any(is_right(answer or "", e, task.question) for e in task.accepted)
            result.graded_by = "rule"

    def take_verdict(self, result: Result, judged: Trial) -> None:
        reply = judged["answer"] if judged["stop_reason"] == "done" else None
        result.correct, result.graded_by = read_verdict(reply or ""), "model"
        problem = f"The judge gave no verdict: {judged['error'] or judged['answer']}"
        result.note = problem if result.correct is None else None

    def _ask_scorer(self, scorer: Scorer, result: Result, answer: str) -> None:
        result.graded_by = "scorer"
        try:
            verdict: Any = scorer(result.task, answer)
            if inspect.isawaitable(awaited := verdict):
                verdict = background_loop.start(lambda: awaited)[0].result()
            if verdict is not None and verdict not in (True, False):
                raise TypeError(f"it must return True, False or None, not {verdict!r}")
            result.correct = None if verdict is None else bool(verdict)
        except Exception as error:
            if answer or not result.task.accepted:
                result.note = f"The scorer failed: {describe(error)}"
            else:
                result.correct = False

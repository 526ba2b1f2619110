"""`run --report`."""

from __future__ import annotations

import time
from pathlib import Path
from typing import Any

from forethought.cli.output import say
from forethought.comparison.attempt import finished_trial
from forethought.comparison.page.writing import run_page
from forethought.comparison.recorder import Recorder
from forethought.runtime.files import check_target, write_whole


class RunReport:
    def __init__(self, file: str, question: str, pattern: str) -> None:
        check_target(file, "report")
        self._file, self._question, self._pattern = file, question, pattern
        self.recorder = Recorder()

    def write(
        self,
        stop_reason: str,
        *,
        answer: str | None = None,
        report: dict[str, Any] | None = None,
        error: str | None = None,
    ) -> None:
        now = time.time()
        steps = [step["started"] for step in report["steps"] if step["started"]] if report else []
        started = min([now, *steps, *(call["started"] for call in self.recorder.calls)])
        run = finished_trial(
            self.recorder, answer, stop_reason, report, started, now - started, error
        )
        write_whole(Path(self._file), run_page(self._question, self._pattern, run))
        say(f"Report: {self._file}")

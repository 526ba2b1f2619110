"""A comparison's runs as a CSV file that a spreadsheet opens safely."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from forethought.comparison.result import Result

_USAGE = ("input_tokens", "output_tokens", "cost_usd", "model_calls", "tool_calls")
_HEADER = (
    *("task", "question", "expected", "pattern", "repeat", "answer", "result", "graded_by"),
    *("stop_reason", "error", "seconds", *_USAGE),
)
# Also after a semicolon, a tab or a line end, where a spreadsheet that expects those cuts the cell.
_FORMULA = re.compile(r"(?:^|(?<=[;\t\r\n]))(?=[ \"]*[=+\-@＝＋－＠])|^(?=\s)")
_NUMBER = re.compile(r"-?\d+(\.\d+)?")


def csv_of(results: Sequence[Result]) -> bytes:
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow(_HEADER)
    for result in sorted(results, key=lambda result: result.task_index):
        task, run = result.task, result.run
        row: list[Any] = [task.id, task.question, " | ".join(task.accepted), result.pattern]
        row += [result.repeat, run and run["answer"], result.status, result.graded_by]
        if run:
            usage: dict[str, Any] = dict(run["usage"])
            row += [run["stop_reason"], run["error"] or result.note, run["seconds"]]
            row += [usage[name] for name in _USAGE]
        writer.writerow([*map(_as_text, row), *[""] * (len(_HEADER) - len(row))])
    return text.getvalue().encode("utf-8-sig", "replace")  # Excel needs the mark to read Chinese


def _as_text(value: Any) -> Any:
    if not isinstance(value, str) or _NUMBER.fullmatch(value):
        return value
    return _FORMULA.sub("'", value.replace("\0", ""))

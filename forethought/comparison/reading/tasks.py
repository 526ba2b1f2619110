"""Read tasks from a file of any known format, told by its content, or from a list."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any

from forethought.comparison.reading.delimited import delimited_rows
from forethought.comparison.reading.json_tasks import (
    looks_like_json,
    raw_tasks_of_items,
    raw_tasks_of_json,
)
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.sizes import MAX_BYTES, check_task_count
from forethought.comparison.reading.tables import (
    RawTask,
    find_column,
    find_header,
    listed,
    raw_tasks_of,
)
from forethought.comparison.reading.values import (
    NO_VALUE,
    as_cell,
    check_decimal_marks,
    with_decimal_point,
)
from forethought.comparison.task import Task
from forethought.errors import ConfigurationError
from forethought.tabular import OTHER_FORMATS, ZIP_SIGNATURE, BadTable
from forethought.tabular.delimited import decode_lines
from forethought.text.values import NotPlain

TaskSource = str | os.PathLike[str] | Iterable[Any]

_SURELY_JSON = re.compile(r"\s*[\[{]\s*[\[{\"']")


def read_tasks(
    source: TaskSource,
    *,
    question_column: str | int | None = None,
    answer_column: str | int | None = None,
    sheet: str | None = None,
    delimiter: str | None = None,
    encoding: str | None = None,
    decimal: str | None = None,
) -> list[Task]:
    """Read tasks from a file or a list. The options are for a file that is ambiguous.

    Args:
        source: The path of a JSON Lines, JSON, CSV, TSV or xlsx file; or a list of `Task`s,
            questions, (question, answer) pairs or dictionaries; or a data frame.
        question_column: A header, or a position from 1.
        answer_column: The same, for the expected answers.
        sheet: A workbook's sheet, or the key of a JSON object's list.
        delimiter: One character, `"tab"` or `"none"`.
        encoding: A codec, such as `"gb18030"`. By default it is detected.
        decimal: The decimal mark in expected answers: `"."` or `","`.

    Returns:
        The tasks, in order. One with no id gets its number.

    Raises:
        ConfigurationError: With the place of the fault, and the option that would settle it.
    """
    layout = Layout(question_column, answer_column, sheet, delimiter, encoding, decimal)
    if decimal not in (None, ".", ","):
        raise ConfigurationError(f"--decimal takes . or , and not {decimal!r}.")
    name = "the tasks"
    try:
        if isinstance(source, str | os.PathLike):
            name = os.fspath(source)
            return _tasks(_raw_tasks_of_file(_read(name), layout), layout)
        if isinstance(source, Mapping | bytes) or not isinstance(source, Iterable):
            raise BadTasks(f"give a file's path or a list, not a {type(source).__name__}.")
        items: Any = source
        if hasattr(items, "columns") and hasattr(items, "to_dict"):  # a data frame lists headers
            items = items.to_dict("records")
        return _tasks(raw_tasks_of_items(list(items), layout), layout)
    except (BadTable, NotPlain) as error:
        raise ConfigurationError(f"Cannot use {name}: {error}") from error


def _read(name: str) -> bytes:
    try:
        with Path(os.path.expanduser(name)).open("rb") as file:  # noqa: PTH111
            data = file.read(MAX_BYTES + 1)
    except (OSError, ValueError) as error:
        raise BadTasks(f"{getattr(error, 'strerror', None) or error}.") from error
    if len(data) > MAX_BYTES:
        raise BadTasks(f"it is larger than the limit of {MAX_BYTES // 1_000_000} MB. Split it.")
    return data


def _raw_tasks_of_file(data: bytes, layout: Layout) -> list[RawTask]:
    if data.startswith(ZIP_SIGNATURE):
        from forethought.comparison.reading.workbook import workbook_rows  # openpyxl loads slowly

        return list(raw_tasks_of(workbook_rows(data, layout), layout))
    for signature, what in OTHER_FORMATS.items():
        if data.startswith(signature):
            raise BadTasks(f"it is {what}. Save it as xlsx, CSV or JSON Lines.")
    text = _text(data, layout.encoding)
    if not looks_like_json(text):
        return list(raw_tasks_of(delimited_rows(text, layout), layout))
    try:
        return raw_tasks_of_json(text, layout)
    except BadTasks:
        if _SURELY_JSON.match(text):
            raise
        rows = delimited_rows(text, layout)  # a title such as "[Draft] Tasks"
        if not find_header(rows, layout)[0]:
            raise
        return list(raw_tasks_of(rows, layout))


def _text(data: bytes, encoding: str | None) -> str:
    try:
        return decode_lines(data, encoding)
    except (LookupError, ValueError) as error:
        raise BadTasks(f"{error}. If it is text, name its encoding with --encoding.") from error


def _tasks(raw_tasks: Sequence[RawTask], layout: Layout) -> list[Task]:
    @cache
    def columns(names: tuple[str, ...]) -> list[int | None]:
        return [find_column(names, kind, layout) for kind in ("question", "answer", "id")]

    found = {r.place: task for r in raw_tasks if (task := _task(r, *columns(r.names)))}
    if not found:
        raise BadTasks("it holds no tasks.")
    check_task_count(len(found))
    if layout.answer_column is not None and all(columns(r.names)[1] is None for r in raw_tasks):
        raise BadTasks(
            f"there is no column {layout.answer_column!r}. --answer-column takes a position or "
            f"one of {listed(raw_tasks[0].names)}."
        )
    if layout.decimal is None:
        check_decimal_marks({p: t.accepted[0] for p, t in found.items() if t.accepted})
    tasks = []
    for number, task in enumerate(found.values(), 1):
        accepted = tuple(with_decimal_point(each, layout.decimal) for each in task.accepted)
        expected = accepted[0] if len(accepted) == 1 else accepted or None
        tasks.append(Task(task.question, expected, task.id or str(number), task.extra))
    return tasks


def _task(raw: RawTask, asks: int | None, answers: int | None, names: int | None) -> Task | None:
    """Make a task, or None if it has neither a question nor an answer, like a row of notes."""
    question, answer, name = (
        None if at is None else raw.values[at] for at in (asks, answers, names)
    )
    if asks is None and any(map(as_cell, raw.values)):
        raise BadTasks(
            f"{raw.place} has no question among {listed(raw.names)}. "
            "Name it with --question-column."
        )
    given = answer if isinstance(answer, list | tuple) else [answer]
    for kind, values in (("question", [question]), ("answer", given)):
        if any(isinstance(value, Mapping | list | tuple) for value in values):
            raise BadTasks(
                f"the {kind} in {raw.place} is a structure, not text. "
                f"Choose another column with --{kind}-column."
            )
        if NO_VALUE in values:
            raise BadTasks(
                f"the {kind} in {raw.place} is a formula with an error or no saved value. "
                "Open the workbook, mend it if need be, and save it."
            )
    accepted = tuple(filter(None, map(as_cell, given)))
    if not as_cell(question):
        if accepted:
            raise BadTasks(
                f"{raw.place} has an answer but no question. Fill it in, delete the row, or "
                "choose another column with --question-column."
            )
        return None
    others = enumerate(zip(raw.names, raw.values, strict=True))
    extra = {key: value for at, (key, value) in others if at not in (asks, answers, names)}
    return Task(as_cell(question), accepted, as_cell(name), {**extra, **raw.extra})

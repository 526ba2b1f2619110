"""Read tasks from a file of any known format, told by its content, or from a list."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from forethought.comparison.reading.answer_keys import READINGS
from forethought.comparison.reading.delimited import delimited_rows
from forethought.comparison.reading.drafts import drafts_of, task_of
from forethought.comparison.reading.fields import placeholders
from forethought.comparison.reading.json_tasks import (
    looks_like_json,
    raw_tasks_of_items,
    raw_tasks_of_json,
)
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.sizes import MAX_BYTES, check_task_count
from forethought.comparison.reading.tables import (
    RawTask,
    candidates,
    find_header,
    raw_tasks_of,
)
from forethought.comparison.reading.values import (
    decimal_mark,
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
    question_template: str | None = None,
    option_columns: str | Sequence[str | int] | None = None,
    answer_as: str | None = None,
) -> list[Task]:
    """Read tasks from a file or a list. The options are for a file that is ambiguous.

    Args:
        source: The path of a JSON Lines, JSON, CSV, TSV or xlsx file; or a list of `Task`s,
            questions, (question, answer) pairs or dictionaries; or a data frame.
        question_column: A header, a position from 1, or a path such as `"question.text"`.
        answer_column: The same, for the expected answers; or `"none"`.
        sheet: A workbook's sheet, or the key of a JSON object's list.
        delimiter: One character, `"tab"` or `"none"`.
        encoding: A codec, such as `"gb18030"`. By default it is detected.
        decimal: The decimal mark in expected answers: `"."` or `","`.
        question_template: Makes the question of several columns: `"{Body} {Question}"`.
        option_columns: The columns of a multiple choice, or the one that holds all its options,
            or `"none"`. By default they are detected.
        answer_as: How an answer names its option: `"letter"`, `"text"`, `"from-0"` or `"from-1"`.

    Returns:
        The tasks, in order. One with no id gets its number.

    Raises:
        ConfigurationError: With the place of the fault, and the option that would settle it.
    """
    layout = _checked(
        Layout(
            *(question_column, answer_column, sheet, delimiter, encoding, decimal),
            *(question_template, option_columns, answer_as),
        )
    )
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


def _checked(layout: Layout) -> Layout:
    if layout.decimal not in (None, ".", ","):
        raise ConfigurationError(f"--decimal takes . or , and not {layout.decimal!r}.")
    if layout.answer_as not in (None, *READINGS):
        raise ConfigurationError(
            f"--answer-as takes one of {', '.join(READINGS)}, and not {layout.answer_as!r}."
        )
    if layout.question_template is None:
        return layout
    if layout.question_column is not None:
        raise ConfigurationError("Give --question-column or --question-template, not both.")
    if not (paths := placeholders(layout.question_template)):
        raise ConfigurationError(
            "--question-template needs a column in braces, as in '{context} {question}'."
        )
    # The header, the sheet and the list of tasks are found by one of the template's columns.
    return replace(layout, question_column=paths[[*candidates(paths, "question", Layout()), 0][0]])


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
    if not (drafts := drafts_of(raw_tasks, layout)):
        raise BadTasks("it holds no tasks.")
    check_task_count(len(drafts))
    answers = {d.raw.place: d.accepted[0] for d in drafts if d.accepted and not d.raw.origin}
    mark, doubts = (layout.decimal, {}) if layout.decimal else decimal_mark(answers)
    for number, draft in enumerate(drafts, 1):
        if not draft.raw.origin:  # else its decimal mark was settled when it was first read
            draft.accepted = tuple(with_decimal_point(each, mark) for each in draft.accepted)
        draft.doubt = draft.doubt or doubts.get(draft.raw.place, "")
        draft.name = draft.name or str(number)
    return [task_of(draft, layout) for draft in drafts]

"""JSON and JSON Lines."""

from __future__ import annotations

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any

from forethought.comparison.reading import sizes
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.tables import RawTask, candidates, find_header, raw_tasks_of
from forethought.comparison.reading.values import as_cell
from forethought.comparison.task import Task

_BETWEEN = re.compile(r"(?:[\s,\ufeff\x1e]|(?:#|//)[^\n]*)*+")
# A string, closed or not, and a remark are matched too, so that what is inside stays as it is.
_HAND_EDITS = re.compile(r'("(?:[^"\\]++|\\.)*+"?|#[^\n]*)|//[^\n]*|,(?=(?:\s|//[^\n]*+)*+[\]}])')


def looks_like_json(text: str) -> bool:
    return text[_skip(text, 0) :][:1] in ("{", "[")


def raw_tasks_of_json(text: str, layout: Layout) -> list[RawTask]:
    _check_count(_first_items_of_a_long_list(text))
    try:
        values = _first_values(text)
    except BadTasks:
        values = _first_values(_HAND_EDITS.sub(lambda found: found[1] or "", text))
    _check_count([value for _, value in values])
    if len(values) == 1:
        return raw_tasks_of_items(_items_in(values[0][1], layout), layout)
    return _raw_tasks([(f"line {line}", value) for line, value in values], layout)


def raw_tasks_of_items(items: Sequence[Any], layout: Layout) -> list[RawTask]:
    _check_count(items)
    return _raw_tasks([(f"item {number}", item) for number, item in enumerate(items, 1)], layout)


def _check_count(items: Sequence[Any]) -> None:
    """Refuse too many items, not counting a first list, which may be the header."""
    count = sum(1 for item in items if not _is_blank(item))
    sizes.check_task_count(count - bool(count and isinstance(items[0], list | tuple)))


def _is_blank(item: Any) -> bool:
    return item is None or (isinstance(item, str | dict | list) and not item)


def _first_items_of_a_long_list(text: str) -> list[Any]:
    """Read a list's items one by one, to just past the limit. A list that ends gives none."""
    start = _skip(text, 0)
    if text.startswith("[", start):
        with suppress(BadTasks):
            return [value for _, value in _first_values(text[start + 1 :])]
    return []


def _first_values(text: str) -> list[tuple[int, Any]]:
    """Read JSON values, with their line numbers, to the end or just past the limit."""
    values, count = [], 0
    for line, value in _values(text):
        values.append((line, value))
        if (count := count + (not _is_blank(value))) > sizes.MAX_TASKS + 1:
            break
    return values


def _skip(text: str, position: int) -> int:
    found = _BETWEEN.match(text, position)
    return found.end() if found else position


def _values(text: str) -> Iterator[tuple[int, Any]]:
    decoder, position, line, counted = json.JSONDecoder(strict=False), 0, 1, 0
    while (position := _skip(text, position)) < len(text):
        line, counted = line + text.count("\n", counted, position), position
        try:
            value, position = decoder.raw_decode(text, position)
        except json.JSONDecodeError as error:
            raise BadTasks(
                f"the JSON that starts on line {line} breaks at line {error.lineno}, "
                f"column {error.colno}: {error.msg}."
            ) from error
        except (ValueError, RecursionError) as error:
            raise BadTasks(f"the JSON on line {line} cannot be read: {error}") from error
        yield line, value


def _items_in(value: Any, layout: Layout) -> Sequence[Any]:
    """A list, one task, a wrapper such as `{"tasks": [...]}`, or tasks by id or by column."""
    if not isinstance(value, dict):
        return value if isinstance(value, list) else [value]
    sizes.check_task_count(len(value))
    members = list(value.values())
    questions = [members[p] for p in candidates(list(value), "question", layout)]
    if any(isinstance(each, str) for each in questions):
        return [value]
    lists = {key: each for key, each in value.items() if isinstance(each, list) and each}
    holders = [key for key, each in lists.items() if _is_task(each[0], layout)]
    if len(holders) > 1 or layout.sheet:
        if layout.sheet not in lists:
            names = ", ".join(map(repr, holders or lists))
            raise BadTasks(f"the lists {names} could each hold the tasks. Choose with --sheet.")
        return lists[layout.sheet]
    if holders:
        return lists[holders[0]]
    if value and all(_is_task(each, layout) for each in value.values()):
        return [{"id": key, **each} for key, each in value.items()]
    if questions and len(lists) > 1:
        if len({len(column) for column in lists.values()}) > 1:
            raise BadTasks(f"the lists {', '.join(map(repr, lists))} differ in length.")
        _check_count(next((each for each in questions if isinstance(each, list)), []))
        return [dict(zip(lists, row, strict=True)) for row in zip(*lists.values(), strict=True)]
    return next(iter(lists.values())) if len(lists) == 1 else [value]


def _is_task(item: Any, layout: Layout) -> bool:
    return isinstance(item, dict) and bool(candidates(list(item), "question", layout))


def _raw_tasks(items: Sequence[tuple[str, Any]], layout: Layout) -> list[RawTask]:
    if all(isinstance(item, list | tuple) for _, item in items):
        rows = [(n, list(map(as_cell, item))) for n, (_, item) in enumerate(items, 1)]
        if find_header(rows[:1], layout)[0] > 2:
            return list(raw_tasks_of(rows, layout))
    return [_raw_task(place, item) for place, item in items if item is not None]


def _raw_task(place: str, item: Any) -> RawTask:
    if isinstance(item, Task):
        own = {"question": item.question, "answer": item.expected, "id": item.id}
        return RawTask(place, tuple(own), list(own.values()), item.extra, item.origin)
    if isinstance(item, str):
        item = {"question": item}
    elif isinstance(item, list | tuple) and len(item) in (1, 2):
        item = dict(zip(("question", "answer"), item, strict=False))
    if not isinstance(item, Mapping):
        example = '{"question": ..., "answer": ...}'
        raise BadTasks(f"{place} is {as_cell(item)[:60]}, not a task such as {example}.")
    return RawTask(place, tuple(map(str, item)), list(item.values()))

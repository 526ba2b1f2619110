"""Make tasks of rows: find each one's question, options and answer."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from string import ascii_uppercase
from typing import Any

from forethought.comparison.reading.answer_keys import answer_keys
from forethought.comparison.reading.fields import (
    Field,
    as_lines,
    field_of,
    filled_in,
    placeholders,
    text_of,
)
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.options import (
    Options,
    chosen_columns,
    instruction,
    option_columns,
    options_of,
)
from forethought.comparison.reading.tables import RawTask, find_column, listed
from forethought.comparison.reading.values import as_cell
from forethought.comparison.task import Origin, Task

# As the last word, as in `lSolutions`: a `resolution` or a `target_audience` is no answer.
_LIKE_AN_ANSWER = re.compile(
    r"(?:(?<![A-Za-z])(?i:answer|solution)|Answer|Solution)[sS]?[\W\d_]*$"
    r"|^(?i:ans|gold|targets|truth)$|答案|解答"
)


@dataclass
class Draft:
    """A task whose options and answers are still as the file has them."""

    raw: RawTask
    question: str
    """With a template it is empty until the options are settled."""
    accepted: tuple[str, ...]
    name: str
    taken: set[int]
    """The columns of the question, the answer and the id. The others go into `extra`."""
    options: Options | None = None
    doubt: str = ""


def drafts_of(raw_tasks: Sequence[RawTask], layout: Layout) -> list[Draft]:
    """The rows that are tasks. One with neither a question nor an answer is a note."""
    chosen = chosen_columns(raw_tasks, layout) if raw_tasks else None
    named = [("--question-template", path) for path in placeholders(layout.question_template or "")]
    if layout.answer_column not in (None, "none"):
        named.append(("--answer-column", str(layout.answer_column).strip()))
    for flag, path in named if raw_tasks else ():
        if not any(field_of(raw, path) for raw in raw_tasks):
            raise BadTasks(
                f"there is no column {path!r}. {flag} takes a position or one of "
                f"{listed(raw_tasks[0].names)}."
            )

    def read(layout: Layout) -> list[Draft]:
        column = cache(lambda names, kind: find_column(names, kind, layout))
        return [draft for raw in raw_tasks if (draft := _draft(raw, layout, column, chosen))]

    drafts = read(layout)
    if layout.answer_column is None and drafts and not any(draft.accepted for draft in drafts):
        # An empty `answer` may stand beside a `label`, which shows what it is by naming options.
        first = drafts[0]
        others = [name for p, name in enumerate(first.raw.names) if p not in first.taken]
        if first.options and (place := find_column(others, "answer", Layout())) is not None:
            again = read(replace(layout, answer_column=others[place]))
            if _settle_options(again, layout):
                return again
    _settle_options(drafts, layout)
    return drafts


def _draft(raw: RawTask, layout: Layout, column: Any, chosen: list[str] | None) -> Draft | None:
    def field(kind: str, given: str | int | None = None) -> Field | None:
        if (place := column(raw.names, kind)) is None:
            return None
        return Field(place, raw.values[place]) if given is None else field_of(raw, str(given))

    paths = option_columns(raw.names) if chosen is None else chosen
    answer, name = field("answer", layout.answer_column), field("id")
    given = answer.value if answer else None
    values = given if isinstance(given, list | tuple) else [given]
    accepted = tuple(filter(None, (_text(each, "answer", raw) for each in values)))
    asks = None if layout.question_template else field("question", layout.question_column)
    if layout.question_template:
        shown = [f for path in placeholders(layout.question_template) if (f := field_of(raw, path))]
        if answer and layout.answer_column is None and answer.column in {f.column for f in shown}:
            raise BadTasks(
                f"the template would show the model {raw.names[answer.column]!r}, which is taken "
                "for the answers. Name their column with --answer-column."
            )
        question, is_asked = "", any(as_lines(each.value) for each in shown)
    elif asks is None and any(map(as_cell, raw.values)):
        raise BadTasks(
            f"{raw.place} has no question among {listed(raw.names)}. "
            "Name it with --question-column, or give --question-template."
        )
    else:
        value = asks.value if asks else None
        if asks and isinstance(value, Mapping):  # {"stem": ..., "choices": ...}
            keys = tuple(map(str, value))
            inner = [f"{asks.column + 1}.{keys[int(p) - 1]}" for p in option_columns(keys)]
            if inner and (stem := find_column(keys, "question", Layout())) is not None:
                value, paths = list(value.values())[stem], inner if chosen is None else chosen
        question = _text(value, "question", raw)
        is_asked = bool(question)
    if not is_asked:
        if accepted:
            raise BadTasks(
                f"{raw.place} has an answer but no question. Fill it in, delete the row, or "
                "choose another column with --question-column."
            )
        return None
    taken = {each.column for each in (asks, answer, name) if each}
    if chosen is None and any(path.isdecimal() and int(path) - 1 in taken for path in paths):
        paths = []
    options = options_of(raw, paths) if paths else None
    if options and options.marked and accepted and chosen is None:
        # Unless they are called scores, ones and zeros beside an answer may be settings.
        options = options if "scores" in raw.names[options.columns[0]].lower() else None
    return Draft(raw, question, accepted, as_cell(name.value) if name else "", taken, options)


def _text(value: Any, kind: str, raw: RawTask) -> str:
    if isinstance(value, Mapping | list | tuple):
        keys = f" of {listed(list(map(str, value)))}" if isinstance(value, Mapping) else ""
        raise BadTasks(
            f"the {kind} in {raw.place} is a structure{keys}, not text. Choose another column, "
            f"or a part as column.key, with --{kind}-column."
        )
    return text_of(value, kind, raw)


def _settle_options(drafts: Sequence[Draft], layout: Layout) -> bool:
    """Make letters of the answers, and put the options below the question. True if any fit."""
    answered = {
        draft.raw.place: (draft.accepted, draft.options)
        for draft in drafts
        if draft.options and draft.accepted and not draft.options.marked
    }
    reading, keys = answer_keys(answered, layout.answer_as)
    # Columns `a` and `b` that the answers do not name are something else.
    is_choice = 2 * len(keys) > len(answered) or layout.option_columns is not None
    if not answered:  # nothing confirms them, and a mere pair is as often two inputs
        found = (draft.options for draft in drafts if draft.options)
        is_choice = is_choice or any(each.marked or len(each.texts) > 2 for each in found)
    elif not is_choice and layout.answer_as:
        place = next(place for place in answered if place not in keys)
        raise BadTasks(f"the answer in {place} does not fit --answer-as {layout.answer_as}.")
    several = reading != "text" and any(len(key) > 1 for key in keys.values())
    for draft in drafts:
        options = draft.options = draft.options if is_choice else None
        place, is_shown = draft.raw.place, False
        if layout.question_template:
            draft.question, is_shown = _from_template(draft, layout.question_template)
        if options is None:
            continue
        letters = [ascii_uppercase[index] for index in options.marked or keys.get(place, ())]
        if options.marked:
            draft.accepted = tuple(letters)
        elif letters:
            draft.accepted = (
                (*letters, *draft.accepted) if reading == "text" else ("".join(letters),)
            )
        elif draft.accepted:
            draft.doubt = f"{draft.accepted[0][:60]!r} in {place} is none of its options"
        if not is_shown:
            asked = instruction(draft.question, several=several)
            draft.question = f"{draft.question}\n\n{options.lines()}\n\n{asked}"
    return bool(keys) and is_choice


def _from_template(draft: Draft, template: str) -> tuple[str, bool]:
    """The question, and whether the template has given the options a place in it."""
    options, placed = draft.options, set()

    def value_of(path: str) -> str:
        if (field := field_of(draft.raw, path)) is None:
            return ""
        if options and field.column in options.columns:
            if len(options.columns) > 1:
                placed.add(path)
            elif (own := options_of(draft.raw, [path])) and own.texts == options.texts:
                placed.add(path)
                return options.lines()
        text_of(field.value, "question", draft.raw)
        return as_lines(field.value)

    return as_cell(filled_in(template, value_of)), bool(placed)


def task_of(draft: Draft, layout: Layout) -> Task:
    raw = draft.raw
    fields = (field_of(raw, path) for path in placeholders(layout.question_template or ""))
    shown = {*(draft.options.columns if draft.options else ()), *(f.column for f in fields if f)}
    others = [place for place in range(len(raw.names)) if place not in draft.taken]
    extra = {raw.names[place]: raw.values[place] for place in others}
    unused = tuple(
        raw.names[place] or f"column {place + 1}"
        for place in others
        if place not in shown and not _is_empty(raw.values[place])
    )
    is_sought = not draft.accepted and layout.answer_column != "none"
    likely = tuple(filter(_LIKE_AN_ANSWER.search, unused)) if is_sought else ()
    origin = raw.origin or Origin(unused, likely, draft.doubt)
    expected = draft.accepted[0] if len(draft.accepted) == 1 else draft.accepted or None
    return Task(draft.question, expected, draft.name, {**extra, **raw.extra}, origin=origin)


def _is_empty(value: Any) -> bool:
    return value is None or (isinstance(value, str | list | dict) and not value)

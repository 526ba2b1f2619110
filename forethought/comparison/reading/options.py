"""Find the options of a multiple-choice task, in any of their usual layouts."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import lru_cache
from string import ascii_uppercase as LETTERS
from typing import Any, NamedTuple

from forethought.comparison.reading.fields import as_structure, field_of, text_of
from forethought.comparison.reading.layout import BadTasks, Layout
from forethought.comparison.reading.tables import RawTask, fold, listed
from forethought.text.language import is_chinese

_HOLDER = re.compile(
    r"(answer|multiple)?(options|choices)|endings|(target|option|choice)scores|选项|選項"
)
_ONE_OPTION = re.compile(r"(option|choice|opt?|answer|ending|选项|選項|)([a-z]|[0-9]{1,2})")
_LABEL = r"(?:^|(?<=[\s,;|，；]))[(（]?{} ?[).:：、．）]\s*"


class Options(NamedTuple):
    texts: list[str]
    labels: list[str]
    """What the file calls each. A model is always shown letters."""
    columns: tuple[int, ...]
    marked: tuple[int, ...] = ()
    """The right ones, where the layout itself says so."""

    def lines(self) -> str:
        return "\n".join(
            f"{a}. {text}" for a, text in zip(LETTERS, self.texts, strict=False) if text
        )


def instruction(question: str, *, several: bool) -> str:
    if is_chinese(question):
        return "请选出全部正确选项，把字母连写，如 AC。" if several else "请回答正确选项的字母。"
    if several:
        return "One or more options are right. Answer with their letters together, such as AC."
    return "Answer with the letter of the right option."


@lru_cache(maxsize=1024)
def option_columns(names: tuple[str, ...]) -> list[str]:
    """The positions from 1 of a run of columns such as `A`, `B`; or of one such as `choices`."""
    runs: dict[tuple[str, bool], dict[int, str]] = {}
    for place, name in enumerate(names, 1):
        if found := _ONE_OPTION.fullmatch(fold(name[:100])):
            stem, mark = found.groups()
            if mark.isalpha() or stem not in ("", "answer"):  # answer1, answer2 are all right
                number = int(mark) if mark.isdecimal() else LETTERS.index(mark.upper()) + 1
                runs.setdefault((stem, mark.isalpha()), {})[number] = str(place)
    for run in runs.values():
        first = 0 if 0 in run else 1
        end = next(number for number in range(first, 101) if number not in run)
        if end - first > 1:
            return [run[number] for number in range(first, end)]
    return [str(p) for p, name in enumerate(names, 1) if _HOLDER.fullmatch(fold(name[:100]))][:1]


def options_of(raw: RawTask, paths: Sequence[str]) -> Options | None:
    """The options in these columns: one in each, or all in one. None if they hold none."""
    fields = [field_of(raw, path) for path in paths]
    columns = tuple(field.column for field in fields if field)
    values = [field.value if field else None for field in fields]
    value = as_structure(values[0]) if len(values) == 1 else values
    labels, items, marked = _parts(value)
    if any(isinstance(item, dict | list) for item in items):
        return None
    texts = [text_of(item, "option", raw) for item in items]
    while texts and not texts[-1]:
        texts.pop()
    if len(texts) < 2:
        return None
    if len(texts) > len(LETTERS):
        raise BadTasks(
            f"{raw.place} has {len(texts)} options, more than there are letters. "
            "Give --option-columns none, and show them with --question-template."
        )
    own = [re.match(_LABEL.format(a), t, re.I) for a, t in zip(LETTERS, texts, strict=False)]
    if all(own):
        texts = [found.string[found.end() :] for found in own if found]
    labels = [str(label).upper() for label in labels or LETTERS][: len(texts)]
    return Options(texts, labels, columns, marked)


def _parts(value: Any) -> tuple[Sequence[Any], Sequence[Any], tuple[int, ...]]:
    """The labels if there are any, the texts, and the ones that are marked as right."""
    if isinstance(value, str):
        return (), _split_at_labels(value), ()
    if isinstance(value, list):
        if not all(isinstance(item, dict) and "text" in item for item in value):
            return (), value, ()
        labels = [item["label"] for item in value if "label" in item]
        return labels if len(labels) == len(value) else (), [item["text"] for item in value], ()
    if not isinstance(value, dict):
        return (), (), ()
    if isinstance(texts := value.get("text"), list):
        labels = value.get("label", [])
        return labels if isinstance(labels, list) and len(labels) == len(texts) else (), texts, ()
    if all(type(score) in (int, float) and score in (0, 1) for score in value.values()):
        texts = sorted(value)  # such files often have the right one first
        if len(set(value.values())) == 2:
            return (), texts, tuple(place for place, text in enumerate(texts) if value[text])
    if all(re.fullmatch(r"[A-Za-z]|[0-9]{1,2}", key) for key in value):
        labels = sorted(value, key=lambda key: (len(key), key.upper()))
        return labels, [value[key] for key in labels], ()
    return (), (), ()


def _split_at_labels(text: str) -> list[str]:
    """`A) Oslo B) Riga`, on one line or several."""
    parts = []
    for letter in LETTERS:
        before, *after = re.split(_LABEL.format(letter), text, maxsplit=1, flags=re.I)
        parts.append(before.rstrip(",;|，； \n"))
        if not after:
            break
        text = after[0]
    else:
        parts.append(text)
    return [] if parts[0] else parts[1:]


def chosen_columns(raw_tasks: Sequence[RawTask], layout: Layout) -> list[str] | None:
    """What `option_columns` names, or None if it is not given."""
    if (given := layout.option_columns) is None:
        return None
    paths = [str(each).strip() for each in (given.split(",") if isinstance(given, str) else given)]
    if paths in ([], ["none"]):
        return []
    for path in paths:
        if not any(field_of(raw, path) for raw in raw_tasks):
            raise BadTasks(
                f"there is no column {path!r}. --option-columns takes positions or some of "
                f"{listed(raw_tasks[0].names)}."
            )
    if not any(options_of(raw, paths) for raw in raw_tasks):
        raise BadTasks(
            f"no row has options in {listed(paths)}. --question-template shows a column as it is."
        )
    return paths

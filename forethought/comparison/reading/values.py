"""A value of any format as the text that a clean file would have."""

from __future__ import annotations

import math
import re
import unicodedata
from collections.abc import Mapping
from datetime import datetime, time
from decimal import Decimal
from typing import Any

from forethought.comparison.reading.layout import BadTasks
from forethought.text.values import as_text, plain

NO_VALUE = "#VALUE!"
"""Stands for a spreadsheet's error, or a formula that was never computed."""

# Not in brackets: (3,4] is an interval, and (1,2) a point.
_AMOUNT = re.compile(r"([^\d(\[{]{0,4}?)(\d[\d.,]*\d)(\s*[^\d.,]{0,12})")
_DECIMAL_COMMA = re.compile(r"(\d+|\d{1,3}(\.\d{3})+),(\d\d?|\d{4,})|\d{1,3}(\.\d{3})+,\d+|0,\d+")
_CONTINENTAL = re.compile(r"(\d+|\d{1,3}(\.\d{3})+)(,\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3}){2,}")
_DECIMAL_POINT = re.compile(r"\d+\.(\d\d?|\d{4,})|0\.\d+|\d{1,3}(,\d{3})+(\.\d+|,\d{3})")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")
_STRAY_SHARE = 0.01


def as_cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):  # spreadsheets show 15 digits, and so hide binary noise
        return format(Decimal(f"{value:.15g}"), "f")
    if isinstance(value, datetime):
        value = value.date() if value.time() == time() else value.isoformat(" ")
    text = re.sub(r"\r\n?", "\n", as_text(plain(value))).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b")


def decimal_mark(answers: Mapping[str, str]) -> tuple[str | None, dict[str, str]]:
    """`.` if most answers that show a mark have a point; and by place, the doubtful answers.

    `1,200` is in doubt beside `12,5`. That raises `BadTasks`, unless the latter is a stray.
    """
    amounts = {
        place: found[2] for place, text in answers.items() if (found := _AMOUNT.fullmatch(text))
    }

    def places(*forms: re.Pattern[str]) -> list[str]:
        return [p for p, digits in amounts.items() if any(f.fullmatch(digits) for f in forms)]

    commas, unsure = places(_DECIMAL_COMMA, _DOTTED_THOUSANDS), places(_EITHER_WAY)
    mark = "." if len(places(_DECIMAL_POINT)) > len(commas) else None
    if not (commas and unsure):
        return mark, {}
    doubts = {
        place: f"{commas[0]} has {answers[commas[0]]}, so {answers[place]} in {place} can be read "
        "two ways"
        for place in unsure
    }
    continental = len(commas) + sum("." in amounts[place] for place in unsure)
    if mark is None and continental >= _STRAY_SHARE * len(answers):
        raise BadTasks(
            f"{doubts[unsure[0]]}. Name the decimal mark with --decimal ',' or --decimal '.'."
        )
    taken = "the point is taken as the decimal mark (--decimal)"
    return mark, {place: f"{doubt}; {taken}" for place, doubt in doubts.items()}


def with_decimal_point(answer: str, mark: str | None) -> str:
    found = _AMOUNT.fullmatch(answer)
    form = {None: _DECIMAL_COMMA, ",": _CONTINENTAL}.get(mark)
    if found and form and form.fullmatch(found[2]):
        return found[1] + found[2].replace(".", "").replace(",", ".") + found[3]
    return answer

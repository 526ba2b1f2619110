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

_AMOUNT = re.compile(r"(\D{0,4}?)(\d[\d.,]*\d)(\s*[^\d.,]{0,12})")
_DECIMAL_COMMA = re.compile(r"(\d+|\d{1,3}(\.\d{3})+),(\d\d?|\d{4,})|\d{1,3}(\.\d{3})+,\d+|0,\d+")
_CONTINENTAL = re.compile(r"(\d+|\d{1,3}(\.\d{3})+)(,\d+)?")
_DOTTED_THOUSANDS = re.compile(r"[1-9]\d{0,2}(\.\d{3}){2,}")
_EITHER_WAY = re.compile(r"[1-9]\d{0,2}[.,]\d{3}")


def as_cell(value: Any) -> str:
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    if isinstance(value, float):  # spreadsheets show 15 digits, and so hide binary noise
        return format(Decimal(f"{value:.15g}"), "f")
    if isinstance(value, datetime):
        value = value.date() if value.time() == time() else value.isoformat(" ")
    text = re.sub(r"\r\n?", "\n", as_text(plain(value))).replace("\xa0", " ")
    return unicodedata.normalize("NFC", text).strip().strip("\ufeff\u200b")


def check_decimal_marks(answers: Mapping[str, str]) -> None:
    """`1,200` is 1200, unless another answer, by place, shows that commas are decimal marks."""
    amounts = {
        place: found[2] for place, text in answers.items() if (found := _AMOUNT.fullmatch(text))
    }
    signs = (_DECIMAL_COMMA, _DOTTED_THOUSANDS)
    sure = next((p for p, digits in amounts.items() for s in signs if s.fullmatch(digits)), None)
    unsure = next((p for p, digits in amounts.items() if _EITHER_WAY.fullmatch(digits)), None)
    if sure and unsure:
        raise BadTasks(
            f"{sure} has {answers[sure]}, so {answers[unsure]} in {unsure} can "
            "be read two ways. Name the decimal mark with --decimal ',' or --decimal '.'."
        )


def with_decimal_point(answer: str, mark: str | None) -> str:
    found = _AMOUNT.fullmatch(answer)
    form = {None: _DECIMAL_COMMA, ",": _CONTINENTAL}.get(mark)
    if found and form and form.fullmatch(found[2]):
        return found[1] + found[2].replace(".", "").replace(",", ".") + found[3]
    return answer

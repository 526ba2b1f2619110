"""Read a number as people write it, with either decimal mark."""

from __future__ import annotations

import math
import re
from typing import NamedTuple

_EXACT_DIGITS = 15  # what a float and a spreadsheet hold
_LONGEST = 60
_ASCII = str.maketrans(
    "０１２３４５６７８９．，－＋％￥−–’\xa0\u202f\u2009", "0123456789.,-+%¥--'   "
)
_CURRENCY = r"[A-Z]{0,2}\$|[€£¥₹₩₽₺₪₫฿元]|(?:USD|EUR|GBP|CHF|CNY|RMB|JPY|CAD|AUD|INR)(?![0-9])"
_AMOUNT = re.compile(
    rf"(?P<sign>[-+]?)(?P<before>{_CURRENCY})? ?(?P<inner>[-+(]?)"
    r"(?P<digits>[0-9.,](?:[0-9.,' ]*[0-9])?)(?P<power>[eE][-+]?[0-9]{1,3})?"
    rf"(?P<outer>[-)]?) ?(?P<after>%|{_CURRENCY})?"
)
_SIGNS = {"": "", "+": "", "-": "-", "()": "-"}


def _form(mark: str, other: str) -> re.Pattern[str]:
    """Thousands are set apart by the other mark, a space or an apostrophe, or as in India."""
    grouped = rf"[1-9][0-9]{{0,2}}([{other} '])[0-9]{{3}}(?:\2[0-9]{{3}})*"
    indian = r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}" if other == "," else ""
    return re.compile(rf"(0|[1-9][0-9]*|{grouped}{indian}|(?=\.))(?:[{mark}]([0-9]+))?")


_FORMS = {".": _form(".", ","), ",": _form(",", ".")}


class Number(NamedTuple):
    values: dict[str, int | float]
    """What it is worth, by each decimal mark that it can be read with."""
    unit: str = ""
    """A currency, or `%`."""


def read_number(text: str) -> Number | None:
    """None for what is no number, as are `007` and more than 15 digits before the mark."""
    if len(text) > _LONGEST:
        return None
    text = text if text.isascii() else text.translate(_ASCII)
    brackets = "()" if text.startswith("(") and text.endswith(")") else ""
    if not (found := _AMOUNT.fullmatch(text[1:-1] if brackets else text)):
        return None
    sign = _SIGNS.get(brackets + found["sign"] + found["inner"] + found["outer"])
    power, unit = found["power"] or "", found["before"] or found["after"] or ""
    is_code = power[1:].isdecimal() and found["digits"].isdecimal()  # 12E3
    if sign is None or is_code or (found["before"] and found["after"]):
        return None
    values: dict[str, int | float] = {}
    exponent = int(power[1:] or 0) - 2 * (unit == "%")
    for mark, form in _FORMS.items():
        if not (parts := form.fullmatch(found["digits"])):
            continue
        whole = parts[1].replace(parts[2] or ",", "")
        if len(whole) > _EXACT_DIGITS:
            continue
        if not (parts[3] or exponent):
            values[mark] = int(sign + whole)
        elif math.isfinite(value := float(f"{sign}{whole}.{parts[3] or 0}e{exponent}")):
            values[mark] = value
    return Number(values, unit) if values else None

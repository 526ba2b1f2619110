"""Read a column of dates, if it can be read in only one way."""

from __future__ import annotations

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime

_DAYS = (
    *(mark.join(order) for mark in "-/." for order in (("%Y", "%m", "%d"), ("%d", "%m", "%Y"))),
    *("%m/%d/%Y", "%m-%d-%Y", "%Y年%m月%d日", "%d-%b-%Y"),
    *("%d %b %Y", "%d %B %Y", "%b %d, %Y", "%B %d, %Y"),
)
_CLOCK = re.compile(r" [0-9]{1,2}:[0-9]{2}(:[0-9]{2})?( [AP]M)?$")


def iso_dates(texts: Sequence[str]) -> dict[str, str] | None:
    """Each text in ISO's form. None if one is no date, or if day and month could be swapped."""
    readings = []
    for day in _DAYS:
        with suppress(ValueError):
            readings.append({text: _iso(text, day) for text in texts})
    return readings[0] if readings and all(each == readings[0] for each in readings) else None


def _iso(text: str, day: str) -> str:
    if not (clock := _CLOCK.search(text)):
        return datetime.strptime(text, day).date().isoformat()
    seconds = ":%S" if clock[1] else ""
    form = f"{day} %I:%M{seconds} %p" if clock[2] else f"{day} %H:%M{seconds}"
    return datetime.strptime(text, form).isoformat()

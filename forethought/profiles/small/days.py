"""The dates that a request names in words. A small model cannot count days."""

import re
from collections.abc import Iterator
from datetime import date

from forethought.text.dates import ISO, When, bounds, dates_in, periods_in, shifted

_MOST = 6
_GAP = len(" of ")
_SIDES: tuple[When, ...] = (None, "future", "past")
MONTHS = "January February March April May June July August September October November December"
_MONTH = re.compile(
    r"(?:(?<=\bin )|(?<=before )|(?<=since )|(?<=during ))"
    rf"(?:{MONTHS.replace(' ', '|')})\b(?! [0-9])"
    "|(?<![0-9年一十])(?<!年 )(?:1?[0-9]|十?[一二三四五六七八九十]) ?月"
    "(?! ?[0-9一二三四五六七八九十])"
)


def days_named(request: str, today: date) -> str:
    """Such as `Dates: "Friday" is 2026-03-13 (if past, 2026-03-06).` Empty if it names none."""
    named = [*dict.fromkeys(_meanings(request, today))][:_MOST]
    return f"Dates: {'; '.join(named)}." if named else ""


def _meanings(request: str, today: date) -> Iterator[str]:
    """Without those that other words qualify: "Friday next week", "the last week of June"."""
    readings = [dates_in(request, today, when, weeks=False) for when in _SIDES]
    taken = {day.start for day in readings[0]}  # 下周一 begins with 下周
    periods = [period for period in periods_in(request) if period.start not in taken]
    edges = {edge for period in periods for edge in (period.start, period.end)}
    for sure, ahead, back in zip(*readings, strict=True):
        words, day = request[sure.start : sure.end], sure.value or ahead.value or back.value
        near = (*range(sure.start - _GAP, sure.start + 1), *range(sure.end, sure.end + _GAP + 1))
        if day and not ISO.fullmatch(words) and edges.isdisjoint(near):
            is_open = not sure.value and back.value not in (None, day)
            yield f'"{words}" is {day}' + f" (if past, {back.value})" * is_open
    for start, end, (count, unit) in periods:
        within = shifted(today, count, unit)
        if within and unit != "days" and not request.startswith(" of ", end):
            first, last = bounds(within, unit)
            yield f'"{request[start:end]}" is {first} to {last}'
    for month in _MONTH.finditer(request):
        middle = dates_in(f"{month[0]}15日" if "月" in month[0] else f"{month[0]} 15", today)
        around = range(month.start() - _GAP, month.end() + _GAP + 1)
        if middle and middle[0].value and edges.isdisjoint(around):
            first, last = bounds(date.fromisoformat(middle[0].value), "months")
            yield f'"{month[0]}" is {first} to {last}'

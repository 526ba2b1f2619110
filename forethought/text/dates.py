"""Find the days that a request names, and count from one day to another."""

import calendar
import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, timedelta
from typing import Literal

from forethought.text.quantities import (
    CHINESE_NUMBER,
    END,
    NUMBER,
    START,
    Mention,
    number_of,
    without_overlaps,
)

Unit = Literal["days", "weeks", "months", "years"]
When = Literal["past", "future"] | None

_MONTHS = ["jan(?:uary)?", "feb(?:ruary)?", "mar(?:ch)?", "apr(?:il)?", "may", "june?", "july?"]
_MONTHS += ["aug(?:ust)?", "sep(?:t|tember)?", "oct(?:ober)?", "nov(?:ember)?", "dec(?:ember)?"]
_WEEKDAYS = ("monday", "tuesday", "wednesday", "thursday", "friday", "saturday", "sunday")
_NAMED_DAYS = {
    -2: "the day before yesterday|前天",
    -1: "yesterday|昨天|昨日",
    0: "today|今天|今日",
    1: "tomorrow|明天|明日",
    2: "the day after tomorrow|后天",
    3: "大后天",
}
_UNITS: dict[Unit, str] = {
    "days": "days?|天",
    "weeks": "weeks?|周|个?星期|个?礼拜",
    "months": "months?|个?月",
    "years": "years?|年",
}
_SHIFTS = {"last": -1, "previous": -1, "this": 0, "next": 1}
_SHIFTS |= {"上": -1, "去": -1, "本": 0, "这": 0, "今": 0, "下": 1, "明": 1}
_HALF_A_YEAR = 183


def _pattern(form: str) -> re.Pattern[str]:
    """No English word or number goes on at either end."""
    edge = f"(?:{START}|{END})"
    return re.compile(f"{edge}(?:{form}){edge}", re.IGNORECASE | re.ASCII)


_MONTH, _DAY = rf"(?P<month>{'|'.join(_MONTHS)})\.?", r"(?P<day>[0-9]{1,2})(?:st|nd|rd|th)?"
_YEAR, _UNIT = "(?P<year>[0-9]{4})", f"(?P<unit>{'|'.join(_UNITS.values())})"
_COUNT = f"[0-9]{{1,2}}|{CHINESE_NUMBER}"
ISO = re.compile(r"(?<![0-9])[0-9]{4}-[0-9]{2}-[0-9]{2}(?![0-9])")
_CALENDAR = [
    re.compile(rf"(?<![0-9]){_YEAR}[-/](?P<month>[0-9]{{1,2}})[-/](?P<day>[0-9]{{1,2}})(?![0-9])"),
    _pattern(rf"{_MONTH} {_DAY}(?![:.][0-9])(?:,? {_YEAR})?"),
    _pattern(rf"(?:the )?{_DAY} (?:of )?(?P<month>{'|'.join(_MONTHS)})(?:,? {_YEAR})?"),
    _pattern(rf"(?:{_YEAR} ?年 ?)?(?P<month>{_COUNT}) ?月 ?(?P<day>{_COUNT}) ?[日号]"),
]
_SLASHED = _pattern(r"[0-9]{1,2}[/.][0-9]{1,2}[/.][0-9]{4}")
_NAMED = {days: _pattern(names) for days, names in _NAMED_DAYS.items()}
_COUNTED = [
    _pattern(rf"in (?P<count>{NUMBER}|a) {_UNIT}"),
    _pattern(rf"(?P<count>{NUMBER}|a) ?{_UNIT} ?(?:(?P<back>ago|[以之]?前)|from now|[以之]?后)"),
]
_WEEKDAY = _pattern(rf"(?:(?P<which>this|next|last) )?(?P<day>{'|'.join(_WEEKDAYS)})")
_CHINESE_WEEKDAY = _pattern(
    "(?:(?P<which>[上本这下])个?)?(?:周|星期|礼拜)(?P<day>[一二三四五六日天])"
)
_PERIOD = _pattern(f"(?P<which>{'|'.join(_SHIFTS)}) ?{_UNIT}")
_LENGTH = _pattern(rf"(?P<count>{NUMBER}|a)[- ]?{_UNIT}")


def dates_in(text: str, today: date, when: When = None, weeks: bool | None = None) -> list[Mention]:
    """Each day that `text` names, in ISO form.

    Args:
        text: A request, or a part of one.
        today: The day to count from.
        when: On which side of today "Friday" and "3 May" lie.
        weeks: Whether "next Friday" is that of next week, and not just the first to come.
    """
    found = _dates(text, today, when, weeks)
    return without_overlaps(Mention(*at.span(), day and day.isoformat()) for at, day in found)


def _dates(
    text: str, today: date, when: When, weeks: bool | None
) -> Iterator[tuple[re.Match[str], date | None]]:
    for found in (each for form in _CALENDAR for each in form.finditer(text)):
        yield found, _in_calendar(found, today, when)
    for found in _SLASHED.finditer(text):
        yield found, None
    for days, form in _NAMED.items():
        yield from ((found, today + timedelta(days)) for found in form.finditer(text))
    for found in (each for form in _COUNTED for each in form.finditer(text)):
        count, sign = _count(found), -1 if found.groupdict().get("back") else 1
        yield found, shifted(today, sign * count, _unit(found)) if count else None
    for found in _WEEKDAY.finditer(text):
        number, which = _WEEKDAYS.index(found["day"].lower()), (found["which"] or "").lower()
        yield found, _weekday(today, number, _SHIFTS.get(which), when, weeks)
    for found in _CHINESE_WEEKDAY.finditer(text):
        number = min("一二三四五六日天".index(found["day"]), 6)
        yield found, _weekday(today, number, _SHIFTS.get(found["which"]), when, True)


def _in_calendar(found: re.Match[str], today: date, when: When) -> date | None:
    named = (n for n, form in enumerate(_MONTHS, 1) if re.fullmatch(form, found["month"].lower()))
    month = next(named, None) or number_of(found["month"].lstrip("0") or "0")
    day = number_of(found["day"].lstrip("0") or "0")
    for year in [int(found["year"])] if found["year"] else range(today.year - 1, today.year + 2):
        with suppress(ValueError):
            meant = date(year, int(month or 0), int(day or 0))
            ahead = (meant - today).days
            near = {"future": 0 <= ahead < _HALF_A_YEAR, "past": 0 <= -ahead < _HALF_A_YEAR}
            if found["year"] or near.get(when or "", abs(ahead) < _HALF_A_YEAR // 2):
                return meant
    return None


def _weekday(
    today: date, number: int, shift: int | None, when: When, weeks: bool | None
) -> date | None:
    gap = number - today.weekday()
    ahead, back = gap % 7 or 7, -(-gap % 7 or 7)
    if shift is None:
        days = {"future": ahead, "past": back}.get(when or "") if gap else None
    elif shift == 0:
        days = gap if gap >= 0 or weeks or when == "past" else None
    else:
        nearest, by_week = ahead if shift > 0 else back, gap + 7 * shift
        days = by_week if weeks or nearest == by_week else None if weeks is None else nearest
    return None if days is None else today + timedelta(days)


def periods_in(text: str) -> list[Mention]:
    """Such as "last month", as `(-1, "months")`."""
    return [
        Mention(*found.span(), (_SHIFTS[found["which"].lower()], _unit(found)))
        for found in _PERIOD.finditer(text)
    ]


def lengths_in(text: str) -> list[Mention]:
    """The number in each "3 weeks", as `(3, "weeks")`."""
    return [
        Mention(*found.span("count"), (count, _unit(found)))
        for found in _LENGTH.finditer(text)
        if (count := _count(found))
    ]


def _count(found: re.Match[str]) -> int | None:
    count = 1 if found["count"].lower() == "a" else number_of(found["count"])
    return count if isinstance(count, int) else None


def _unit(found: re.Match[str]) -> Unit:
    return next(unit for unit, form in _UNITS.items() if re.fullmatch(form, found["unit"].lower()))


def shifted(day: date, count: int, unit: Unit) -> date | None:
    """None if that is past the calendar's ends."""
    with suppress(ValueError, OverflowError):
        if unit in ("days", "weeks"):
            return day + timedelta(count * (7 if unit == "weeks" else 1))
        months = day.year * 12 + day.month - 1 + count * (12 if unit == "years" else 1)
        year, month = months // 12, months % 12 + 1
        return date(year, month, min(day.day, calendar.monthrange(year, month)[1]))
    return None


def bounds(day: date, unit: Unit) -> tuple[date, date]:
    """The first and the last day of the week, month or year that `day` is in."""
    if unit == "weeks":
        return day - timedelta(day.weekday()), day + timedelta(6 - day.weekday())
    if unit == "months":
        return day.replace(day=1), day.replace(day=calendar.monthrange(day.year, day.month)[1])
    return (date(day.year, 1, 1), date(day.year, 12, 31)) if unit == "years" else (day, day)

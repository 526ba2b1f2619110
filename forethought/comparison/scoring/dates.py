"""One spelling for dates and times: neither a spreadsheet nor a model keeps what was typed."""

from __future__ import annotations

import re
from datetime import date

from forethought.comparison.scoring.wording import pattern

_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})[a-z]{{0,6}}\.?"
_DAY, _YEAR = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4})"
_FORMS = [
    pattern(rf"(?<![a-z\d]){form}(?!\d)")
    for form in (
        rf"{_YEAR} ?[-/.年] ?(?P<month>\d\d?) ?[-/.月] ?{_DAY}(?: ?[日号])?",
        rf"{_DAY}(?: of)?[ -]{_NAME},?[ -]{_YEAR}",
        rf"{_NAME} {_DAY},? {_YEAR}",
        # Only where one order is possible: 03/04/2024 stays as it is written.
        rf"(?P<day>1[3-9]|[23]\d)[-/.](?P<month>\d\d?)[-/.]{_YEAR}",
        rf"(?P<month>\d\d?)[-/.](?P<day>1[3-9]|[23]\d)[-/.]{_YEAR}",
    )
]
_TIME = pattern(r"(?<![\d:])(\d\d?):(\d\d)(?::00|(:\d\d))?(?!\d|:\d)(?: ?([ap])\.?m\b)?")


def is_date(text: str) -> bool:
    return any(form.fullmatch(text) for form in _FORMS)


def with_iso_dates(text: str) -> str:
    for form in _FORMS:
        text = form.sub(_iso, text)
    return text


def with_plain_times(text: str) -> str:
    """On the 24-hour clock, with no leading zero and no zero seconds."""

    def plain(found: re.Match[str]) -> str:
        hour, half = int(found[1]), (found[4] or "").lower()
        hour = hour % 12 + 12 * (half == "p") if half else hour
        return f"{hour}:{found[2]}{found[3] or ''}"

    return _TIME.sub(plain, text)


def _iso(found: re.Match[str]) -> str:
    name = found["month"].casefold()
    try:
        month = int(name) if name.isdecimal() else _MONTHS.index(name) + 1
        return date(int(found["year"]), month, int(found["day"])).isoformat()
    except ValueError:
        return found[0]

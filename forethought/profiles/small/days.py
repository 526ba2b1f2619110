"""The dates that a request names in words. A small model cannot count days."""

from collections.abc import Iterator
from datetime import date

from forethought.text.dates import ISO, When, bounds, dates_in, periods_in, shifted

_MOST = 6
_SIDES: tuple[When, ...] = ("future", "past")


def days_named(request: str, today: date) -> str:
    """Such as `Dates: "Friday" is 2026-03-13 (if past, 2026-03-06).` Empty if it names none."""
    named = [*dict.fromkeys(_meanings(request, today))][:_MOST]
    return f"Dates: {'; '.join(named)}." if named else ""


def _meanings(request: str, today: date) -> Iterator[str]:
    readings = (dates_in(request, today, when, weeks=False) for when in (None, *_SIDES))
    for sure, ahead, back in zip(*readings, strict=True):
        words, day = request[sure.start : sure.end], sure.value or ahead.value or back.value
        if day and not ISO.fullmatch(words):
            is_open = not sure.value and back.value not in (None, day)
            yield f'"{words}" is {day}' + f" (if past, {back.value})" * is_open
    for period in periods_in(request):
        if within := shifted(today, *period.value):
            first, last = bounds(within, period.value[1])
            yield f'"{request[period.start : period.end]}" is {first} to {last}'

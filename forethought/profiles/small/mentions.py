"""What a request names: days, ids, names and figures. A small model loses or invents these."""

import re
from collections.abc import Iterator
from datetime import date

from forethought.text.dates import ISO, When, bounds, dates_in, lengths_in, periods_in, shifted
from forethought.text.quantities import durations_in

_MOST_DAYS = 6
_SIDES: tuple[When, ...] = (None, "future", "past")
_TIME_OR_SHARE = re.compile(r"(?i)[0-9.]{1,9}(?::[0-9]{2}| ?(?:[ap]\.?m\b|%|percent|[点折成]))")
_LIKE_AN_ID = re.compile(r"[0-9]|[A-Za-z][_@][A-Za-z]")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_FIGURE = re.compile(r"(?<![0-9.,])(?:[2-9]|[1-9][0-9]+)(?![0-9]|[.,][0-9])")


def days_named(request: str, today: date) -> str:
    """Such as `Dates: "Friday" is 2026-03-13 (if past, 2026-03-06).` Empty if it names none."""
    named = [*dict.fromkeys(_meanings(request, today))][:_MOST_DAYS]
    return f"Dates: {'; '.join(named)}." if named else ""


def _meanings(request: str, today: date) -> Iterator[str]:
    readings = (dates_in(request, today, when, weeks=False) for when in _SIDES)
    for sure, ahead, back in zip(*readings, strict=True):
        words, day = request[sure.start : sure.end], sure.value or ahead.value or back.value
        if day and not ISO.fullmatch(words):
            is_open = not sure.value and back.value not in (None, day)
            yield f'"{words}" is {day}' + f" (if past, {back.value})" * is_open
    for period in periods_in(request):
        if within := shifted(today, *period.value):
            first, last = bounds(within, period.value[1])
            yield f'"{request[period.start : period.end]}" is {first} to {last}'


def may_hold_an_id(text: str) -> bool:
    return bool(_LIKE_AN_ID.search(_without_times(text)))


def left_out(request: str, used: str) -> list[str]:
    """The names and whole numbers in `request` of which `used` shows no trace."""
    said, folded = _without_times(request), used.casefold()
    names = (n for n in _NAME.findall(said) if not any(w in folded for w in n.casefold().split()))
    figures = set(_FIGURE.findall(used))
    return [*dict.fromkeys([*names, *(n for n in _FIGURE.findall(said) if n not in figures)])]


def _without_times(text: str) -> str:
    """Nor has it percentages. A program writes all of these in another form."""
    kept = list(text)
    for mention in (*dates_in(text, date.today()), *lengths_in(text), *durations_in(text)):
        kept[mention.start : mention.end] = "|" * (mention.end - mention.start)
    return _TIME_OR_SHARE.sub("|", "".join(kept))

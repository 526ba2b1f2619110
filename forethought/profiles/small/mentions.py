"""What a request names: days, ids, names and figures. A small model loses or invents these."""

import re
from collections.abc import Iterable, Iterator
from datetime import date

from forethought.profiles.default import Situation
from forethought.profiles.small.numbers import ASK_NUMBER
from forethought.text import Unreadable
from forethought.text.dates import ISO, When, bounds, dates_in, lengths_in, periods_in, shifted
from forethought.text.quantities import durations_in
from forethought.text.values import as_text

_MOST = 6
_GAP = len(" of ")
_LEFT_OUT = "The request names {}, which you have left out. Look it up, or use it, before a change."
_COMMENT = re.compile(r"^ *#.*", re.MULTILINE)
_SIDES: tuple[When, ...] = (None, "future", "past")
_TIME_OR_SHARE = re.compile(r"(?i)[0-9.]{1,9}(?::[0-9]{2}| ?(?:[ap]\.?m\b|%|percent|[点折成]))")
_LIKE_AN_ID = re.compile(r"[0-9]|[A-Za-z][_@][A-Za-z]")
_NAME = re.compile(r"(?<=[a-z,] )[A-Z][a-z]+(?: [A-Z][a-z]+)*")
_MONTHS = "January February March April May June July August September October November December"
_MONTH = re.compile(
    r"(?:(?<=\bin )|(?<=before )|(?<=since )|(?<=during ))"
    rf"(?:{_MONTHS.replace(' ', '|')})\b(?! [0-9])"
    "|(?<![0-9年一十])(?<!年 )(?:1?[0-9]|十?[一二三四五六七八九十]) ?月"
    "(?! ?[0-9一二三四五六七八九十])"
)
_FIGURE = re.compile(r"(?<![0-9.,])(?:[2-9]|[1-9][0-9]+)(?![0-9]|[.,][0-9])")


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


def may_hold_an_id(text: str) -> bool:
    return bool(_LIKE_AN_ID.search(_without_times(text)))


def check(run: Situation, tools: Iterable[str], written: str, *, figures: bool = True) -> None:
    """Send back, once, a change or a sum that shows no trace of something in the request.

    Args:
        run: The turn so far.
        tools: Those that are about to be called.
        written: The program, or the call's arguments.
        figures: Whether whole numbers count too. An agent weighs those in its thoughts.
    """
    toolbox, records = run.toolbox, run.state["records"].values()
    # A tool that is known only by name is described first.
    described = set(tools).intersection(run.state["shown_tools"] or toolbox.specs)
    is_change = toolbox.read_only and described - toolbox.read_only
    is_off = run.setup.options.get("guard_values") is False
    if not (is_change or ASK_NUMBER in written) or run.state["repair"] or is_off:
        return
    codes = _COMMENT.sub("", "\n".join([written, *(each.get("code", "") for each in records)]))
    calls = [(each.get("args"), each.get("result")) for each in records]
    used = f"{codes} {as_text(calls)} {' '.join([*toolbox.specs, _MONTHS])}".casefold()
    said, numbers = _without_times(run.request), set(_FIGURE.findall(used))
    missing = [n for n in _NAME.findall(said) if not any(w in used for w in n.casefold().split())]
    missing += [number for number in _FIGURE.findall(said) if figures and number not in numbers]
    if missing:
        raise Unreadable(_LEFT_OUT.format(", ".join([*dict.fromkeys(missing)][:_MOST])))


def _without_times(text: str) -> str:
    """Nor has it percentages. A program writes all of these in another form."""
    kept = list(text)
    for mention in (*dates_in(text, date.today()), *lengths_in(text), *durations_in(text)):
        kept[mention.start : mention.end] = "|" * (mention.end - mention.start)
    return _TIME_OR_SHARE.sub("|", "".join(kept))

"""Find the numbers, durations and times of day in a request, in English and Chinese."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple


class Mention(NamedTuple):
    """A stretch of a text and what it means. `value` is None where it has several readings."""

    start: int
    end: int
    value: Any


_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_ENGLISH = {word: n for n, word in enumerate(_SMALL.split())}
_ENGLISH |= {word: 20 + 10 * n for n, word in enumerate(_TENS.split())}
_DIGITS = {mark: n for n, mark in enumerate("零一二三四五六七八九")} | {"两": 2}
_POWERS = {"十": 10, "百": 100, "千": 1000}

START, END = r"(?<![A-Za-z0-9_])", r"(?![A-Za-z0-9_])"
"""Unlike `\\b`, these hold beside a Chinese character."""
CHINESE_NUMBER = "[零一二三四五六七八九两十百千]{1,9}+"
_WORDS = (
    rf"(?:{'|'.join(_TENS.split())})(?:[- ](?:{'|'.join(_SMALL.split()[1:10])}))?{END}"
    rf"|(?:{'|'.join(_SMALL.split())}){END}"
)
_FIGURES = r"(?:[1-9][0-9]{0,2}(?:,[0-9]{3}){1,5}|0|[1-9][0-9]{0,17})(?:\.[0-9]{1,12})?"
NUMBER = (
    rf"(?:{START}(?<![0-9][.,:/-])(?:{_FIGURES}(?![0-9]|[.,:/-][0-9])|{_WORDS})|{CHINESE_NUMBER})"
)
_NUMBER = re.compile(
    rf"(?<![A-Za-z]-)(?:(?<![A-Za-z0-9])-)?{NUMBER}{END}", re.IGNORECASE | re.ASCII
)
_DURATION = re.compile(
    rf"(?:(?P<half>{START}half(?:[- ]an)?|半个?)|{START}an|(?P<count>{NUMBER})(?P<more> ?个半)?)"
    rf"[- ]?(?:(?P<hours>(?:hours?|hrs?|h){END}|个?小时|个?钟头)|(?:minutes?|mins?){END}|分钟)",
    re.IGNORECASE | re.ASCII,
)
_TIME = re.compile(
    rf"(?<![A-Za-z0-9:.])(?P<hour>[0-9]{{1,2}})(?::(?P<minute>[0-5][0-9])(?::00)?)?"
    rf"(?: ?(?P<half>[ap])(?:m|\.m\.)| o'clock)?{END}(?![:.,/-][0-9])|{START}noon{END}",
    re.IGNORECASE | re.ASCII,
)
_CHINESE_TIME = re.compile(
    rf"(?P<part>凌晨|早上|早晨|上午|中午|下午|傍晚|晚上)? ?(?P<hour>[0-9]{{1,2}}|{CHINESE_NUMBER})"
    rf" ?(?:点钟?|:(?=[0-9]{{2}}))(?:(?P<half>半)"
    rf"| ?(?P<minute>[0-9]{{1,2}}|{CHINESE_NUMBER}) ?分?)?"
)
WORKING_HOURS = range(8, 19)


def number_of(text: str) -> int | float | None:
    """The value of what `NUMBER` matches. 三百五 may be 305 or 350, and has none."""
    text = text.lower()
    if re.match("-?[0-9]", text):
        return float(text.replace(",", "")) if "." in text else int(text.replace(",", ""))
    if text.isascii():
        return None if text[0] == "-" else sum(_ENGLISH[word] for word in re.split("[- ]", text))
    if re.search("-|[百千][^零十百千]$|[^零十百千]{2}|^[百千]|^零.", text):
        return None
    total = digit = 0
    for mark in text:
        if mark in _POWERS:
            total, digit = total + (digit or 1) * _POWERS[mark], 0
        else:
            digit = _DIGITS[mark]
    return total + digit


def numbers_in(text: str) -> list[Mention]:
    return [Mention(*found.span(), number_of(found[0])) for found in _NUMBER.finditer(text)]


def durations_in(text: str) -> list[Mention]:
    """In minutes."""
    mentions = []
    for found in _DURATION.finditer(text):
        count = number_of(found["count"]) if found["count"] else 0.5 if found["half"] else 1
        minutes = count and (count + 0.5 * bool(found["more"])) * (60 if found["hours"] else 1)
        whole = int(minutes) if minutes and minutes == int(minutes) else None
        mentions.append(Mention(*found.span(), whole))
    return mentions


def times_in(text: str, *, daytime: bool = False) -> list[Mention]:
    """As `15:30`. "At 3" is read only with `daytime`, as the one of the two in working hours."""
    mentions = []
    for found in _CHINESE_TIME.finditer(text):
        if found["part"] or "点" in found[0]:
            hour = number_of(found["hour"].lstrip("0") or "0")
            minute = (
                30 if found["half"] else number_of((found["minute"] or "").lstrip("0零") or "0")
            )
            late = found["part"] in ("下午", "傍晚", "晚上") or (found["part"], hour) == ("中午", 1)
            half = "p" if late else "a" if found["part"] not in (None, "中午") else ""
            is_midnight = hour == 12 and found["part"] == "晚上"
            clock = None if is_midnight else _clock(hour, minute, half, daytime)
            mentions.append(Mention(*found.span(), clock))
    for found in _TIME.finditer(text):
        figures = found["hour"] or "12"
        half = (found["half"] or "").lower() or "a" * figures.startswith("0")
        clock = _clock(int(figures), int(found["minute"] or 0), half, daytime)
        mentions.append(Mention(*found.span(), clock))
    return without_overlaps(mentions)


def _clock(hour: Any, minute: Any, half: str, daytime: bool) -> str | None:
    if hour is None or minute is None or hour > 23 or minute > 59:
        return None
    if half and hour <= 12:
        hour = hour % 12 + 12 * (half == "p")
    elif hour < 12:
        hour = next((h for h in (hour, hour + 12) if daytime and h in WORKING_HOURS), None)
    return None if hour is None else f"{hour:02}:{minute:02}"


def without_overlaps(mentions: Iterable[Mention]) -> list[Mention]:
    """In the order of the text. Of two that overlap, the earlier and then the longer stays."""
    kept: list[Mention] = []
    for mention in sorted(mentions, key=lambda each: (each.start, -each.end)):
        if not kept or mention.start >= kept[-1].end:
            kept.append(mention)
    return kept

"""Find the numbers in a text, however they are written."""

from __future__ import annotations

import re
from dataclasses import dataclass
from decimal import Decimal

from forethought.comparison.scoring.wording import HAN, pattern

_SMALL = (
    "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen "
    "fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_VALUES = {
    **{word: value for value, word in enumerate(_SMALL.split())},
    **{word: 20 + 10 * index for index, word in enumerate(_TENS.split())},
    **{char: value for value, char in enumerate("零一二三四五六七八九")},
    **{"〇": 0, "两": 2, "兩": 2},
}
_SCALES = {
    **{"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9},
    **{"trillion": 10**12, "k": 10**3, "K": 10**3, "M": 10**6, "bn": 10**9},
    **{"十": 10, "百": 100, "千": 10**3, "万": 10**4, "萬": 10**4, "亿": 10**8, "億": 10**8},
}
_UNITS = {
    "second": "seconds?|secs?|秒钟?",
    "minute": "minutes?|mins?|分钟",
    "hour": "hours?|hrs?|h|个?小时",
    "day": "days?|天",
    "week": "weeks?|周",
    "month": "months?|个月",
    "year": "years?|年",
    "kilogram": "kilograms?|kilos?|kg|公斤|千克",
    "gram": "grams?|g|克",
    "tonne": "tonnes?|tons?|吨",
    "jin": "斤",
    "pound": "pounds?|lbs?|磅",
    "kilometre": "kilomet(?:re|er)s?|km|公里|千米",
    "centimetre": "centimet(?:re|er)s?|cm|厘米",
    "metre": "met(?:re|er)s?|m|米",
    "mile": "miles?|英里",
    "foot": "foot|feet|ft|英尺",
    "celsius": "°C|degrees celsius|摄氏度",
    "fahrenheit": "°F|degrees fahrenheit|华氏度",
}
_UNIT = pattern(rf"[ -]?(?:{'|'.join(f'(?P<{n}>{p})' for n, p in _UNITS.items())})(?![a-z])")

_SCALE_WORD = "dozen|hundred|thousand|million|billion|trillion"
_ONES = "|".join(_SMALL.split()[1:10])
_WORD = rf"(?:(?:{_TENS.replace(' ', '|')})(?:[ -](?:{_ONES}))?|{_SMALL.replace(' ', '|')})\b"
_SCALED = rf"(?:{_WORD}|a(?= (?:{_SCALE_WORD})))(?:[ -](?:{_SCALE_WORD})\b)+"
_HAN_DIGIT = "零〇一二两兩三四五六七八九"
_HAN_SCALE = "(?:[十万萬亿億]|百(?!分)|千(?![克米瓦卡]))"
_DIGITS = (
    r"\d{1,3}(?:\.\d{3})+,\d+|\d{1,3}(?:\.\d{3}){2,}"
    r"|(?:\d{1,3}(?:,\d{2,3})*,\d{3}|\d{1,3}(?:[ ']\d{3})+)(?!\d)(?:\.\d+)?"
    r"|(?<![\d,])\d+,\d\d?(?![\d,]\d|\d)|(?:\d+(?:\.\d+)?|(?<![a-z.])\.\d+)(?:e[-+]?\d{1,3}(?!\d))?"
)
_NUMBER = pattern(
    # Dates, times, versions and ids are matched so that their parts are not.
    r"(?P<other>\d+[-/]\d\d?[-/]\d+(?! ?=)|\d\d?:\d\d(?::\d\d)?(?!\d)|\[\d+\]"
    r"|\d+\.\d\d?\.\d[\d.]*|(?<![a-z])(?:step|line|page) \d+"
    r"|(?<![a-z])(?!(?:usd|eur|gbp|rmb|cny|x)\d)[a-z]++[-_]?\d[a-z\d_]*)"
    r"|(?P<share>百分之)?(?:(?P<fraction>(?:\d{1,9} )?\d{1,9}/[1-9]\d{0,8})(?![\d.,]\d|\d| ?[=≈/])"
    rf"|(?P<digits>{_DIGITS})(?P<scale>(?: ?{_HAN_SCALE}+(?:\d+{_HAN_SCALE}*)*)"
    rf"|(?: (?:{_SCALE_WORD})\b)+|(?-i:k|K|M|bn)\b)?"
    rf"|(?<![a-z])(?P<english>(?:{_SCALED}(?:,? (?:and )?{_SCALED})*(?: (?:and )?{_WORD})?|{_WORD})"
    rf"(?: point(?: (?:zero|{_ONES})\b)+)?)"
    rf"|(?P<chinese>(?!零下)[{_HAN_DIGIT}十](?:[{_HAN_DIGIT}]|{_HAN_SCALE})*(?:点[{_HAN_DIGIT}]+)?))"
    r"(?P<percent> ?(?:%|per ?cent\b))?"
)
_MINUS = pattern(r"(?:(?<![a-z\d%)])-|(?:minus|negative) |负的?|零下 ?)[$€£¥]?$|[$€£¥]-$")
_AFTER_OPERAND = pattern(rf"[\d%)](?: ?[a-z]+ (?=minus)|[{HAN}]{{1,2}} ?(?=-)| ?)(?:-|minus )\W?$")
_MEASURE = "个位名人只条件盒本张次天年月周元块米克斤吨岁倍度台辆艘座家种份箱瓶层页分秒小公千"
_NOT_COUNTING = pattern(
    r"(?:\b(?:the|these|those|this|that|which|each|no|any|all)|[这那每第同另唯哪]) ?$"
)


@dataclass(frozen=True)
class Number:
    value: Decimal
    start: int
    end: int
    percent: bool = False
    spelled: bool = False
    unit: str | None = None
    unit_end: int = 0

    def equals(self, other: Number) -> bool:
        """`25%` is 25 or 0.25. Units count only where both numbers have a known one."""
        if self.unit and other.unit and self.unit != other.unit:
            return False
        if self.percent != other.percent:
            share, bare = (self, other) if self.percent else (other, self)
            if _close(share.value / 100, bare.value):
                return True
        return _close(self.value, other.value)


def numbers_in(text: str) -> list[Number]:
    """`text` has been through `tidy`."""
    numbers = []
    for found in _NUMBER.finditer(text):
        start, end = found.span()
        before, spelled = text[max(start - 30, 0) : start], found["english"] or found["chinese"]
        if found["other"] or end - start > 200 or (spelled and not _counts(found, before)):
            continue
        value = _value(found)
        if (sign := _MINUS.search(before)) and not _AFTER_OPERAND.search(before):
            value, start = -value, start - len(sign[0])
        elif re.match(r"(?: ?°C?| degrees)? below zero", text[end : end + 20]):
            value = -value
        unit = _UNIT.match(text, end)
        percent = bool(found["percent"] or found["share"])
        name, unit_end = (unit.lastgroup, unit.end()) if unit else (None, end)
        numbers.append(Number(value, start, end, percent, bool(spelled), name, unit_end))
    return numbers


def _counts(found: re.Match[str], before: str) -> bool:
    """Not `the two ferries`, `the one that`, `一共` or `十分`."""
    if _NOT_COUNTING.search(before):
        return False
    if not found["chinese"] or len(found[0]) > 1:
        return True
    after = found.string[found.end() : found.end() + 2]
    if found[0] == "十" and after.startswith("分") and after != "分钟":
        return False
    return not re.match(f"[{HAN}]", after) or after[0] in _MEASURE


def _value(found: re.Match[str]) -> Decimal:
    if found["fraction"]:
        *whole, top, bottom = map(Decimal, re.split("[ /]", found["fraction"]))
        return sum(whole, top / bottom)
    if digits := found["digits"]:
        if re.fullmatch(r"[\d.]+,\d\d?|\d+\.[\d.]+,\d+|\d+(\.\d+){2,}", digits):
            digits = digits.replace(".", "").replace(",", ".")
        first = Decimal(re.sub(r"[, ']", "", digits))
        scale = found["scale"] or ""
        return _add_up([first, *re.findall(r"\d+|[A-Za-z]+|\S", scale)])
    whole_part, *decimals = re.split(" point |点", (found["english"] or found["chinese"]).lower())
    parts = [part for part in re.findall(r"[a-z]+|[^\s,-]", whole_part) if part != "and"]
    if len(parts) > 1 and found["chinese"] and all(part in _VALUES for part in parts):
        return Decimal(_digit_string(whole_part))  # a year, digit by digit
    return _add_up(parts) + Decimal(f"0.{_digit_string(''.join(decimals))}0")


def _digit_string(spelled: str) -> str:
    return "".join(str(_VALUES[part]) for part in re.findall(r"[a-z]+|\S", spelled))


def _add_up(parts: list[Decimal | str] | list[str]) -> Decimal:
    """A scale multiplies all that came before it and is smaller: `三千五百万`."""
    terms: list[Decimal] = []
    for index, part in enumerate(parts):
        name = str(part)
        if scale := _SCALES.get(name) or _SCALES.get(name.lower()):
            group = [terms.pop()] if terms and str(parts[index - 1]) != "零" else []
            while terms and terms[-1] < scale:
                group.append(terms.pop())
            terms.append((sum(group, Decimal()) if group else Decimal(1)) * scale)
        else:
            terms.append(Decimal(_VALUES.get(name, 1 if name == "a" else name)))
    last_scale = str(parts[-2]) if len(parts) > 2 else ""
    if last_scale in ("百", "千", "万") and terms[-1] < 10:  # 一万二 is 12,000
        terms[-1] *= _SCALES[last_scale] // 10
    return sum(terms, Decimal())


def _close(first: Decimal, second: Decimal) -> bool:
    """Equal, or one is the other rounded, to no fewer than two decimals and three digits."""
    short, long = sorted((first.normalize(), second.normalize()), key=_decimals)
    places = _decimals(short)
    if places >= 2 and len(short.as_tuple().digits) >= 3:
        return abs(short - long) <= Decimal(5).scaleb(-places - 1)
    return short == long or (_decimals(long) > 8 and abs(short - long) <= abs(short) / 10**9)


def _decimals(value: Decimal) -> int:
    return max(-int(value.as_tuple().exponent), 0)

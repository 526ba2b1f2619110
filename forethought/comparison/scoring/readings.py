"""The other values that a claimed number stands for, given the words around it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from forethought.comparison.scoring.numbers import Number, numbers_in
from forethought.comparison.scoring.wording import pattern, words

_ASKED_SCALE = pattern(r"(?:多少|几|单位[:是为]? ?)([十百千]?[万亿])|\bin (thousand|[mb]illion)s\b")
_FALL = pattern(
    words(
        "fell|fall(?:en|s)?|drop(?:ped|s)?|decrease[ds]?|decline[ds]?|down|shrank|loss|lost",
        "下降|下跌|下滑|降低|减少|亏损",
    )
    + r"(?: by| of|了)?(?: about| roughly|大?约)? ?[$€£¥]?$"
)


def readings_of(claim: Number, question: str, answer: str) -> Iterator[Number]:
    """`120万` is 120 if the question counts in 万, and `fell by 12%` is -12%."""
    values = [claim.value]
    if asked := _ASKED_SCALE.search(question):
        (scale,) = numbers_in(f"1 {asked[1] or asked[2]}")
        values.append(claim.value / scale.value)
    if _FALL.search(answer[max(claim.start - 40, 0) : claim.start]):
        values += [-abs(value) for value in values]
    return (replace(claim, value=value) for value in values)
